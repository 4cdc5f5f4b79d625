const ENGINE_WORDS =
  /Cannot (read|set|convert|destructure)|is not (a function|iterable)|Invalid (typed )?array|call stack|out of bounds|unreachable|Aborted|after its stage|Tensor's size|tensor's data must/;

/** Whether an error is one that we meant to throw, and no trap or slip of JavaScript, however wrapped. */
const isOurs = (error) =>
  error?.name === 'Error' && error.message.length > 10 && !ENGINE_WORDS.test(error.message);

module.exports = { isOurs };

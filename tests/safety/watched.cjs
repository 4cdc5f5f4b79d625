// Turns a hang into a failure. Jest's timeout cannot stop a loop that never yields; V8's can.
const { Script, createContext } = require('node:vm');

const HANG_MS = 100_000;
const context = createContext();
const script = new Script('run()');

/** Calls `run(doing)`. If that traps, throws or hangs, the error says what it was last `doing`. */
function watched(run) {
  let last;
  context.run = () => run((what) => (last = what));
  try {
    return script.runInContext(context, { timeout: HANG_MS, displayErrors: false });
  } catch (error) {
    throw new Error(`With ${last}: ${error.message}`, { cause: error });
  }
}

module.exports = { watched };

// What a contender's process or page does when the benchmark asks.
const { suites } = require('../suites.cjs');
const { backends, tf } = require('./backends.cjs');
const { recordKernels } = require('./kernel-recorder.cjs');

const SAMPLED_VALUES = 257;

let call;

/** Evenly spaced values of each output, by which two contenders' results are compared. */
const sampleValues = (outputs) =>
  [outputs].flat().map((output) => {
    const values = output.dataSync();
    const length = Math.min(values.length, SAMPLED_VALUES);
    return Array.from({ length }, (_, i) => values[Math.floor((i * values.length) / length)]);
  });

const commands = {
  start: (contender, settings) => backends[contender](settings),

  /** Makes a row the current one, and runs it once. */
  async prepare(suite, name) {
    call = await suites[suite].rows[name].make(tf);
    const outputs = await call();
    const values = sampleValues(outputs);
    tf.dispose(outputs);
    return values;
  },

  /** Runs the current row `count` times, and returns the milliseconds that a call took. */
  async time(count) {
    const start = performance.now();
    for (let i = 0; i < count; i++) {
      const outputs = call();
      tf.dispose(outputs instanceof Promise ? await outputs : outputs);
    }
    return (performance.now() - start) / count;
  },

  profile: () => recordKernels(tf, () => commands.time(1)),
};

module.exports = { commands };

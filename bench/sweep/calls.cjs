// A call that is yet to be made: something that can be printed, and run once its tensors exist.
const { Input } = require('./draw.cjs');

const print = (args) => JSON.stringify(args).slice(1, -1).replaceAll('"', '');

/** Replaces each Input in `value`, however deeply it is nested, by its tensor. */
function withTensors(tf, value) {
  if (value instanceof Input) return value.tensor(tf);
  if (Array.isArray(value)) return value.map((item) => withTensors(tf, item));
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, withTensors(tf, v)]));
}

/** The op at `path` below tf, such as 'image.resizeBilinear'. */
const op = (path, ...args) => ({
  text: `${path}(${print(args)})`,
  make(tf) {
    const run = path.split('.').reduce((object, key) => object[key], tf);
    const ready = withTensors(tf, args);
    return () => run(...ready);
  },
});

/** A kernel that has no op of its own. */
const kernel = (name, inputs, attributes = {}) => ({
  text: `${name}(${print([inputs, attributes])})`,
  make(tf) {
    const ready = withTensors(tf, inputs);
    return () => tf.engine().runKernel(name, ready, attributes);
  },
});

module.exports = { op, kernel };

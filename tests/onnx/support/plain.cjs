// Shorthands for tests whose values are few, and exact.
const { modelFile, node, tensor } = require('./files.cjs');
const { withModel } = require('./models.cjs');

const floats = (...values) => tensor('float32', [values.length], values);
const scalar = (dtype, value) => tensor(dtype, [], [value]);

/** Each result as a list of its values. */
const listed = (results) =>
  Object.fromEntries(Object.entries(results).map(([name, { data }]) => [name, Array.from(data)]));

/** Takes a file, or what `modelFile` does. Resolves to the listed results of one run. */
const runOnce = (model, feeds = {}, options = {}) =>
  withModel(model.nodes ? modelFile(model) : model, ({ run }) => listed(run(feeds)), options);

/** y = x + w, where w is [10, 20, 30]. */
const SUM = {
  inputs: { x: { dtype: 'float32', shape: [3] } },
  weights: { w: floats(10, 20, 30) },
  nodes: [node('Add', ['x', 'w'], 'y')],
  outputs: { y: 'float32' },
};

/** Numbers in [0, 1) from a seed, by the Park-Miller generator. */
function seeded(seed) {
  let state = 1 + (Math.abs(Math.imul(seed, 0x9e3779b1)) % 2147483646);
  const next = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const below = (end) => Math.floor(next() * end);
  return { next, below, pick: (items) => items[below(items.length)] };
}

const SEED = Number(process.env.TEST_SEED ?? 1);

module.exports = { floats, listed, runOnce, scalar, SEED, seeded, SUM };

// What the tests of compiled training share.
const tfl = require('@tensorflow/tfjs-layers');
const { compileModels } = require('tfjs-wasm-kernels');
const { sample, tf } = require('../support/index.cjs');
const { expectClose, numbersOf } = require('./support.cjs');

const noise = (shape, seed = 1) => sample(shape, { seed }).tensor();

/** Rows of one 1 each. */
const labels = (count, classes) =>
  tf.tidy(() => tf.cast(tf.oneHot(tf.argMax(noise([count, classes], 7), 1), classes), 'float32'));

/** Gives a model the same weights each time. */
function seeded(model) {
  for (const [seed, weight] of model.trainableWeights.entries()) {
    tf.tidy(() => void weight.write(tf.mul(noise(weight.shape, seed + 1), 0.4)));
  }
  return model;
}

const stack = (inputShape, ...layers) =>
  seeded(tfl.sequential({ layers: [tfl.layers.inputLayer({ inputShape }), ...layers] }));

/** The weights, and what the optimizer would save. */
async function stateOf(model) {
  const saved = await model.optimizer.getWeights();
  return [...model.getWeights(), ...saved.map(({ tensor }) => tensor)].map(numbersOf);
}

/** Resolves to what `program` returns under `compileModels`, and how many of its steps ran eagerly. */
async function runCompiled(program) {
  const gradients = jest.spyOn(tf.engine(), 'gradients');
  const undo = compileModels(tfl);
  try {
    return { result: await program(undo), eagerSteps: gradients.mock.calls.length };
  } finally {
    undo();
    gradients.mockRestore();
  }
}

/**
 * `program(undo)` resolves to lists of numbers, which `compileModels` must not change but for
 * rounding. Nor may it leave other tensors behind. Resolves to how many steps ran eagerly.
 */
async function expectAsEagerFit(program) {
  const counted = async (undo) => {
    const before = tf.memory().numTensors;
    return [...(await program(undo)), [tf.memory().numTensors - before]];
  };
  const expected = await counted(() => {});
  const { result, eagerSteps } = await runCompiled(counted);
  expect(result).toHaveLength(expected.length);
  const asData = (values) => ({ shape: [values.length], values });
  expected.forEach((values, i) => {
    expect(values.every(Number.isFinite)).toBe(true);
    expectClose(asData(result[i]), asData(values), 2 ** -16, `list ${i}`);
  });
  return eagerSteps;
}

module.exports = { expectAsEagerFit, labels, noise, runCompiled, seeded, stack, stateOf };

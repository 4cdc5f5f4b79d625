// Seeded property tests.
const tf = require('@tensorflow/tfjs-core');
const fc = require('fast-check');

const SEED = Number(process.env.TEST_SEED ?? 1);
const RUNS_FACTOR = Number(process.env.TEST_RUNS_FACTOR ?? 1);

/** Mixes the test's name in, or every test would see the same shapes. */
function seedOfThisTest() {
  const name = expect.getState().currentTestName ?? '';
  return [...name].reduce((hash, letter) => (Math.imul(hash, 31) + letter.charCodeAt(0)) | 0, SEED);
}

/**
 * Calls `property` with `runs` values of an arbitrary, or of an object whose fields are
 * arbitraries, and reports the smallest value for which it throws. Tensors are disposed after each
 * call. `property` must be synchronous.
 */
function forAll(inputs, property, { runs = 40, examples = [] } = {}) {
  const arbitrary =
    inputs instanceof fc.Arbitrary ? inputs : fc.record(inputs, { noNullPrototype: true });
  const holds = (value) =>
    tf.tidy(() => {
      if (tf.util.isPromise(property(value))) throw new Error('A property must be synchronous.');
    });
  fc.assert(fc.property(arbitrary, holds), {
    seed: seedOfThisTest(),
    numRuns: Math.ceil(runs * RUNS_FACTOR) + examples.length,
    examples: examples.map((example) => [example]),
    includeErrorInReport: true,
  });
}

module.exports = { forAll };

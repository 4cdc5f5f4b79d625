// Real pretrained models, against the cpu backend.
const { expectValues, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { referenceOutputs } = require('./reference.cjs');
const { loadModel, modelNames } = require('./run-model.cjs');

/** Of each output's largest magnitude. */
const TOLERANCE = 2e-3;

const largestMagnitude = (values) =>
  values.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);

beforeEach(() => startBackend());
afterEach(stopBackend);

test.each(modelNames)(
  '%s agrees with the cpu backend, and leaks nothing',
  async (name) => {
    const expected = referenceOutputs(name);
    const run = await loadModel(name);
    const outputs = await run();
    expect(outputs).toHaveLength(expected.length);
    expected.forEach((output, i) => {
      const absolute = TOLERANCE * largestMagnitude(output.values);
      expectValues(outputs[i], output, { label: `output ${i}`, tolerance: { absolute } });
    });

    // The second run takes its packed weights from the cache.
    const buffers = tf.backend().numDataIds();
    (await run()).forEach((output, i) => expectValues(output, outputs[i], { label: `rerun ${i}` }));
    expect(tf.backend().numDataIds()).toBe(buffers);
  },
  600_000,
);

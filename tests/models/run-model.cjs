// Runs the pretrained models of the benchmark on the active backend.
const { models } = require('../../fixtures/models.cjs');

const tf = {
  ...require('@tensorflow/tfjs-core'),
  ...require('@tensorflow/tfjs-layers'),
  ...require('@tensorflow/tfjs-converter'),
};

/** Loads a model, and resolves to a function that runs it and reads and disposes its outputs. */
async function loadModel(name) {
  const run = await models[name].make(tf);
  return async () => {
    const outputs = [await run()].flat();
    const read = outputs.map((each) => ({
      values: each.dataSync(),
      shape: each.shape,
      dtype: each.dtype,
    }));
    tf.dispose(outputs);
    return read;
  };
}

module.exports = { loadModel, modelNames: Object.keys(models) };

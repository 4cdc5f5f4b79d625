// A batch of `model.fit` with Adam. `make(tf)` resolves to a call that trains on `batches` of them.
const { loadModel, models } = require('../fixtures/models.cjs');

/** Every contender gets the same weights. */
const stack = (layersOf) => (tf) => {
  const model = tf.sequential({ layers: layersOf(tf.layers) });
  model.trainableWeights.forEach((weight, i) =>
    tf.tidy(() => void weight.write(tf.randomUniform(weight.shape, -0.2, 0.2, 'float32', i + 1))),
  );
  return model;
};

const dense = stack((layers) => [
  layers.dense({ inputShape: [32], units: 64, activation: 'relu' }),
  layers.dense({ units: 64, activation: 'relu' }),
  layers.dense({ units: 4, activation: 'softmax' }),
]);

const lstm = stack((layers) => [
  layers.lstm({ inputShape: [20, 16], units: 32, recurrentInitializer: 'glorotUniform' }),
  layers.dense({ units: 4, activation: 'softmax' }),
]);

const convolutions = stack((layers) => [
  layers.inputLayer({ inputShape: [32, 32, 3] }),
  ...[16, 32, 64].flatMap((filters) => [
    layers.conv2d({ filters, kernelSize: 3, padding: 'same' }),
    layers.batchNormalization(),
    layers.reLU(),
    layers.maxPooling2d({ poolSize: 2 }),
  ]),
  layers.flatten(),
  layers.dropout({ rate: 0.25 }),
  layers.dense({ units: 10, activation: 'softmax' }),
]);

async function mobileNet(tf) {
  const model = await loadModel(tf, models.nsfw_mobilenet_v2.path);
  for (const layer of model.layers) layer.trainable = true;
  return model;
}

const fitting = (target, build, batchSize, batches) => ({
  target,
  batches,
  async make(tf) {
    const model = await build(tf);
    const [count, classes] = [batchSize * batches, model.outputs[0].shape[1]];
    const x = tf.randomUniform([count, ...model.inputs[0].shape.slice(1)], 0, 1, 'float32', 1);
    const y = tf.tidy(() => tf.oneHot(tf.randomUniformInt([count], 0, classes, 2), classes));
    model.compile({ optimizer: 'adam', loss: 'categoricalCrossentropy' });
    // Only losses that no random mask has touched can be compared.
    const isRandom = model.layers.some((layer) => layer.getClassName() === 'Dropout');
    return async () => {
      const { history } = await model.fit(x, y, { batchSize, shuffle: false, verbose: 0 });
      return isRandom ? [] : tf.tensor(history.loss);
    };
  },
});

const fit = {
  'dense 32-64-64-4, batch 16': fitting(4, dense, 16, 64),
  'LSTM, 20 steps of 32 units, batch 8': fitting(8, lstm, 8, 8),
  'three blocks on 32x32x3, dropout, batch 32': fitting(1.5, convolutions, 32, 2),
  'MobileNetV2 at 224x224, batch 4': fitting(2, mobileNet, 4, 2),
};

module.exports = { fit };

// Models of tfjs-layers train along the cpu backend's loss curve, to the same weights.
const { builders, testCases, useBackend } = require('../support/index.cjs');

const { R, i32, iota, train } = builders;

useBackend();

const head = (tf, units = 2) => [tf.layers.flatten(), tf.layers.dense({ units })];
const tokens = (tf, shape) =>
  i32(
    tf,
    iota(shape[0] * shape[1]).map((i) => (i * 5) % 7),
    shape,
  );

/** Trains `layers`, whose first is given the shape of a sample of `x`, towards two outputs. */
const fit = (tf, x, layers, options) =>
  train(
    tf,
    [tf.layers.inputLayer({ inputShape: x.shape.slice(1) }), ...layers],
    x,
    R(tf, [x.shape[0], 2], 2),
    { epochs: 5, ...options },
  );

testCases([
  {
    what: 'A model of two dense layers trains.',
    run: (tf) =>
      fit(tf, R(tf, [6, 60]), [
        tf.layers.dense({ units: 5, activation: 'relu' }),
        tf.layers.dense({ units: 2 }),
      ]),
  },
  {
    what: 'A model with a convolution trains.',
    run: (tf) =>
      fit(tf, R(tf, [4, 5, 5, 2]), [
        tf.layers.conv2d({ filters: 3, kernelSize: 3, activation: 'relu' }),
        ...head(tf),
      ]),
  },
  {
    what: 'A model with two convolutions and pooling trains, with momentum.',
    run: (tf) =>
      fit(
        tf,
        R(tf, [3, 12, 12, 3]),
        [
          tf.layers.conv2d({ filters: 16, kernelSize: 3, padding: 'same', activation: 'tanh' }),
          tf.layers.maxPooling2d({ poolSize: 2 }),
          tf.layers.conv2d({ filters: 17, kernelSize: 3, activation: 'sigmoid' }),
          tf.layers.averagePooling2d({ poolSize: 2 }),
          ...head(tf),
        ],
        { optimizer: tf.train.momentum(0.01, 0.9) },
      ),
  },
  {
    what: 'A model with depthwise and separable convolutions trains.',
    run: (tf) =>
      fit(tf, R(tf, [3, 9, 8, 3]), [
        tf.layers.depthwiseConv2d({
          kernelSize: 3,
          depthMultiplier: 2,
          strides: 2,
          padding: 'same',
          activation: 'relu6',
        }),
        tf.layers.separableConv2d({ filters: 5, kernelSize: 2, activation: 'elu' }),
        ...head(tf),
      ]),
  },
  {
    what: 'A model that upsamples and has a transposed convolution trains.',
    run: (tf) =>
      fit(tf, R(tf, [2, 3, 3, 2]), [
        tf.layers.upSampling2d({ interpolation: 'bilinear' }),
        tf.layers.conv2dTranspose({ filters: 3, kernelSize: 3, strides: 2, padding: 'same' }),
        tf.layers.globalAveragePooling2d({}),
        tf.layers.dense({ units: 2 }),
      ]),
  },
  {
    what: 'A model with a three-dimensional convolution trains.',
    run: (tf) =>
      fit(tf, R(tf, [2, 5, 5, 5, 2]), [
        tf.layers.conv3d({ filters: 3, kernelSize: 2 }),
        tf.layers.maxPooling3d({ poolSize: 2 }),
        ...head(tf),
      ]),
  },
  {
    what: 'A model with batch normalisation trains.',
    run: (tf) =>
      fit(tf, R(tf, [5, 4, 4, 2]), [
        tf.layers.conv2d({ filters: 3, kernelSize: 2 }),
        tf.layers.batchNormalization(),
        tf.layers.reLU(),
        ...head(tf),
      ]),
  },
  {
    what: 'A model that starts with an embedding table trains.',
    run: (tf) =>
      fit(tf, tokens(tf, [3, 4]), [
        tf.layers.embedding({ inputDim: 7, outputDim: 3 }),
        ...head(tf),
      ]),
  },
  {
    what: 'A model with an LSTM and a GRU trains, with Adam.',
    run: (tf) =>
      fit(
        tf,
        tokens(tf, [3, 4]),
        [
          tf.layers.embedding({ inputDim: 7, outputDim: 5 }),
          tf.layers.lstm({ units: 6, returnSequences: true, recurrentInitializer: 'zeros' }),
          tf.layers.gru({ units: 3, recurrentInitializer: 'zeros' }),
          tf.layers.dense({ units: 2, activation: 'softmax' }),
        ],
        { optimizer: tf.train.adam(0.01, 0.9, 0.999, 1e-4) },
      ),
  },
]);

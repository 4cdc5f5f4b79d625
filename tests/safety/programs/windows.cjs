// Programs for products, convolutions, pooling and the other kernels over images.
const tf = require('@tensorflow/tfjs-core');
const { slidingWindow } = require('tfjs-wasm-kernels/module');
const { sample } = require('../../support/samples.cjs');

/** The result of `op`, and its gradient for each input. */
function withGradients(op, ...inputs) {
  const y = op(...inputs);
  return [y, ...tf.grads(op)(inputs, sample(y.shape).tensor())];
}

/** TensorFlow.js has no such op, so this calls the entry point. */
function erode(x, filter) {
  const [batch, height, width, depth] = x.shape;
  const window = slidingWindow({ height, width, filter: filter.shape.slice(0, 2), pad: 'same' });
  const out = tf.zeros(x.shape, x.dtype);
  tf.backend().kernels.Erosion2D(x, filter, out, x.dtype, batch, depth, window);
  return out;
}

const toChannelsFirst = (x) => tf.transpose(x, [0, 3, 1, 2]);
const boxes = (floats, count) => floats([count, 4], { min: -0.1, max: 1.1 });

function convolution(size, stride, dilation = 1) {
  return ({ image, floats, c }) => {
    const op = (x, filter) => tf.conv2d(x, filter, stride, 'same', 'NHWC', dilation);
    const inputs = [image(), floats([size, size, c, c + 2])];
    return dilation === 1 ? withGradients(op, ...inputs) : op(...inputs);
  };
}

const depthwise =
  (size, stride, multiplier) =>
  ({ image, floats, c }) =>
    withGradients(
      (x, f) => tf.depthwiseConv2d(x, f, stride, 'same'),
      image(),
      floats([size, size, c, multiplier]),
    );

const fused =
  (op, filterShape, channels) =>
  ({ image, floats, c }) =>
    ['relu6', 'prelu'].map((activation) =>
      op({
        x: image(),
        filter: floats(filterShape(c)),
        strides: 1,
        pad: 'same',
        bias: floats([channels(c)]),
        activation,
        preluActivationWeights: floats([channels(c)]),
      }),
    );

const resize =
  (op) =>
  ({ image, n }) => [
    ...withGradients((x) => op(x, [2 * n + 1, n + 1], false, true), image()),
    op(image(), [2 * n, 2 * n + 4]),
  ];

function suppression(op, ...more) {
  return ({ floats, rows }) =>
    op(boxes(floats, rows), floats([rows], { min: 0, max: 1 }), 20, 0.5, 0.1, ...more);
}

module.exports = {
  matMul: ({ matrix, floats, columns, c }) =>
    withGradients(tf.matMul, matrix(), floats([columns, c])),
  matrixTimesVector: ({ matrix, floats, rows, columns }) => [
    tf.matMul(floats([1, rows]), matrix()),
    tf.matMul(matrix(), floats([columns, 1])),
  ],
  batchedMatMul: ({ image, floats, n, c }) => tf.matMul(image(), floats([1, n, 5, c]), false, true),
  integerMatMul: ({ matrix, ints, columns, c }) =>
    tf.matMul(matrix({ dtype: 'int32' }), ints([columns, c])),
  fusedMatMul: ({ matrix, floats, columns, c }) =>
    ['relu', 'prelu'].map((activation) =>
      tf.fused.matMul({
        a: matrix(),
        b: floats([columns, c]),
        bias: floats([c]),
        activation,
        preluActivationWeights: floats([c]),
      }),
    ),
  sparseMatMul: ({ floats, n, c }) => {
    const [a, b] = [floats([3 * n, 2 * c]), floats([2 * c, 2 * c])];
    const thinned = (x, by) =>
      tf.mul(x, tf.cast(tf.greater(by, tf.mul(tf.max(by), 0.7)), 'float32'));
    return [tf.matMul(a, thinned(b, b)), tf.matMul(thinned(a, floats([2 * c])), b)];
  },
  einsum: ({ floats, n, c }) => tf.einsum('bqd,bkd->bqk', floats([3, n, c]), floats([3, n + 1, c])),

  pointwiseConv2d: convolution(1, 1),
  conv2d: convolution(3, 1),
  stridedConv2d: convolution(3, 2),
  dilatedConv2d: convolution(2, 1, 2),
  conv2dOfFewChannels: ({ image, floats, n, c }) => [
    tf.conv2d(floats([1, 2 * n, 2 * n, 3]), floats([3, 3, 3, c]), 2, 'same'),
    tf.conv2d(image(), floats([3, 3, c, 1]), 1, 'same'),
  ],
  // Most of its windows cross an edge.
  conv2dOfSmallImage: ({ floats, c }) => {
    const operands = { x: floats([2, 5, 4, 2 * c]), filter: floats([4, 4, 2 * c, 16]) };
    return [
      tf.conv2d(operands.x, operands.filter, 1, 'same'),
      tf.fused.conv2d({ ...operands, strides: 1, pad: 'same', bias: floats([16]) }),
    ];
  },
  conv2dOfWideFilter: ({ floats, n, c }) =>
    tf.conv2d(floats([1, n, 4 * n, 8]), floats([3, 9, 8, c]), 1, 'same'),
  conv2dOfTinyImages: ({ floats, n }) => {
    const x = floats([8 * n, 3, 2, 4]);
    const op = (x, filter) => tf.conv2d(x, filter, 2, 'same');
    return [
      ...withGradients(op, x, floats([2, 2, 4, 3])),
      tf.depthwiseConv2d(x, floats([2, 2, 4, 1]), 1, 'same'),
    ];
  },
  groupedConv2d: ({ floats, n, c }) => {
    const [x, dy, filter] = [
      floats([1, n, n, 4]),
      floats([1, n, n, 2 * c]),
      floats([2, 2, 2, 2 * c]),
    ];
    const attrs = { strides: 1, pad: 'same', inputShape: x.shape, filterShape: filter.shape };
    return [
      tf.engine().runKernel(tf.Conv2D, { x, filter }, attrs),
      tf.engine().runKernel(tf.Conv2DBackpropInput, { dy, filter }, attrs),
      tf.engine().runKernel(tf.Conv2DBackpropFilter, { x, dy }, attrs),
    ];
  },
  channelsFirstConv2d: ({ image, floats, c }) =>
    withGradients(
      (x, f) => tf.conv2d(x, f, 1, 'same', 'NCHW'),
      toChannelsFirst(image()),
      floats([2, 2, c, 3]),
    ),
  fusedConv2d: fused(
    tf.fused.conv2d,
    (c) => [3, 3, c, c + 2],
    (c) => c + 2,
  ),
  fusedPointwiseConv2d: fused(
    tf.fused.conv2d,
    (c) => [1, 1, c, c + 2],
    (c) => c + 2,
  ),
  conv3d: ({ volume, floats, c }) =>
    withGradients((x, f) => tf.conv3d(x, f, [1, 2, 1], 'same'), volume(), floats([2, 2, 2, c, 3])),

  depthwiseConv2d: depthwise(3, 1, 1),
  stridedDepthwiseConv2d: depthwise(5, 2, 1),
  multipliedDepthwiseConv2d: depthwise(2, 1, 2),
  channelsFirstDepthwiseConv2d: ({ image, floats, c }) =>
    tf.depthwiseConv2d(toChannelsFirst(image()), floats([3, 3, c, 2]), 1, 'same', 'NCHW'),
  fusedDepthwiseConv2d: fused(
    tf.fused.depthwiseConv2d,
    (c) => [3, 3, c, 1],
    (c) => c,
  ),

  dilation2d: ({ image, floats, c }) =>
    withGradients((x, f) => tf.dilation2d(x, f, 1, 'same'), image(), floats([3, 2, c])),
  flatDilation2d: ({ image, c }) => tf.dilation2d(image(), tf.zeros([7, 7, c]), 1, 'same'),
  integerDilation2d: ({ image, ints, c }) =>
    tf.dilation2d(image({ dtype: 'int32' }), ints([2, 3, c]), 2, 'same'),
  erosion2d: ({ image, floats, ints, c }) => [
    erode(image(), floats([3, 2, c])),
    erode(image({ dtype: 'int32' }), ints([2, 3, c])),
  ],

  maxPool: ({ image }) => withGradients((x) => tf.maxPool(x, 3, 2, 'same'), image()),
  avgPool: ({ image }) => withGradients((x) => tf.avgPool(x, [2, 3], 1, 'same'), image()),
  maxPoolWithArgmax: ({ image }) => tf.maxPoolWithArgmax(image(), 2, 1, 'same', true),
  maxPool3d: ({ volume }) => withGradients((x) => tf.maxPool3d(x, 2, 1, 'same'), volume()),
  avgPool3d: ({ volume }) => withGradients((x) => tf.avgPool3d(x, 2, 1, 'same'), volume()),

  resizeBilinear: resize(tf.image.resizeBilinear),
  resizeNearestNeighbor: resize(tf.image.resizeNearestNeighbor),
  cropAndResize: ({ image, floats, indices, n }) =>
    ['bilinear', 'nearest'].map((method) =>
      tf.image.cropAndResize(image(), boxes(floats, 3), indices([3], 2), [n + 1, n + 1], method),
    ),
  flipLeftRight: ({ image }) => tf.image.flipLeftRight(image()),
  rotateWithOffset: ({ image }) => tf.image.rotateWithOffset(image(), 0.5),
  transform: ({ image, floats }) => [
    tf.image.transform(image(), floats([2, 8]), 'bilinear', 'reflect'),
    tf.image.transform(image(), floats([1, 8]), 'nearest', 'constant'),
  ],
  nonMaxSuppression: suppression(tf.image.nonMaxSuppression),
  paddedNonMaxSuppression: suppression(tf.image.nonMaxSuppressionPadded, true),
  softNonMaxSuppression: suppression(tf.image.nonMaxSuppressionWithScore, 0.5),
};

// A job of each kernel family, which `make(tf, scale)` makes `scale` times larger. `needs` is how
// many times more work ten times the size is for a good algorithm.
const { builders } = require('./workloads.cjs');

const { conv, depthwise, dilation, flat, op, random, workload } = builders;

const growing = (needs, at) => ({ needs, make: (tf, scale) => at(scale).make(tf) });
const linear = (at) => growing(10, at);
const constant = (at) => growing(1, at);
const nLogN = (n, at) => growing((10 * Math.log(10 * n)) / Math.log(n), at);

const map = (scale) => [1, 32 * scale, 64, 32];
const integers = (shape, limit) => (tf) => tf.randomUniformInt(shape, 0, limit, 1);

const fft = (length) =>
  workload([(tf) => tf.complex(random(tf, [length]), random(tf, [length]))], (tf, x) => tf.fft(x));

/** Boxes so small that few overlap: each is held against all that were kept. */
const boxes = (count) => (tf) => {
  const corners = random(tf, [count, 2]);
  return tf.concat([corners, tf.add(corners, 0.01)], 1);
};
/** Squares round one centre, each a little larger than the last. */
const nested = (count) => (tf) =>
  tf.mul(tf.reshape(tf.exp(tf.linspace(0, 40, count)), [count, 1]), [-1, -1, 1, 1]);
/** Half lie across the image and half down it, so that each crosses many. */
const strips = (count) => (tf) => {
  const at = tf.mul(random(tf, [count / 2, 1]), [1, 0, 1, 0]);
  const across = tf.add(at, [0, -1, 1 / count, 1]);
  return tf.concat([across, tf.gather(across, [1, 0, 3, 2], 1)]);
};
/** Twenty boxes to a cluster, and the clusters far apart. */
const clusters = (count) => (tf) => {
  const centres = tf.mul(tf.tile(random(tf, [count / 20, 2]), [20, 2]), count);
  return tf.add(tf.add(centres, tf.mul(random(tf, [count, 4]), 0.3)), [0, 0, 1, 1]);
};
const suppression = (count, kept, layout = boxes, iou = 0.5) =>
  workload([layout(count), [count]], (tf, all, scores) =>
    tf.image.nonMaxSuppression(all, scores, kept, iou),
  );
const softSuppression = (count) =>
  workload([clusters(count), (tf) => tf.abs(random(tf, [count]))], (tf, all, scores) =>
    tf.image.nonMaxSuppressionWithScore(all, scores, count, 1, 0, 0.5),
  );

const gradient = (shapes, forward) =>
  workload(shapes, (tf, ...inputs) => tf.grads((...all) => tf.sum(forward(tf, ...all)))(inputs));

const ragged = (rows) =>
  workload([[4 * rows], (tf) => tf.range(0, 4 * rows + 1, 4, 'int32')], (tf, values, splits) =>
    tf.raggedTensorToTensor(tf.tensor1d([rows, 6], 'int32'), values, 0, [splits], ['ROW_SPLITS']),
  );

// prettier-ignore
const growth = {
  'unary: tanh': linear((s) => op('tanh', [map(s)])),
  'binary: mul by channel': linear((s) => op('mul', [map(s), [32]])),
  'reduction: sum over rows': linear((s) => op('sum', [map(s)], 1)),
  'scan: cumsum': linear((s) => op('cumsum', [map(s)], 1)),
  'softmax': linear((s) => op('softmax', [[16, 4096 * s]])),
  'copy: transpose': linear((s) => op('transpose', [map(s)], [0, 3, 1, 2])),
  'copy: depthToSpace': linear((s) => op('depthToSpace', [map(s)], 2)),
  'gather': linear((s) => op('gather', [[2000 * s, 32], integers([2000 * s], 2000 * s)])),
  'scatter': linear((s) => op('scatterND', [integers([2000 * s, 1], 2000 * s), [2000 * s, 32]], [2000 * s, 32])),
  'segment sum': linear((s) => op('unsortedSegmentSum', [[2000 * s, 32], integers([2000 * s], 200 * s)], 200 * s)),
  'sparse to dense': linear((s) => op('sparseToDense', [integers([20000 * s, 1], 60000 * s), [20000 * s]], [60000 * s])),
  'ragged to dense': linear((s) => ragged(10000 * s)),
  'resize': linear((s) => workload([map(s)], (tf, x) => tf.image.resizeBilinear(x, [45 * s, 90]))),
  'matMul, more rows': linear((s) => op('matMul', [[128 * s, 256], [256, 128]])),
  'matMul, deeper': linear((s) => op('matMul', [[128, 256 * s], [256 * s, 128]])),
  'conv': linear((s) => conv(map(s), [3, 3, 32, 32])),
  'conv gradients': linear((s) => gradient([map(s), [3, 3, 32, 32]], (tf, x, f) => tf.conv2d(x, f, 1, 'same'))),
  'conv3d': linear((s) => op('conv3d', [[1, 4 * s, 16, 16, 8], [3, 3, 3, 8, 8]], 1, 'same')),
  'depthwise': linear((s) => depthwise(map(s), [3, 3, 32, 1])),
  'dilation': linear((s) => dilation(map(s), [3, 3, 32])),
  'pool': linear((s) => op('maxPool', [map(s)], 3, 1, 'same')),
  'top-k, more values': linear((s) => op('topk', [[50000 * s]], 10)),
  'top-k, all values': nLogN(20000, (s) => op('topk', [[20000 * s]], 20000 * s)),
  'top-k, rising values': linear((s) => op('topk', [(tf) => tf.range(0, 50000 * s)], 100)),
  'unique': linear((s) => op('unique', [integers([20000 * s], 10000 * s)])),
  'unique rows': linear((s) => op('unique', [integers([5000 * s, 4], 20)])),
  'non-max suppression, more boxes': nLogN(5000, (s) => suppression(5000 * s, 100)),
  'non-max suppression, all kept': growing(100, (s) => suppression(300 * s, 300 * s)),
  'non-max suppression, nested boxes': nLogN(2000, (s) => suppression(2000 * s, Infinity, nested, 0.999)),
  'non-max suppression, crossing strips': nLogN(2000, (s) => suppression(2000 * s, Infinity, strips)),
  'non-max suppression, clusters': nLogN(2000, (s) => suppression(2000 * s, Infinity, clusters)),
  'non-max suppression, soft': nLogN(2000, (s) => softSuppression(2000 * s)),
  'slice and gather of a few strings': constant((s) => workload([(tf) => tf.fill([2000 * s], 'word')], (tf, x) => [tf.slice(x, 9, 32), tf.gather(x, [5, 700])])),
  'FFT of prime length': nLogN(10007, (s) => fft(s === 1 ? 10007 : 100003)),
  'flat dilation, wider window': constant((s) => dilation([1, 256, 512, 1], flat([15, 15 * s, 1]))),
  'maxPool, window beyond the image': constant((s) => op('maxPool', [[1, 16, 16, 8]], 100 * s, 1, 'same')),
  'avgPool, window beyond the image': constant((s) => op('avgPool', [[1, 16, 16, 8]], 100 * s, 1, 'same')),
  'conv, longer stride': constant((s) => conv(map(1), [3, 3, 32, 32], 1000 * s)),
  'conv, wider padding and stride': constant((s) => op('conv2d', [map(1), [3, 3, 32, 32]], 1000 * s, 1000 * s)),
  'conv, wider dilation': constant((s) => op('conv2d', [map(1), [3, 3, 32, 32]], 1, 'same', 'NHWC', 1000 * s)),
  'depthwise, wider padding and stride': constant((s) => op('depthwiseConv2d', [map(1), [3, 3, 32, 1]], 1000 * s, 1000 * s)),
  'dilation, wider dilation': constant((s) => op('dilation2d', [map(1), [3, 3, 32]], 1, 'same', 1000 * s)),
};

module.exports = { growth };

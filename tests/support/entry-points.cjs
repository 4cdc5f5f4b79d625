// The entry points that have no op in TensorFlow.js, as functions of tensors.
const tf = require('@tensorflow/tfjs-core');

const kernels = () => tf.backend().kernels;

/** Not zeros, which would hide an element that is left unwritten. */
const output = (shape, dtype = 'float32') => tf.fill(shape, 12345, dtype);

/** Resamples the middle axis of three. By default it does so linearly, between pixels' centres. */
function resampleAxis(x, outLength, options) {
  const [outer, length, inner] = x.shape;
  const out = output([outer, outLength, inner]);
  kernels().ResampleAxis(x, out, outer, length, inner, outLength, {
    shift: 0.5,
    numerator: length,
    denominator: outLength,
    offset: -0.5,
    filter: 'linear',
    stretch: 1,
    cubicA: -0.75,
    excludesOutside: false,
    extrapolates: false,
    extrapolationValue: 0,
    ...options,
  });
  return out;
}

/** `grid` is [batch, points, coordinates]. */
function gridSample(images, grid, { filter = 'linear', edge = 'zeros', alignCorners } = {}) {
  const [batch, points] = grid.shape;
  const [sizes, channels] = [images.shape.slice(1, -1), images.shape.at(-1)];
  const out = output([batch, points, channels]);
  const geometry = [batch, sizes, channels, points];
  kernels().GridSample(images, grid, out, ...geometry, filter, edge, alignCorners);
  return out;
}

function roiAlign(images, boxes, indices, options) {
  const { bins = [1, 1], samples = 0, scale = 1, halfPixel } = options ?? {};
  const [batch, inH, inW, channels] = images.shape;
  const sizes = { batch, channels, inH, inW, outH: bins[0], outW: bins[1] };
  const out = output([indices.size, ...bins, channels]);
  kernels().RoiAlign(images, boxes, indices, out, sizes, indices.size, samples, scale, halfPixel);
  return out;
}

/** `indices` has a row of coordinates for all axes of `x` but the last. */
function scatterReduce(x, indices, updates, reduction) {
  const out = output(x.shape, x.dtype);
  const geometry = [x.shape.slice(0, -1), ...updates.shape];
  kernels().TensorScatterReduce(x, indices, updates, out, ...geometry, reduction);
  return out;
}

function randomUniform(count, { seed = 0, stream = 0, draw = 0 } = {}) {
  const out = output([count]);
  kernels().RandomUniform(tf.scalar(draw, 'int32'), out, seed, stream);
  return out;
}

function checkRange(x, low, high) {
  const out = output(x.shape);
  kernels().CheckRange(x, out, low, high);
  return out;
}

module.exports = { checkRange, gridSample, randomUniform, resampleAxis, roiAlign, scatterReduce };

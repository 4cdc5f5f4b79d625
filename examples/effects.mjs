// Photo effects, shared by `npm start` and the demo page. A photo is a float32 tensor of shape
// [1, height, width, channels] with values from 0 to 1. Call these inside tf.tidy.
import * as tf from '@tensorflow/tfjs-core';

const channelsOf = (photo) => photo.shape[3];

/** Takes `{data, width, height}` with a byte for each channel. Alpha is dropped. */
export function fromPixels({ data, width, height }) {
  const pixels = tf.tensor(Float32Array.from(data), [
    1,
    height,
    width,
    data.length / (width * height),
  ]);
  return tf.div(tf.slice(pixels, 0, [-1, -1, -1, 3]), 255);
}

/** Returns `{data, width, height}` as opaque RGBA bytes. */
export function toPixels(photo) {
  const [, height, width] = photo.shape;
  const rgba = tf.concat(
    [tf.broadcastTo(photo, [1, height, width, 3]), tf.ones([1, height, width, 1])],
    3,
  );
  return { data: new Uint8ClampedArray(tf.mul(rgba, 255).dataSync()), width, height };
}

const inEachChannel = (filter, photo) =>
  tf.tile(tf.expandDims(filter, 2), [1, 1, channelsOf(photo)]);

/** The brightest value under a structuring element. The logarithm turns its zeros into -Infinity. */
const brightestUnder = (photo, element) =>
  tf.dilation2d(photo, inEachChannel(tf.log(element), photo), 1, 'same');

/** Spreads each pixel into the element's shape. Those that reach a pixel lie under its reflection. */
export const dilate = (photo, element) => brightestUnder(photo, tf.reverse(element));
export const erode = (photo, element) => tf.neg(brightestUnder(tf.neg(photo), element));

export const open = (photo, element) => dilate(erode(photo, element), element);
export const close = (photo, element) => erode(dilate(photo, element), element);
export const outline = (photo, element) => tf.sub(dilate(photo, element), erode(photo, element));

/** Mirrors the edge outwards, a pixel at a time, which works on a photo of any size. */
function extend(photo, pixels) {
  if (pixels === 0) return photo;
  const byOne = [0, 1, 1, 0].map((count) => [count, count]);
  return extend(tf.mirrorPad(photo, byOne, 'symmetric'), pixels - 1);
}

/** One fused depthwise convolution: output channel c * kernels.length + k is kernel k on channel c. */
function applyKernels(photo, kernels, bias = 0) {
  const taps = tf.expandDims(tf.stack(kernels, 2), 2);
  return tf.fused.depthwiseConv2d({
    x: extend(photo, (taps.shape[0] - 1) / 2),
    filter: tf.tile(taps, [1, 1, channelsOf(photo), 1]),
    bias: tf.fill([channelsOf(photo) * kernels.length], bias),
    strides: 1,
    pad: 'valid',
    activation: 'relu',
  });
}

/** Sobel's filter in four directions. The bias and the ReLU drop the noise and the falling slopes. */
export function edges(photo) {
  const across = tf.outerProduct([0.5, 1, 0.5], [-1, 0, 1]);
  const down = tf.transpose(across);
  const slopes = applyKernels(photo, [across, tf.neg(across), down, tf.neg(down)], -0.02);
  return tf.sum(tf.reshape(slopes, [...photo.shape, 4]), -1);
}

export function blur(photo) {
  const binomial = tf.div([1, 6, 15, 20, 15, 6, 1], 64);
  return applyKernels(photo, [tf.outerProduct(binomial, binomial)]);
}

// prettier-ignore
export const sharpen = (photo) => applyKernels(photo, [[[0, -1, 0], [-1, 5, -1], [0, -1, 0]]]);

// prettier-ignore
export const emboss = (photo) => applyKernels(photo, [[[-1, -1, 0], [-1, 0, 1], [0, 1, 1]]], 0.5);

/** Bicubic enlargement by 2: a filter for each of a pixel's four quarters, then DepthToSpace. */
export function enlarge(photo) {
  const before = tf.div([-3, 29, 111, -9, 0], 128); // Catmull-Rom, a quarter of a pixel early.
  const phases = [before, tf.reverse(before)];
  const quarters = phases.flatMap((y) =>
    phases.map((x) => applyKernels(photo, [tf.outerProduct(y, x)])),
  );
  return tf.depthToSpace(tf.concat(quarters, 3), 2);
}

/** The network pads with black, which would darken the edges, and all of a thin photo. */
const UPSCALER_MARGIN = 6;

/** Enlargement by 2 with an ESRGAN network, which takes and gives values from 0 to 255. */
export function upscale(photo, network) {
  const [, height, width] = photo.shape;
  const large = network.predict(tf.mul(extend(photo, UPSCALER_MARGIN), 255));
  const start = 2 * UPSCALER_MARGIN;
  return tf.div(tf.slice(large, [0, start, start, 0], [1, 2 * height, 2 * width, -1]), 255);
}

/**
 * Finds, by gradient descent from a flat square, the filter of `size` rows that dilates `photo`
 * into `dilated`. Returns it with the mean squared error before and after.
 */
export function learnElement(photo, dilated, size, steps) {
  const filter = tf.variable(tf.zeros([size, size]));
  const error = () =>
    tf.mean(
      tf.squaredDifference(tf.dilation2d(photo, inEachChannel(filter, photo), 1, 'same'), dilated),
    );
  const errorBefore = error().arraySync();
  const optimizer = tf.train.adam(0.01);
  for (let step = 0; step < steps; step++) optimizer.minimize(error, false, [filter]);
  const learnt = { filter: tf.clone(filter), errorBefore, errorAfter: error().arraySync() };
  filter.dispose();
  optimizer.dispose();
  return learnt;
}

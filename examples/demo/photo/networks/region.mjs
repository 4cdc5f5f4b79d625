// A square region of a frame, which a network looks at: `{x, y, side, angle}`, with its centre and
// side in the frame's pixels.
import * as tf from '@tensorflow/tfjs-core';

/** The least region that holds the whole frame. */
export const wholeFrame = ({ width, height }) => ({
  x: width / 2,
  y: height / 2,
  side: Math.max(width, height),
  angle: 0,
});

/** Two or four regions that overlap and cover the frame, in which small things look larger. */
export function tilesOf({ width, height }) {
  const side = 0.6 * Math.max(width, height);
  const centres = (length) => (length > side ? [side / 2, length - side / 2] : [length / 2]);
  return centres(height).flatMap((y) => centres(width).map((x) => ({ x, y, side, angle: 0 })));
}

/** Where a point lies in the frame, given as fractions of the region's side. */
export function toFrame({ x, y, side, angle }, across, down) {
  const [u, v] = [across, down].map((fraction) => (fraction - 0.5) * side);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [x + u * cos - v * sin, y + u * sin + v * cos];
}

/** The same mapping from an image of `size` pixels square, as `tf.image.transform` takes it. */
export function transformOf(region, size) {
  const step = region.side / size;
  const [cos, sin] = [step * Math.cos(region.angle), step * Math.sin(region.angle)];
  // It counts from the centres of the first pixels.
  const [left, top] = toFrame(region, 0.5 / size, 0.5 / size).map((position) => position - 0.5);
  return tf.tensor2d([[cos, -sin, left, sin, cos, top, 0, 0]]);
}

/** Cuts a region out of a float32 frame, with black beyond its edges. */
export const crop = (frame, transform, size) =>
  tf.image.transform(frame, transform, 'bilinear', 'constant', 0, [size, size]);

export const frameOf = (pixels) => tf.expandDims(tf.cast(tf.browser.fromPixels(pixels), 'float32'));

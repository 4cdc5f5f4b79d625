/** Draws a grey, RGB or RGBA image on a canvas. */
import * as tf from '@tensorflow/tfjs-core';
import { kernel } from './support/kernel.js';

const FULL = 255;

function toRgba(
  values: Float32Array | Int32Array,
  { shape, dtype }: tf.TensorInfo,
  alpha: number,
): Uint8ClampedArray<ArrayBuffer> {
  const [height, width, channels = 1] = shape;
  const limit = dtype === 'float32' ? 1 : FULL;
  const stray = values.find((value) => value < 0 || value > limit);
  if (stray !== undefined) {
    throw new Error(`Draw: a ${dtype} image has values in [0, ${limit}], but this holds ${stray}`);
  }
  const rgba = new Uint8ClampedArray(height * width * 4).fill(Math.round(alpha * FULL));
  const scale = FULL / limit;
  const step = channels === 1 ? 0 : 1;
  for (let pixel = 0; pixel < height * width; pixel++) {
    for (let channel = 0; channel < Math.max(channels, 3); channel++) {
      rgba[pixel * 4 + channel] = Math.round(values[pixel * channels + channel * step] * scale);
    }
  }
  return rgba;
}

kernel<tf.DrawInputs, tf.DrawAttrs>(tf.Draw, (backend, { image }, { canvas, options }) => {
  const { contextType = '2d', contextAttributes = {} } = options?.contextOptions ?? {};
  if (contextType !== '2d') throw new Error(`Draw: contextType is ${contextType}, but must be 2d`);
  const context = canvas.getContext('2d', contextAttributes) as CanvasRenderingContext2D | null;
  if (!context) throw new Error('Draw: the canvas gives no 2d context');

  const values = backend.readSync(image.dataId) as Float32Array | Int32Array;
  const rgba = toRgba(values, image, options?.imageOptions?.alpha || 1);
  [canvas.height, canvas.width] = image.shape;
  context.putImageData(new ImageData(rgba, canvas.width, canvas.height), 0, 0);
  // tf.browser.draw drops the result, which would keep the image's buffer for ever.
  return [];
});

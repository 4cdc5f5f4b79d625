/** The kernels behind `tf.browser.fromPixels` and `tf.browser.draw`. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { kernel } from './support/kernel.js';
import { type PixelSource, readRgba } from './support/pixel-sources.js';

const RGBA_BYTES = 4;
const OPAQUE = 255;

kernel<tf.FromPixelsInputs, tf.FromPixelsAttrs>(tf.FromPixels, (backend, inputs, attrs) => {
  backend.refuseReplay?.('it reads the pixels of an image');
  const { numChannels } = attrs;
  const { data, width, height } = readRgba(inputs.pixels as unknown as PixelSource);
  const length = height * width * RGBA_BYTES;
  if (data.length !== length && numChannels === RGBA_BYTES) {
    throw new Error(
      `FromPixels: ${width}×${height} pixels take ${length} bytes, but got ${data.length}`,
    );
  }
  const bytes = backend.makeOutput([length], 'bool', undefined, fitted(data, length));
  const out = backend.makeOutput([height, width, numChannels], 'int32');
  backend.kernels.FromPixels(bytes, out, height * width, RGBA_BYTES, numChannels);
  return out;
});

/** For fewer than four channels, tfjs-core ignores extra bytes and reads missing ones as zeros. */
function fitted(data: ArrayLike<number>, length: number): Uint8Array {
  if (data.length === length) return data as Uint8Array;
  return Uint8Array.from({ length }, (_, i) => data[i]);
}

function toRgba(
  backend: BackendWasm,
  image: tf.TensorInfo,
  alpha: number,
): Uint8ClampedArray<ArrayBuffer> {
  const [height, width, channels = 1] = image.shape;
  const normalized = image.dtype === 'float32';
  const rgba = backend.makeOutput([height, width, RGBA_BYTES], 'bool');
  const clamped = backend.makeOutput([], 'bool');
  const alphaByte = Math.round(alpha * OPAQUE);
  backend.kernels.ToPixels(image, rgba, clamped, height * width, channels, normalized, alphaByte);
  if (backend.readSync(clamped.dataId)[0]) {
    const white = normalized ? 1 : OPAQUE;
    const values = backend.readSync(image.dataId) as Float32Array | Int32Array;
    const stray = values.find((value) => value < 0 || value > white);
    throw new Error(
      `Draw: a ${image.dtype} image has values in [0, ${white}], but this holds ${stray}`,
    );
  }
  return new Uint8ClampedArray((backend.readSync(rgba.dataId) as Uint8Array<ArrayBuffer>).buffer);
}

// Named by a string, since older versions of tfjs-core do not export it.
kernel<tf.DrawInputs, tf.DrawAttrs>('Draw', (backend, { image }, { canvas, options }) => {
  backend.refuseReplay?.('it draws on a canvas');
  const { contextType = '2d', contextAttributes = {} } = options?.contextOptions ?? {};
  if (contextType !== '2d') throw new Error(`Draw: contextType is ${contextType}, but must be 2d`);
  const context = canvas.getContext('2d', contextAttributes) as CanvasRenderingContext2D | null;
  if (!context) throw new Error('Draw: the canvas gives no 2d context');

  const rgba = toRgba(backend, image, options?.imageOptions?.alpha || 1);
  [canvas.height, canvas.width] = image.shape;
  context.putImageData(new ImageData(rgba, canvas.width, canvas.height), 0, 0);
  // tf.browser.draw drops the result, which would keep the image's buffer for ever.
  return [];
});

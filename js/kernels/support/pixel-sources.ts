/** Gets the bytes of whatever `tf.browser.fromPixels` takes. */
import type { FromPixelsInputs } from '@tensorflow/tfjs-core';

export type PixelSource = FromPixelsInputs['pixels'];

interface Rgba {
  data: ArrayLike<number>;
  width: number;
  height: number;
}

type Context = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

let scratchContext: Context | undefined;

function createContext(): Context {
  // The option keeps the canvas off the GPU, from which each frame would have to be read back.
  const options: CanvasRenderingContext2DSettings = { willReadFrequently: true };
  return typeof document === 'undefined'
    ? new OffscreenCanvas(1, 1).getContext('2d', options)!
    : document.createElement('canvas').getContext('2d', options)!;
}

function drawn(source: CanvasImageSource, width: number, height: number): Context {
  const context = (scratchContext ??= createContext());
  Object.assign(context.canvas, { width, height }); // Which also clears it.
  context.drawImage(source, 0, 0, width, height);
  return context;
}

/** tfjs-core has checked the kind of `source`. It takes look-alikes of a canvas, so we do too. */
export function readRgba(source: PixelSource): Rgba {
  if ('data' in source && ArrayBuffer.isView(source.data)) return source;
  const { width, height } =
    'videoWidth' in source ? { width: source.videoWidth, height: source.videoHeight } : source;
  // A canvas that belongs to WebGL has no 2d context, but can be drawn like an image.
  const ownContext = 'getContext' in source ? source.getContext('2d') : null;
  const context = ownContext ?? drawn(source as CanvasImageSource, width, height);
  return { data: context.getImageData(0, 0, width, height).data, width, height };
}

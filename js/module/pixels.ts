/** The way in and out for 8-bit images. */
import type { Kernels } from './generated/kernels.js';
import type { Copy, Heap } from './heap.js';

/** Rows of grey, grey and alpha, RGB or RGBA bytes. An `ImageData` is one. */
export interface Pixels {
  data: ArrayLike<number>;
  width: number;
  height: number;
}

export interface RgbaPixels extends Pixels {
  data: Copy<Uint8ClampedArray>;
}

export interface Module {
  heap: Heap;
  kernels: Kernels<number>;
}

const RGBA_BYTES = 4;
const OPAQUE = 255;

/** Returns how many of `count` values each pixel has, which must be one of `allowed`. */
export function perPixel(
  caller: string,
  count: number,
  { width, height }: Omit<Pixels, 'data'>,
  allowed: number[],
): number {
  if (![width, height].every((side) => Number.isInteger(side) && side > 0)) {
    throw new Error(
      `${caller}: width is ${width} and height is ${height}, but both must be positive integers`,
    );
  }
  const each = count / (width * height);
  if (allowed.includes(each)) return each;
  throw new Error(
    `${caller}: ${count} values for ${width}×${height} pixels, but each pixel must have one of ` +
      allowed.join(', '),
  );
}

/** Calls `use` with a function that marks a tensor as one to free afterwards. */
export function withTemporaries<Result>(
  { wasm }: Heap,
  use: (temporary: (id: number) => number) => Result,
): Result {
  const ids: number[] = [];
  try {
    return use((id) => (ids.push(id), id));
  } finally {
    for (const id of ids) wasm._dispose_tensor(id);
  }
}

export function fromPixels({ heap, kernels }: Module, pixels: Pixels, channels?: number): number {
  const length = pixels?.data?.length;
  if (length === undefined) throw new Error('fromPixels: the pixels have no array named data');
  const bytesPerPixel = perPixel('fromPixels', length, pixels, [1, 2, 3, 4]);
  channels ??= bytesPerPixel < 3 ? 1 : 3;
  if (!(Number.isInteger(channels) && channels >= 1 && channels <= bytesPerPixel)) {
    throw new Error(`fromPixels: channels is ${channels}, but must be from 1 to ${bytesPerPixel}`);
  }
  const count = length / bytesPerPixel;
  return withTemporaries(heap, (temporary) => {
    const bytes = temporary(heap.createFrom('bool', length, pixels.data));
    const image = heap.create('float32', count * channels);
    try {
      kernels.FromPixels(bytes, image, count, bytesPerPixel, channels);
    } catch (error) {
      temporary(image);
      throw error;
    }
    return image;
  });
}

export function toPixels(
  { heap, kernels }: Module,
  image: number,
  { width, height }: Partial<Pixels> = {},
): RgbaPixels {
  const size = { width: width!, height: height! };
  const channels = perPixel('toPixels', heap.viewOf(image).length, size, [1, 3, 4]);
  const count = size.width * size.height;
  return withTemporaries(heap, (temporary) => {
    const rgba = temporary(heap.create('bool', count * RGBA_BYTES));
    const clamped = temporary(heap.create('bool', 1));
    kernels.ToPixels(image, rgba, clamped, count, channels, false, OPAQUE);
    heap.wasm._tensor_read(rgba);
    return { data: new Uint8ClampedArray(heap.viewOf(rgba).slice().buffer), ...size };
  });
}

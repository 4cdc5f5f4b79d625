/** Morphology on 8-bit images. An image goes through the heap in bands of rows, which stay in cache. */
import type { StructuringElement } from './elements.js';
import { type MorphologyOperation, MorphologyOperationNames } from './generated/kernels.js';
import type { Copy } from './heap.js';
import { type Module, perPixel, type Pixels, withTemporaries } from './pixels.js';
import { fitValues, kindOf } from './values.js';

/** An image of the same kind as another: only clamped bytes give clamped bytes. */
export interface Morphed<Image extends Pixels> extends Pixels {
  data: Image['data'] extends Uint8ClampedArray ? Copy<Uint8ClampedArray> : Copy<Uint8Array>;
}

/** For each thread. */
const BAND_BYTES = 256 << 10;
/** Neighbouring bands repeat the work on their margins, so a band is many margins tall. */
const MARGINS_PER_BAND = 12;
/** V8 copies to and from shared memory a byte at a time, unless both sides are aligned alike. */
const WORD_BYTES = 8;

const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

function refuse(cause: string): never {
  throw new Error(`morphology: ${cause}`);
}

function bytesOf(image: Pixels): Uint8Array | Uint8ClampedArray {
  const data = image?.data;
  if (data?.length === undefined) refuse('the image has no array named data');
  if (kindOf(data) === 'Uint8ClampedArray') return data as Uint8ClampedArray;
  try {
    return fitValues('uint8', data) as Uint8Array;
  } catch (error) {
    refuse(`the image is not of bytes. ${(error as Error).message}`);
  }
}

function cellsOf(element: StructuringElement): Uint8Array {
  if (element?.data?.length === undefined) refuse('the element has no array named data');
  const { data, width, height } = element;
  if (data.length === 0) refuse('the element is empty: it has no cells');
  if (![width, height].every(Number.isInteger) || width < 0 || width * height !== data.length) {
    refuse(`the element has ${data.length} cells, but its size is ${width}×${height}`);
  }
  const cells = Uint8Array.from(data, (cell) => (cell ? 1 : 0));
  return cells.includes(1) ? cells : refuse('the element is empty: all of its cells are 0');
}

export function morphology<Image extends Pixels>(
  { heap, kernels }: Module,
  threads: number,
  image: Image,
  operation: MorphologyOperation,
  element: StructuringElement,
): Morphed<Image> {
  let bytes = bytesOf(image);
  const channels = perPixel('morphology', bytes.length, image, [1, 2, 3, 4]);
  if (!MorphologyOperationNames.includes(operation)) {
    const names = MorphologyOperationNames.join(', ');
    refuse(`the operation is ${String(operation)}, but must be one of ${names}`);
  }
  const cells = cellsOf(element);
  // Growing the heap would empty a view of it.
  if (bytes.buffer === heap.wasm.wasmMemory.buffer) bytes = bytes.slice();

  const { width, height } = image;
  const rowBytes = width * channels;
  const alignedRows = WORD_BYTES / Math.min(rowBytes & -rowBytes, WORD_BYTES);
  const filtersInTurn = ['dilate', 'erode', 'gradient'].includes(operation) ? 1 : 2;
  const margin = roundUp(filtersInTurn * (element.height >> 1), alignedRows);
  const bandRows = roundUp(
    Math.max((threads * BAND_BYTES) / rowBytes, MARGINS_PER_BAND * margin),
    alignedRows,
  );
  const sizes = { width, channels, elementH: element.height, elementW: element.width };
  const isClamped = kindOf(bytes) === 'Uint8ClampedArray';
  const data = new (isClamped ? Uint8ClampedArray : Uint8Array)(bytes.length);

  for (let first = 0; first < height; first += bandRows) {
    const rows = Math.min(bandRows, height - first);
    const top = Math.max(first - margin, 0);
    const bottom = Math.min(first + rows + margin, height);
    const band = bytes.subarray(top * rowBytes, bottom * rowBytes);
    withTemporaries(heap, (temporary) => {
      const x = temporary(heap.createFrom('uint8', band.length, band));
      const shape = temporary(heap.createFrom('uint8', cells.length, cells));
      const out = temporary(heap.create('uint8', rows * rowBytes));
      const geometry = { ...sizes, height: bottom - top, firstRow: first - top, rows };
      kernels.Morphology(x, shape, out, operation, geometry);
      if (heap.wasm._tensor_read(out) !== 0) refuse(heap.lastError());
      data.set(heap.viewOf(out) as Uint8Array, first * rowBytes);
    });
  }
  return { data, width, height } as Morphed<Image>;
}

/** Copies values between typed arrays and the heap. An integer that the heap cannot hold is refused. */
import type { Heap } from '../module/heap.js';
import type { Stored } from './graph/graph.js';
import { beyondInt32, type DType, isInteger, isWide, RANGES, storedDType } from './lower/dtypes.js';
import { sizeOf } from './lower/shapes.js';
import { type Elements, hostValue, MAX_KNOWN, Value } from './lower/value.js';
import type { Data } from './types.js';

export const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
};

const isOutside = (dtype: DType, number: number): boolean =>
  isInteger(dtype) && !(number >= RANGES[dtype][0] && number <= RANGES[dtype][1]);

/** The low words of wide integers, whose high ones must say nothing more. */
function narrowed(dtype: DType, data: Data): Int32Array {
  const words = new Int32Array(data.buffer, data.byteOffset, data.byteLength / 4);
  const lows = new Int32Array(data.length);
  for (let i = 0, step = data.BYTES_PER_ELEMENT / 4; i < lows.length; i++) {
    const low = (lows[i] = words[i * step]);
    if ((step === 1 || words[i * step + 1] === low >> 31) && (low >= 0 || dtype === 'int64'))
      continue;
    throw beyondInt32(dtype, `element ${i} is ${data[i]}`);
  }
  return lows;
}

/** Returns the id of a new tensor. */
export function toHeap(heap: Heap, dtype: DType, data: Data): number {
  const values = isWide(dtype)
    ? narrowed(dtype, data)
    : dtype === 'bool'
      ? (data as Uint8Array).map((byte) => +(byte > 0))
      : data;
  return heap.createFrom(storedDType(dtype), data.length, values);
}

export function fromHeap(heap: Heap, dtype: DType, id: number): Data {
  const view = heap.viewOf(id);
  if (dtype !== 'int64' && dtype !== 'uint64') return new ARRAYS[dtype](view as never);
  const words = new Int32Array(2 * view.length);
  for (let i = 0; i < view.length; i++) words[2 * i + 1] = (words[2 * i] = view[i] as number) >> 31;
  return new ARRAYS[dtype](words.buffer);
}

export function fromHost(dtype: DType, numbers: readonly number[]): Data {
  const inexact = numbers.find((number) => !Number.isSafeInteger(number));
  if (isInteger(dtype) && inexact !== undefined)
    throw beyondInt32(dtype, `an output is about ${inexact}`);
  return dtype === 'int64' || dtype === 'uint64'
    ? new ARRAYS[dtype](numbers.map(BigInt))
    : new ARRAYS[dtype](numbers);
}

export const fitsHeap = ({ dtype, elements }: Value): boolean =>
  dtype !== 'float64' && !elements.known?.some((number) => isOutside(dtype, number));

/** Returns the id of a new tensor with the numbers of a value that is on the host. */
export function upload(heap: Heap, value: Value): number {
  const { dtype, count, known } = value.elements;
  if (value.dtype === 'float64') throw new Error('float64 is computed only for shapes');
  if (!known) throw new Error('a value was used after its stage had ended');
  const outside = known.find((number) => isOutside(value.dtype, number));
  if (outside !== undefined) throw beyondInt32(value.dtype, `a value is ${outside}`);
  return heap.createFrom(dtype, count, known);
}

const dataOf = ({ dtype, bytes }: Stored): Data => new ARRAYS[dtype](new Uint8Array(bytes).buffer);

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size =
    exponent === 31
      ? fraction
        ? NaN
        : Infinity
      : (Math.min(exponent, 1) + fraction) * 2 ** (Math.max(exponent, 1) - 15);
  return bits >> 15 ? -size : size;
}

export function hostValueOf(stored: Stored): Value {
  const { dtype, shape } = stored;
  const numbers = Array.from(dataOf(stored) as ArrayLike<number | bigint>, Number);
  return hostValue(
    dtype,
    shape,
    dtype === 'float16'
      ? numbers.map(fromHalf)
      : dtype === 'bool'
        ? numbers.map(Math.sign)
        : numbers,
  );
}

/** Makes a value of a file's constant. `adopt` takes the id of its tensor, if it gets one. */
export function store(heap: Heap, stored: Stored, adopt: (id: number) => Elements): Value {
  const { dtype, shape, bytes } = stored;
  const count = sizeOf(shape);
  if (dtype === 'float64' || count <= MAX_KNOWN) return hostValueOf(stored);
  if (dtype !== storedDType(dtype) || dtype === 'bool')
    return new Value(dtype, shape, adopt(toHeap(heap, dtype, dataOf(stored))));
  const elements = adopt(heap.create(dtype, count));
  const address = heap.address(elements.id);
  heap.wasm.HEAPU8.set(bytes, address);
  return new Value(dtype, shape, elements);
}

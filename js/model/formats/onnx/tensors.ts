/** ONNX's dtypes, and the elements of its constants, wherever they are stored. */
import type { Stored } from '../../graph/graph.js';
import type { DType } from '../../lower/dtypes.js';
import { show, sizeOf } from '../../lower/shapes.js';
import { checkedSize } from '../../lower/value.js';
import { ARRAYS } from '../../transfer.js';
import { damaged, type TensorProto } from './proto.js';

/** In the order of TensorProto.DataType. */
const NAMES = (
  'undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 ' +
  'complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4'
).split(' ');

export const dtypeName = (code: number): string => NAMES[code] ?? `number ${code}`;

export const dtypeOf = (code: number): DType | undefined =>
  Object.hasOwn(ARRAYS, dtypeName(code)) ? (dtypeName(code) as DType) : undefined;

/** A number beyond 2^53 has been rounded, and stays beyond it. */
export function bytesOf(dtype: DType, numbers: readonly number[]): Uint8Array {
  if (dtype !== 'int64' && dtype !== 'uint64')
    return new Uint8Array(new ARRAYS[dtype](numbers).buffer);
  const greatest = dtype === 'int64' ? 2 ** 63 - 2 ** 10 : 2 ** 64 - 2 ** 11;
  return new Uint8Array(
    BigInt64Array.from(numbers, (number) => BigInt(Math.min(Math.trunc(number) || 0, greatest)))
      .buffer,
  );
}

export function storedOf({ name, dims, raw, numbers }: TensorProto, dtype: DType): Stored {
  const size = ARRAYS[dtype].BYTES_PER_ELEMENT;
  const held = raw ? raw.length / size : numbers.length;
  if (dims.some((each) => each < 0) || held !== sizeOf(dims) || (raw && numbers.length > 0)) {
    throw damaged(
      `the tensor "${name}" has the shape ${show(dims.slice(0, 32))}, but ${held} elements`,
    );
  }
  checkedSize(dims);
  return { dtype, shape: dims, bytes: raw ?? bytesOf(dtype, numbers) };
}

/** Gives each tensor that names a file its part of it. */
export async function readExternals(
  tensors: TensorProto[],
  read: (path: string) => Promise<Uint8Array>,
): Promise<void> {
  const files = new Map<string, Uint8Array>();
  for (const tensor of tensors) {
    const entries = tensor.external;
    if (!entries) continue;
    const path = entries.get('location');
    if (!path) throw damaged(`the tensor "${tensor.name}" does not say where its elements are`);
    const file = files.get(path) ?? files.set(path, await read(path)).get(path)!;
    const dtype = dtypeOf(tensor.dataType);
    const offset = Number(entries.get('offset') ?? 0);
    const length = Number(
      entries.get('length') ?? (dtype ? sizeOf(tensor.dims) * ARRAYS[dtype].BYTES_PER_ELEMENT : 0),
    );
    if (!(
      [offset, length].every((each) => each % 1 === 0 && each >= 0) &&
      offset + length <= file.length
    )) {
      throw damaged(
        `the tensor "${tensor.name}" takes ${length} bytes from byte ${offset} of "${path}", which has ${file.length}`,
      );
    }
    tensor.raw = file.subarray(offset, offset + length);
  }
}

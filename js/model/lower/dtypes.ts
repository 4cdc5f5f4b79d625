/** The dtypes of model files, and how the heap holds each. */
import type { NumericDType } from '../../module/heap.js';
import type { DType } from '../types.js';

export type { DType };

/** The least and the greatest value of each integer dtype that the module computes with. */
export const RANGES = {
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32768, 32767],
  uint16: [0, 65535],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 31 - 1],
  int64: [-(2 ** 31), 2 ** 31 - 1],
  uint64: [0, 2 ** 31 - 1],
} as const;

export type IntegerDType = keyof typeof RANGES;

export const isInteger = (dtype: DType): dtype is IntegerDType => dtype in RANGES;
export const isFloat = (dtype: DType): boolean => dtype[0] === 'f';

/** These have values that an int32 has not, so whatever could give one is checked. */
export const isWide = (dtype: DType): boolean =>
  dtype === 'int64' || dtype === 'uint64' || dtype === 'uint32';

/** The dtype in which kernels compute with `dtype`. */
export const workingDType = (dtype: DType): NumericDType =>
  isFloat(dtype) ? 'float32' : dtype === 'bool' ? dtype : 'int32';

/** The dtype in which feeds and weights of `dtype` lie in the heap. */
export const storedDType = (dtype: DType): NumericDType =>
  dtype === 'int8' || dtype === 'uint8' || dtype === 'float16' ? dtype : workingDType(dtype);

export function beyondInt32(dtype: DType, what: string): Error {
  const [low, high] = RANGES[dtype as IntegerDType];
  return new Error(`${what}, but ${dtype} is computed only from ${low} to ${high}`);
}

export const FLOAT_MAX = 3.4028234663852886e38;

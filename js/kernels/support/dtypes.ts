import type { DataType, TensorInfo } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';

/** `x` itself if it has `dtype`, else a converted copy. */
export function asDType(backend: BackendWasm, x: TensorInfo, dtype: DataType): TensorInfo {
  if (x.dtype === dtype) return x;
  const out = backend.makeOutput(x.shape, dtype);
  backend.kernels.Cast(x, out);
  return out;
}

/** Widens int32 and bool to float32. Anything else is left for the entry point to refuse. */
export const asFloat = (backend: BackendWasm, x: TensorInfo): TensorInfo =>
  x.dtype === 'int32' || x.dtype === 'bool' ? asDType(backend, x, 'float32') : x;

/** Widens bool to int32. */
export const asNumber = (backend: BackendWasm, x: TensorInfo): TensorInfo =>
  x.dtype === 'bool' ? asDType(backend, x, 'int32') : x;

/** Converts a kernel's input to a dtype that its entry point takes. */
export type Widen = (backend: BackendWasm, x: TensorInfo) => TensorInfo;

export const asGiven: Widen = (_, x) => x;

export const asBool: Widen = (backend, x) => asDType(backend, x, 'bool');

/** Lets `select`, which picks elements of `x`, take bools: they pass through it as int32. */
export function withoutBools(
  backend: BackendWasm,
  x: TensorInfo,
  select: (x: TensorInfo) => TensorInfo,
): TensorInfo {
  return asDType(backend, select(asNumber(backend, x)), x.dtype);
}

import type { DataType, TensorInfo } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';

/** `x` in another real dtype, converted as a typed array converts. For rare mixes of dtypes. */
export function converted(backend: BackendWasm, x: TensorInfo, dtype: DataType): TensorInfo {
  if (x.dtype === dtype) return x;
  if ([x.dtype, dtype].some((each) => each === 'string' || each === 'complex64')) {
    throw new Error(`A tensor of dtype ${x.dtype} cannot be used as one of dtype ${dtype}`);
  }
  return backend.makeOutput(x.shape, dtype, undefined, backend.readSync(x.dataId));
}

/** Lets kernels that only move elements take strings, which stay in JavaScript. */
import type { TensorInfo } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';

/**
 * Calls `move` on `sources`. Strings are replaced by int32 indices on the way in, and looked up
 * again in the results, where a 0 that `move` fills in is the empty string.
 */
export function moving<Result extends TensorInfo | TensorInfo[]>(
  backend: BackendWasm,
  sources: TensorInfo[],
  move: (sources: TensorInfo[]) => Result,
): Result {
  if (sources[0].dtype !== 'string') return move(sources);

  const strings: Uint8Array[] = [new Uint8Array()];
  const toIndices = ({ dataId, shape, dtype }: TensorInfo): TensorInfo => {
    if (dtype !== 'string') throw new Error(`Strings cannot be mixed with the dtype ${dtype}`);
    const values = backend.readSync(dataId) as Uint8Array[];
    const indices = Int32Array.from(values, (value) => strings.push(value) - 1);
    return backend.makeOutput(shape, 'int32', undefined, indices);
  };
  const toStrings = ({ dataId, shape }: TensorInfo): TensorInfo => {
    const values = Array.from(backend.readSync(dataId) as Int32Array, (index) => strings[index]);
    return backend.makeOutput(shape, 'string', undefined, values);
  };
  const result = move(sources.map(toIndices));
  return (Array.isArray(result) ? result.map(toStrings) : toStrings(result)) as Result;
}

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

// The kernels below pick a part of their input. They do it here, since numbering all its strings for
// `moving` would take time in the size of the whole.

/** Sees `x` as rows of `width` strings, and picks `rows` of them. */
function pickRows(
  backend: BackendWasm,
  x: TensorInfo,
  shape: number[],
  rows: number[],
  width: number,
): TensorInfo {
  const picked: Uint8Array[] = [];
  for (const row of rows) {
    const run = backend.readSync(x.dataId, row * width, (row + 1) * width) as Uint8Array[];
    for (const each of run) picked.push(each);
  }
  return backend.makeOutput(shape, 'string', undefined, picked);
}

const isIndex = (index: number, length: number): boolean =>
  Number.isInteger(index) && index >= 0 && index < length;

function readIndices(
  backend: BackendWasm,
  kernel: string,
  { dataId, dtype }: TensorInfo,
): Int32Array {
  if (dtype !== 'int32') throw new Error(`${kernel}: indices is ${dtype}, but must be int32`);
  return backend.readSync(dataId) as Int32Array;
}

/** As the entry point StridedSlice. */
export function sliceStrings(
  backend: BackendWasm,
  x: TensorInfo,
  shape: number[],
  { begin, size, strides }: { begin: number[]; size: number[]; strides?: number[] },
): TensorInfo {
  let positions = size.includes(0) ? [] : [0];
  x.shape.forEach((length, axis) => {
    const [first, count, stride] = [begin[axis], size[axis], strides?.[axis] ?? 1];
    const isInside = isIndex(first, length) && isIndex(first + (count - 1) * stride, length);
    if (count !== 0 && !(isInside && isIndex(count - 1, length) && Number.isInteger(stride))) {
      throw new Error(
        `begin ${first} and size ${count}, in strides of ${stride}, are no slice of axis ${axis} ` +
          `of shape [${x.shape.join(', ')}]`,
      );
    }
    const outer = positions;
    positions = [];
    for (const at of outer) {
      for (let i = 0; i < count; i++) positions.push(at * length + first + i * stride);
    }
  });
  return pickRows(backend, x, shape, positions, 1);
}

/** As the entry point GatherV2. */
export function gatherStrings(
  backend: BackendWasm,
  { x, indices }: Record<'x' | 'indices', TensorInfo>,
  shape: number[],
  [batch, outer, rows, picks, width]: readonly number[],
): TensorInfo {
  const chosen = readIndices(backend, 'GatherV2', indices);
  const bad = chosen.find((index) => !isIndex(index, rows));
  if (bad !== undefined) {
    throw new Error(`GatherV2: the index value ${bad} is not in [0, ${rows - 1}]`);
  }
  const positions: number[] = [];
  for (let table = 0; table < batch * outer; table++) {
    const first = Math.floor(table / outer) * picks;
    for (let i = first; i < first + picks; i++) positions.push(table * rows + chosen[i]);
  }
  return pickRows(backend, x, shape, positions, width);
}

/** As the entry point GatherNd. */
export function gatherStringSlices(
  backend: BackendWasm,
  { params, indices }: Record<'params' | 'indices', TensorInfo>,
  shape: number[],
  [indexed, count, width]: readonly [number[], number, number],
): TensorInfo {
  const all = readIndices(backend, 'GatherNd', indices);
  const positions = Array.from({ length: count }, (_, row) => {
    const coordinates = all.subarray(row * indexed.length, (row + 1) * indexed.length);
    if (!coordinates.every((index, axis) => isIndex(index, indexed[axis]))) {
      throw new Error(
        `GatherNd: Invalid indices: [${coordinates.join(', ')}] does not index into ` +
          `[${indexed.join(', ')}]`,
      );
    }
    return coordinates.reduce((position, index, axis) => position * indexed[axis] + index, 0);
  });
  return pickRows(backend, params, shape, positions, width);
}

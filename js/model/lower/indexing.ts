/** Ops that read or write where indices say. A negative index counts from the end, unless it claims to be uint32. */
import type { ScatterReduction } from '../../module/generated/kernels.js';
import { builder, holding, output, outputLike, readScalar } from './builder.js';
import { cast, exact, toFloat } from './cast.js';
import { concat, expand, sliceAxis, stack } from './copy.js';
import { absolute, add, floorDivide, less, modulo, select } from './elementwise.js';
import { indexAlong, range } from './generate.js';
import { stridesOf } from './host.js';
import { cumulate } from './reduce.js';
import { requireRank, requireShape, type Shape, show, sizeOf } from './shapes.js';
import { around, hostValue, relabel, reshape, type Value } from './value.js';

/** `sizes` go along the last axis, or there is one for all. Kernels refuse what is still outside. */
export function fromStart(given: Value, sizes: Shape): Value {
  const indices = relabel(given, 'int32');
  if (given.dtype === 'uint32' || indices.known?.every((index) => index >= 0)) return indices;
  const ends = hostValue('int32', sizes.length > 1 ? [sizes.length] : [], sizes);
  return select(less(indices, 0), add(indices, ends), indices);
}

/** The first `batchRank` axes of `x` and of `indices` are the same. */
export function gather(x: Value, indices: Value, axis: number, batchRank = 0): Value {
  const [outer, rows, width] = around(x, axis);
  const shape = x.shape
    .slice(0, axis)
    .concat(indices.shape.slice(batchRank), x.shape.slice(axis + 1));
  const picks =
    batchRank === 0 &&
    indices.known?.map((index) => {
      if (index >= -rows && index < rows) return index < 0 ? index + rows : index;
      throw new Error(`the index ${index} is outside axis ${axis} of ${show(x.shape)}`);
    });
  if (picks && x.known && x.rank === 1)
    return hostValue(
      x.dtype,
      shape,
      picks.map((i) => x.known![i]),
    );
  if (picks && picks.length === 1) return reshape(sliceAxis(x, axis, picks[0], 1), shape);
  const out = outputLike(x, shape);
  const batch = sizeOf(x.shape, 0, batchRank);
  const count = sizeOf(indices.shape, batchRank);
  builder.kernels.GatherV2(
    x,
    fromStart(indices, [rows]),
    out,
    batch,
    outer / (batch || 1),
    rows,
    count,
    width,
  );
  return out;
}

/** The rows of a table of embeddings or positions, where a negative index is an error. */
export function lookUp(table: Value, indices: Value): Value {
  requireRank('a table', table.shape, 2, 2);
  const [rows, width] = table.shape;
  const out = outputLike(table, [...indices.shape, width]);
  builder.kernels.GatherV2(table, indices, out, 1, 1, rows, indices.size, width);
  return out;
}

/** A vector of the lengths of sequences, as an int32 column. One outside 0 to `most` ends the run. */
export const checkedLengths = (lengths: Value, most: number): Value =>
  lookUp(indexAlong(0, 2, most + 1), lengths);

/** Each row of `indices` has a coordinate for each of the axes after the first `batchRank`. */
export function gatherSlices(x: Value, indices: Value, batchRank = 0): Value {
  requireRank('indices', indices.shape, batchRank + 1);
  const places = indices.shape.slice(0, -1);
  const rank = batchRank + indices.shape[places.length];
  requireRank('the data', x.shape, rank);
  requireShape('the batch of indices', places.slice(0, batchRank), x.shape.slice(0, batchRank));
  const batch = places
    .slice(0, batchRank)
    .map((size, axis) => expand(indexAlong(axis, indices.rank, size), [...places, 1]));
  const coordinates = concat([...batch, fromStart(indices, x.shape.slice(batchRank, rank))], -1);
  const out = outputLike(x, places.concat(x.shape.slice(rank)));
  builder.kernels.GatherNd(
    x,
    coordinates,
    out,
    x.shape.slice(0, rank),
    sizeOf(places),
    sizeOf(x.shape, rank),
  );
  return out;
}

/** With no reduction, the last update of an element stays. */
export function scatterSlices(
  x: Value,
  indices: Value,
  updates: Value,
  reduction?: ScatterReduction,
): Value {
  requireRank('indices', indices.shape, 1);
  const places = indices.shape.slice(0, -1);
  const rank = indices.shape[places.length];
  requireRank('the data', x.shape, rank);
  requireShape('updates', updates.shape, places.concat(x.shape.slice(rank)));
  const shape = x.shape.slice(0, rank);
  const geometry = [shape, sizeOf(places), sizeOf(x.shape, rank)] as const;
  const [coordinates, out] = [fromStart(indices, shape), outputLike(x)];
  if (!reduction) {
    builder.kernels.TensorScatterUpdate(x, coordinates, updates, out, ...geometry);
    return out;
  }
  builder.kernels.TensorScatterReduce(x, coordinates, updates, out, ...geometry, reduction);
  if (reduction === 'min' || reduction === 'max' || x.dtype === 'bool') return out;
  const magnitude = (value: Value) => absolute(toFloat(value));
  return exact(out, () => scatterSlices(magnitude(x), indices, magnitude(updates), reduction));
}

/** For each of `indices` its own coordinates, but with itself in place of that on `axis`. */
function coordinatesOf(x: Value, indices: Value, axis: number): Value {
  requireRank('indices', indices.shape, x.rank, x.rank);
  const along = (size: number, each: number) =>
    each === axis
      ? relabel(indices, 'int32')
      : expand(indexAlong(each, x.rank, size), indices.shape);
  return stack(indices.shape.map(along), -1);
}

export function gatherElements(x: Value, indices: Value, axis: number): Value {
  requireRank('indices', indices.shape, x.rank, x.rank);
  const fits = indices.shape.every((size, i) => i === axis || size === x.shape[i]);
  if (fits && axis === x.rank - 1) return gather(x, indices, axis, axis);
  return gatherSlices(x, coordinatesOf(x, indices, axis));
}

export const scatterElements = (
  x: Value,
  indices: Value,
  updates: Value,
  axis: number,
  reduction?: ScatterReduction,
): Value => scatterSlices(x, coordinatesOf(x, indices, axis), updates, reduction);

/** The flat int32 position of each element that is true. The run is cut to count them. */
export function positionsOf(mask: Value): Value {
  const { known, size } = mask;
  if (known || size === 0) {
    const positions = (known ?? []).flatMap((truth, i) => (truth ? [i] : []));
    return hostValue('int32', [positions.length], positions);
  }
  const counts = cumulate('Cumsum', cast(reshape(mask, [size]), 'int32'), 0);
  const count = holding([counts], () => readScalar(sliceAxis(counts, 0, size - 1, 1)));
  const out = output('int32', [count]);
  builder.kernels.SearchSorted(counts, range('int32', count), out, 1, size, count, true);
  return out;
}

/** The coordinates of flat positions, as [rank, count]. */
export function unravel(positions: Value, shape: Shape): Value {
  const along = (stride: number, axis: number) =>
    modulo(floorDivide(positions, stride || 1), shape[axis] || 1);
  return stack(stridesOf(shape).map(along), 0);
}

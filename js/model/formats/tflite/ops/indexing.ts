import { read, readScalar } from '../../../lower/builder.js';
import {
  expand,
  fill,
  sliceAxis,
  stack,
  transpose,
  unsqueeze,
  unstack,
} from '../../../lower/copy.js';
import { FLOAT_MAX, isFloat, RANGES } from '../../../lower/dtypes.js';
import { add, clip, equal, less, notEqual, select, subtract } from '../../../lower/elementwise.js';
import { indexAlong, zeros } from '../../../lower/generate.js';
import {
  gather,
  gatherElements,
  gatherSlices,
  positionsOf,
  scatterSlices,
  unravel,
} from '../../../lower/indexing.js';
import { quantizedGather } from '../../../lower/quantized.js';
import { reduce } from '../../../lower/reduce.js';
import { axisOf, list, requireRank, requireShape, sameShape, show } from '../../../lower/shapes.js';
import { relabel, reshape, scalar, type Value } from '../../../lower/value.js';
import { KEEPS_RANGE, MOVES, type NodeView, op, type Op, type Ops, plain } from '../op.js';
import { valuesOf } from '../quantized.js';

/** Here no index counts from the end, so the kernels are to refuse a negative one. */
function unsigned(indices: Value): Value {
  const negative = indices.known?.find((index) => index < 0);
  if (negative !== undefined) throw new Error(`an index is ${negative}`);
  return relabel(indices, 'uint32');
}

/** A table that is quantised stays so in the heap. */
function gathering(
  node: NodeView,
  input: number,
): (table: Value, indices: Value, axis: number) => Value {
  const { codes, quantized } = node.inputs[input]!;
  if (!codes?.isConstant) return (table, indices, axis) => gather(table, unsigned(indices), axis);
  node.inputs[input] = codes;
  return (table, indices, axis) =>
    quantizedGather(table, valuesOf(quantized!), unsigned(indices), axis);
}

/** Each element of `ids` says where in the first axis of `start` a slice of `data` goes. */
const intoSegments = (
  start: Value,
  ids: Value,
  data: Value,
  reduction: Parameters<typeof scatterSlices>[3],
): Value => scatterSlices(start, unsqueeze(ids, [-1]), data, reduction);

/** `neutral` takes the least and the greatest value of the dtype. A negative id drops its slice. */
const unsortedSegments = (
  reduction: 'add' | 'mul' | 'min' | 'max',
  neutral: (bounds: readonly number[]) => number,
): Op =>
  plain('T:number, int32, int32 -> T', ([data, ids, segments]) => {
    const count = readScalar(segments);
    const start = scalar(
      data.dtype,
      neutral(isFloat(data.dtype) ? [-FLOAT_MAX, FLOAT_MAX] : RANGES.int32),
    );
    // The first row takes what is dropped.
    const rows = fill(start, [count + 1, ...data.shape.slice(ids.rank)]);
    return sliceAxis(
      intoSegments(rows, add(clip(ids, -1, count), 1), data, reduction),
      0,
      1,
      count,
    );
  });

function updateSlice([x, update, starts]: Value[]): Value {
  requireShape('the tensor of starts', starts.shape, [x.rank]);
  if (update.rank !== x.rank || update.shape.some((size, axis) => size > x.shape[axis]))
    throw new Error(`an update of ${show(update.shape)} does not fit ${show(x.shape)}`);
  if (sameShape(update.shape, x.shape)) return update;
  // Coordinates are computed, not read, so that one plan serves any start.
  let rank = x.rank;
  while (update.shape[rank - 1] === x.shape[rank - 1]) rank--;
  const places = update.shape.slice(0, rank);
  const firsts = unstack(relabel(starts, 'int32'), 0);
  const coordinates = places.map((size, axis) =>
    expand(add(indexAlong(axis, rank, size), clip(firsts[axis], 0, x.shape[axis] - size)), places),
  );
  return scatterSlices(x, stack(coordinates, -1), update);
}

const isDiagonal = (rows: number, columns: number): Value =>
  equal(indexAlong(0, 2, rows), indexAlong(1, 2, columns));

export const indexing: Ops = {
  GATHER: op(
    'T:any, integer -> T',
    (node) => {
      const { axis, batchRank } = node.options('Gather');
      const pick = batchRank === 0 && gathering(node, 0);
      return ([x, indices]) => {
        const along = axisOf(axis, x.rank);
        if (pick) return pick(x, indices, along);
        const shared = batchRank < 0 ? batchRank + indices.rank : batchRank;
        if (
          shared < 0 ||
          shared > along ||
          !sameShape(indices.shape.slice(0, shared), x.shape.slice(0, shared))
        )
          throw new Error(
            `${show(x.shape)} and ${show(indices.shape)} have no batch of ${batchRank} axes`,
          );
        return gather(x, unsigned(indices), along, shared);
      };
    },
    MOVES,
  ),
  EMBEDDING_LOOKUP: op(
    'int32, T:any -> T',
    (node) => {
      const pick = gathering(node, 1);
      return ([indices, table]) => pick(table, indices, 0);
    },
    { ...KEEPS_RANGE, narrow: [1], hasWeights: true },
  ),
  GATHER_ND: plain(
    'T:any, integer -> T',
    ([x, indices]) => gatherSlices(x, unsigned(indices)),
    MOVES,
  ),
  SCATTER_ND: plain('index, T:any, index -> T', ([indices, updates, sizes]) => {
    const shape = read(sizes);
    return scatterSlices(zeros(updates.dtype, shape), unsigned(indices), updates, 'add');
  }),
  SPARSE_TO_DENSE: plain('index, index, T:any, T -> T', ([indices, sizes, values, filler]) => {
    const shape = read(sizes);
    const rows = indices.rank < 2 ? reshape(indices, [indices.size, 1]) : indices;
    return scatterSlices(
      fill(filler, shape),
      unsigned(rows),
      expand(values, rows.shape.slice(0, 1)),
    );
  }),
  DYNAMIC_UPDATE_SLICE: plain('T:any, T, index -> T', updateSlice, KEEPS_RANGE),
  SEGMENT_SUM: plain('T:number, int32 -> T', ([data, ids]) => {
    requireRank('the tensor of ids', ids.shape, 1, 1);
    const count = ids.size > 0 ? readScalar(reduce('Max', ids, [0])) + 1 : 0;
    return intoSegments(
      zeros(data.dtype, [count, ...data.shape.slice(1)]),
      unsigned(ids),
      data,
      'add',
    );
  }),
  UNSORTED_SEGMENT_SUM: unsortedSegments('add', () => 0),
  UNSORTED_SEGMENT_PROD: unsortedSegments('mul', () => 1),
  UNSORTED_SEGMENT_MAX: unsortedSegments('max', ([least]) => least),
  UNSORTED_SEGMENT_MIN: unsortedSegments('min', ([, greatest]) => greatest),
  ONE_HOT: op('index, int32, T:any, T -> T', (node) => {
    const { axis } = node.options('OneHot');
    return ([indices, depth, on, off]) => {
      const [count, along] = [readScalar(depth), axisOf(axis, indices.rank + 1)];
      const isOn = equal(
        unsqueeze(relabel(indices, 'int32'), [along]),
        indexAlong(along, indices.rank + 1, count),
      );
      return select(isOn, reshape(on, []), reshape(off, []));
    };
  }),
  WHERE: plain('any -> int64', ([x]) => {
    requireRank('the input', x.shape, 1);
    const positions = positionsOf(x.dtype === 'bool' ? x : notEqual(x, 0));
    return relabel(transpose(unravel(positions, x.shape), [1, 0]), 'int64');
  }),
  REVERSE_SEQUENCE: op(
    'T:any, index -> T',
    (node) => {
      const { sequenceAxis, batchAxis } = node.options('ReverseSequence');
      if (sequenceAxis === batchAxis) node.lack('along its batch');
      return ([x, lengths]) => {
        const [along, across] = [sequenceAxis, batchAxis].map((axis) => axisOf(axis, x.rank));
        requireShape('the tensor of lengths', lengths.shape, [x.shape[across]]);
        const ends = reshape(
          relabel(lengths, 'int32'),
          list(x.rank, (axis) => (axis === across ? lengths.size : 1)),
        );
        const steps = indexAlong(along, x.rank, x.shape[along]);
        const sources = select(less(steps, ends), subtract(subtract(ends, 1), steps), steps);
        return gatherElements(x, expand(sources, x.shape), along);
      };
    },
    MOVES,
  ),
  MATRIX_DIAG: plain(
    'T:any -> T',
    ([x]) => {
      requireRank('the input', x.shape, 1);
      const size = x.shape[x.rank - 1];
      return select(isDiagonal(size, size), unsqueeze(x, [-1]), 0);
    },
    KEEPS_RANGE,
  ),
  MATRIX_SET_DIAG: plain(
    'T:any, T -> T',
    ([x, diagonal]) => {
      requireRank('the input', x.shape, 2);
      const [rows, columns] = x.shape.slice(-2);
      requireShape('the diagonal', diagonal.shape, [
        ...x.shape.slice(0, -2),
        Math.min(rows, columns),
      ]);
      return select(isDiagonal(rows, columns), unsqueeze(diagonal, [rows <= columns ? -1 : -2]), x);
    },
    KEEPS_RANGE,
  ),
};

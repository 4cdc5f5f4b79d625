import { readScalar } from '../../../lower/builder.js';
import { cast } from '../../../lower/cast.js';
import { moveAxis, unsqueeze, unstack } from '../../../lower/copy.js';
import {
  add,
  equal,
  greaterOrEqual,
  less,
  lessOrEqual,
  or,
  select,
  subtract,
} from '../../../lower/elementwise.js';
import { indexAlong } from '../../../lower/generate.js';
import {
  checkedLengths,
  gather,
  gatherElements,
  gatherSlices,
  positionsOf,
  scatterElements,
  scatterSlices,
  unravel,
} from '../../../lower/indexing.js';
import { axisOf, requireRank, requireShape } from '../../../lower/shapes.js';
import { relabel, reshape } from '../../../lower/value.js';
import { MOVES, type NodeView, op, type Ops, plain } from '../op.js';

function reductionOf(node: NodeView) {
  const reduction = node.choice('reduction', ['none', 'add', 'mul', 'max', 'min']);
  return reduction === 'none' ? undefined : reduction;
}

const scatterAlongAxis = op('T:any, index, T -> T', (node) => {
  const [axis, reduction] = [node.int('axis', 0), reductionOf(node)];
  return ([x, indices, updates]) =>
    scatterElements(x, indices, updates, axisOf(axis, x.rank), reduction);
});

export const indexing: Ops = {
  Gather: op(
    'T:any, index -> T',
    (node) => {
      const axis = node.int('axis', 0);
      return ([x, indices]) => gather(x, indices, axisOf(axis, x.rank));
    },
    MOVES,
  ),
  GatherElements: op(
    'T:any, index -> T',
    (node) => {
      const axis = node.int('axis', 0);
      return ([x, indices]) => gatherElements(x, indices, axisOf(axis, x.rank));
    },
    MOVES,
  ),
  GatherND: op(
    'T:any, index -> T',
    (node) => {
      const batchRank = node.int('batch_dims', 0);
      if (batchRank < 0) node.lack(`with batch_dims = ${batchRank}`);
      return ([x, indices]) => gatherSlices(x, indices, batchRank);
    },
    MOVES,
  ),
  Scatter: scatterAlongAxis,
  ScatterElements: scatterAlongAxis,
  ScatterND: op('T:any, index, T -> T', (node) => {
    const reduction = reductionOf(node);
    return ([x, indices, updates]) => scatterSlices(x, indices, updates, reduction);
  }),
  NonZero: plain('any -> int64', ([x]) =>
    relabel(unravel(positionsOf(cast(x, 'bool')), x.rank > 0 ? x.shape : [1]), 'int64'),
  ),
  Compress: op(
    'T:any, bool -> T',
    (node) => {
      const axis = node.has('axis') ? node.int('axis') : undefined;
      return ([x, condition]) => {
        const positions = positionsOf(condition);
        return axis === undefined
          ? gather(reshape(x, [x.size]), positions, 0)
          : gather(x, positions, axisOf(axis, x.rank));
      };
    },
    MOVES,
  ),
  OneHot: op('number, number, T:any -> T', (node) => {
    const given = node.int('axis', -1);
    return ([x, size, values]) => {
      const [axis, depth] = [axisOf(given, x.rank + 1), Math.trunc(readScalar(size))];
      requireShape('values', values.shape, [2]);
      const indices = relabel(unsqueeze(cast(x, 'int64'), [axis]), 'int32');
      const isAt = (start: number) => equal(indices, indexAlong(axis, x.rank + 1, depth, start));
      const [off, on] = unstack(values, 0);
      return select(or(isAt(0), isAt(-depth)), on, off);
    };
  }),
  Trilu: op('T:any, int64? -> T', (node) => {
    const compare = node.flag('upper', true) ? greaterOrEqual : lessOrEqual;
    return ([x, offset]) => {
      requireRank('the input', x.shape, 2);
      const [rows, columns] = x.shape.slice(-2);
      const diagonals = subtract(indexAlong(1, 2, columns), indexAlong(0, 2, rows));
      return select(compare(diagonals, offset ? relabel(reshape(offset, []), 'int32') : 0), x, 0);
    };
  }),
  ReverseSequence: op(
    'T:any, int64 -> T',
    (node) => {
      const [batchAxis, timeAxis] = [node.int('batch_axis', 1), node.int('time_axis', 0)];
      if (batchAxis * timeAxis !== 0 || batchAxis + timeAxis !== 1)
        node.lack(`with the axes ${batchAxis} and ${timeAxis}`);
      return ([x, lengths]) => {
        const batches = moveAxis(x, batchAxis, 0);
        const [batch, steps] = batches.shape;
        requireShape('sequence_lens', lengths.shape, [batch]);
        const [ends, times] = [checkedLengths(lengths, steps), indexAlong(1, 2, steps)];
        const sources = select(less(times, ends), subtract(ends, add(times, 1)), times);
        return moveAxis(gather(batches, sources, 1, 1), 0, batchAxis);
      };
    },
    MOVES,
  ),
};

import { builder, output, read, readScalar } from '../../../lower/builder.js';
import { cast, toFloat } from '../../../lower/cast.js';
import { squeeze } from '../../../lower/copy.js';
import { cumulate, locate, reduce } from '../../../lower/reduce.js';
import { topK, unique } from '../../../lower/search.js';
import { axisOf, requireRank } from '../../../lower/shapes.js';
import { hostValue, relabel } from '../../../lower/value.js';
import { indexType, KEEPS_RANGE, op, type Op, type Ops } from '../op.js';

/** An axis may be named twice, and an empty list names none. */
const reduction = (kind: string, name: Parameters<typeof reduce>[0], traits?: Partial<Op>): Op =>
  op(
    `T:${kind}, index -> T`,
    (node) => {
      const { keepsAxes } = node.options('Reducer');
      return ([x, given]) => {
        const axes =
          x.rank === 0 ? [] : [...new Set(read(given).map((axis) => axisOf(axis, x.rank)))];
        const reduced = reduce(name, x, axes);
        return keepsAxes ? reduced : squeeze(reduced, axes);
      };
    },
    traits,
  );

const search = (name: 'ArgMax' | 'ArgMin'): Op =>
  op('any, index -> set', (node) => {
    const dtype = indexType(node);
    return ([x, given]) => {
      const axis = axisOf(readScalar(given), x.rank);
      const keys = x.dtype === 'bool' ? cast(x, 'int32') : x;
      return relabel(squeeze(locate(name, keys, axis), [axis]), dtype);
    };
  });

export const reductions: Ops = {
  SUM: reduction('number', 'Sum'),
  MEAN: reduction('number', 'Mean', KEEPS_RANGE),
  REDUCE_PROD: reduction('number', 'Prod'),
  REDUCE_MAX: reduction('any', 'Max', KEEPS_RANGE),
  REDUCE_MIN: reduction('any', 'Min', KEEPS_RANGE),
  REDUCE_ANY: reduction('bool', 'Max'),
  REDUCE_ALL: reduction('bool', 'Min'),
  ARG_MAX: search('ArgMax'),
  ARG_MIN: search('ArgMin'),
  CUMSUM: op('T:number, int32 -> T', (node) => {
    const { exclusive, backwards } = node.options('Cumsum');
    return ([x, axis]) =>
      cumulate('Cumsum', x, axisOf(readScalar(axis), x.rank), exclusive, backwards);
  }),
  TOPK_V2: op(
    'T:number, integer -> T, set',
    (node) => {
      const dtype = indexType(node, 1);
      return ([x, k]) => {
        const [values, indices] = topK(x, axisOf(-1, x.rank), readScalar(k), true);
        return [values, relabel(indices, dtype)];
      };
    },
    KEEPS_RANGE,
  ),
  UNIQUE: op('T:number -> T, set', (node) => {
    const dtype = indexType(node, 1);
    return ([x]) => {
      requireRank('the input', x.shape, 1, 1);
      const [values, , indices] = unique(x, false);
      return [values, relabel(indices, dtype)];
    };
  }),
  BUCKETIZE: op('number -> int32', (node) => {
    const { boundaries } = node.options('Bucketize');
    if (boundaries.some((each, i) => i > 0 && !(each >= boundaries[i - 1])))
      node.lack('with boundaries out of order');
    return ([x]) => {
      const [sorted, out] = [
        hostValue('float32', [boundaries.length], boundaries),
        output('int32', x.shape),
      ];
      builder.kernels.SearchSorted(sorted, toFloat(x), out, 1, sorted.size, x.size, true);
      return out;
    };
  }),
};

import { readScalar } from '../../../lower/builder.js';
import { squeeze } from '../../../lower/copy.js';
import { absolute, log, sqrt, square } from '../../../lower/elementwise.js';
import {
  cumulate,
  locate,
  logSumExp,
  mean,
  reduce,
  type Reduction,
  sum,
} from '../../../lower/reduce.js';
import { axesOf, axesUpTo, axisOf } from '../../../lower/shapes.js';
import { op, type Op, type Ops } from '../op.js';
import { movedList } from './parameters.js';

const reduction = (kind: string, apply: Reduction): Op =>
  op(`T:${kind}, int64? -> T`, (node) => {
    const listOf = movedList(node, 'axes');
    const [keepsAxes, noneIsNone] = [
      node.flag('keepdims', true),
      node.flag('noop_with_empty_axes'),
    ];
    return ([x, given]) => {
      const listed = listOf(given) ?? [];
      const axes = listed.length > 0 || noneIsNone ? axesOf(listed, x.rank) : axesUpTo(x.rank);
      const reduced = apply(x, axes);
      return keepsAxes ? reduced : squeeze(reduced, axes);
    };
  });

const search = (name: 'ArgMax' | 'ArgMin'): Op =>
  op('number -> int64', (node) => {
    const [axis, keepsAxis, last] = [
      node.int('axis', 0),
      node.flag('keepdims', true),
      node.flag('select_last_index'),
    ];
    return ([x]) => {
      const indices = locate(name, x, axisOf(axis, x.rank), last);
      return keepsAxis ? indices : squeeze(indices, [axis]);
    };
  });

const scan = (name: 'Cumsum' | 'Cumprod'): Op =>
  op('T:number, index -> T', (node) => {
    const [exclusive, backwards] = [node.flag('exclusive'), node.flag('reverse')];
    return ([x, axis]) => cumulate(name, x, axisOf(readScalar(axis), x.rank), exclusive, backwards);
  });

export const reductions: Ops = {
  ReduceSum: reduction('number', sum),
  ReduceMean: reduction('number', mean),
  ReduceProd: reduction('number', (x, axes) => reduce('Prod', x, axes)),
  ReduceMax: reduction('any', (x, axes) => reduce('Max', x, axes)),
  ReduceMin: reduction('any', (x, axes) => reduce('Min', x, axes)),
  ReduceL1: reduction('number', (x, axes) => sum(absolute(x), axes)),
  ReduceL2: reduction('float', (x, axes) => sqrt(sum(square(x), axes))),
  ReduceSumSquare: reduction('number', (x, axes) => sum(square(x), axes)),
  ReduceLogSum: reduction('float', (x, axes) => log(sum(x, axes))),
  ReduceLogSumExp: reduction('float', logSumExp),
  ArgMax: search('ArgMax'),
  ArgMin: search('ArgMin'),
  CumSum: scan('Cumsum'),
  CumProd: scan('Cumprod'),
};

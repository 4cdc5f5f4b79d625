import { cast, toFloat } from '../../../lower/cast.js';
import {
  absolute,
  add,
  divide,
  equal,
  multiply,
  power,
  reciprocal,
  select,
  sqrt,
  square,
  subtract,
} from '../../../lower/elementwise.js';
import { indexAlong } from '../../../lower/generate.js';
import {
  affine,
  batchNorm,
  byRootMeanSquare,
  logSoftmax,
  perChannel,
  softmax,
  standardize,
} from '../../../lower/normalize.js';
import { averagePool } from '../../../lower/pool.js';
import { locate, sum } from '../../../lower/reduce.js';
import { axesOf, axesUpTo, axisOf, requireRank, sizeOf } from '../../../lower/shapes.js';
import { around, relabel, reshape, scalar, type Value } from '../../../lower/value.js';
import { type NodeView, op, type Op, type Ops } from '../op.js';

/** Before opset 13, all the axes from `axis` on count as one. */
const ofLogits = (apply: (x: Value, axis: number) => Value): Op =>
  op('T:float -> T', (node) => {
    const flattens = node.opset < 13;
    const given = node.int('axis', flattens ? 1 : -1);
    return ([x]) => {
      const axis = axisOf(given, x.rank);
      return flattens
        ? reshape(apply(reshape(x, [sizeOf(x.shape, 0, axis), sizeOf(x.shape, axis)]), 1), x.shape)
        : apply(x, axis);
    };
  });

function readRows(node: NodeView): (x: Value) => [Value, number[], number] {
  const [axis, epsilon] = [node.int('axis', -1), node.float('epsilon', 1e-5)];
  node.only('stash_type', 1);
  return (x) => [x, axesUpTo(x.rank, axisOf(axis, x.rank)), epsilon];
}

const rootMeanSquare = op('float, T:float -> T, float32', (node) => {
  const [rowsOf, hasDeviation] = [readRows(node), node.wants(1)];
  return ([x, gain]) => {
    const { value, deviation } = byRootMeanSquare(...rowsOf(x));
    const result = affine(relabel(value, gain.dtype), gain);
    return hasDeviation ? [result, toFloat(reciprocal(deviation))] : result;
  };
});

export const normalization: Ops = {
  Softmax: ofLogits(softmax),
  LogSoftmax: ofLogits(logSoftmax),
  Hardmax: ofLogits((x, axis) =>
    cast(equal(indexAlong(axis, x.rank, x.shape[axis]), locate('ArgMax', x, axis)), x.dtype),
  ),
  BatchNormalization: op('T:float, float, float, float, float -> T', (node) => {
    const epsilon = node.float('epsilon', 1e-5);
    node.ignore('momentum');
    node.only('training_mode', 0);
    node.only('spatial', 1);
    return ([x, ...parameters]) =>
      batchNorm(
        x,
        parameters.map((each) => perChannel(each, x, 1)),
        epsilon,
      );
  }),
  LayerNormalization: op('T:float, T, T? -> T, float32, float32', (node) => {
    const [rowsOf, hasStatistics] = [readRows(node), node.wants(1) || node.wants(2)];
    return ([x, gain, offset]) => {
      const { value, centre, deviation } = standardize(...rowsOf(x));
      const result = affine(value, gain, offset);
      return hasStatistics ? [result, toFloat(centre), toFloat(reciprocal(deviation))] : result;
    };
  }),
  RMSNormalization: rootMeanSquare,
  /** onnxruntime's name for it, which it puts in the standard's domain. */
  SimplifiedLayerNormalization: rootMeanSquare,
  InstanceNormalization: op('T:float, T, T -> T', (node) => {
    const epsilon = node.float('epsilon', 1e-5);
    return ([x, gain, offset]) =>
      affine(
        standardize(x, axesUpTo(x.rank, 2), epsilon).value,
        perChannel(gain, x, 1),
        perChannel(offset, x, 1),
      );
  }),
  GroupNormalization: op('T:float, T, T -> T', (node) => {
    const [groups, epsilon] = [node.count('num_groups'), node.float('epsilon', 1e-5)];
    const mayGoByGroups = node.opset < 21;
    node.only('stash_type', 1);
    return ([x, gain, offset]) => {
      requireRank('the input', x.shape, 2);
      const grouped = reshape(x, [x.shape[0], groups, x.shape[1] / groups, sizeOf(x.shape, 2)]);
      const { value } = standardize(grouped, [2, 3], epsilon);
      const seen = mayGoByGroups && gain.size === groups ? value : reshape(value, x.shape);
      return reshape(affine(seen, perChannel(gain, seen, 1), perChannel(offset, seen, 1)), x.shape);
    };
  }),
  MeanVarianceNormalization: op('T:float -> T', (node) => {
    const [axes, epsilon] = [node.ints('axes') ?? [0, 2, 3], node.float('epsilon', 1e-9)];
    return ([x]) => {
      const { centre, deviation } = standardize(
        x,
        axes.length > 0 ? axesOf(axes, x.rank) : axesUpTo(x.rank),
        0,
      );
      return divide(subtract(x, centre), add(deviation, epsilon));
    };
  }),
  LpNormalization: op('T:float -> T', (node) => {
    const [axis, p] = [node.int('axis', -1), node.int('p', 2)];
    if (p !== 1 && p !== 2) node.lack(`with p = ${p}`);
    return ([x]) => {
      const axes = [axisOf(axis, x.rank)];
      const norm = p === 1 ? sum(absolute(x), axes) : sqrt(sum(square(x), axes));
      return select(equal(norm, 0), 0, divide(x, norm));
    };
  }),
  LRN: op('T:float -> T', (node) => {
    const [size, alpha, beta, bias] = [
      node.count('size'),
      node.float('alpha', 1e-4),
      node.float('beta', 0.75),
      node.float('bias', 1),
    ];
    const pooling = {
      filter: [size],
      pads: { before: [Math.floor((size - 1) / 2)], after: [Math.floor(size / 2)] },
    };
    return ([x]) => {
      requireRank('the input', x.shape, 2);
      const means = reshape(
        averagePool(square(reshape(x, around(x, 1))), pooling, 'pads'),
        x.shape,
      );
      return multiply(x, power(add(multiply(means, alpha), bias), scalar(x.dtype, -beta)));
    };
  }),
};

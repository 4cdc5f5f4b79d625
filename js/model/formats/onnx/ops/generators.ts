import { read, readScalar } from '../../../lower/builder.js';
import { cast } from '../../../lower/cast.js';
import { fill } from '../../../lower/copy.js';
import { isFloat } from '../../../lower/dtypes.js';
import { add, equal, greaterOrEqual, less, multiply, select } from '../../../lower/elementwise.js';
import { indexAlong, multinomial, normal, range, uniform } from '../../../lower/generate.js';
import { requireRank, type Shape } from '../../../lower/shapes.js';
import { scalar } from '../../../lower/value.js';
import { hostValueOf } from '../../../transfer.js';
import { type NodeView, op, type Op, type Ops } from '../op.js';

/** With the attribute, each model that is loaded draws the same series. */
function seedOf(node: NodeView, type: 'float' | 'int' = 'float'): number {
  node.varies();
  return new Int32Array(Float32Array.of(node[type]('seed', Math.random())).buffer)[0];
}

function random(
  isLike: boolean,
  distribution: (node: NodeView) => [typeof uniform, scale: number, offset: number],
): Op {
  return op(isLike ? 'any -> set' : '-> set', (node) => {
    const dtype = node.dtype('dtype', node.inputTypes[0] ?? 'float32');
    if (dtype && !isFloat(dtype)) node.lack(`of ${dtype}`);
    node.gives(dtype);
    const shape: Shape = (isLike ? undefined : node.ints('shape')) ?? [];
    const [seed, [draw, scale, offset]] = [seedOf(node), distribution(node)];
    return ([like]) => add(multiply(draw(dtype, like?.shape ?? shape, seed), scale), offset);
  });
}

const between = (node: NodeView): [typeof uniform, number, number] => [
  uniform,
  node.float('high', 1) - node.float('low', 0),
  node.float('low', 0),
];
const around = (node: NodeView): [typeof uniform, number, number] => [
  normal,
  node.float('scale', 1),
  node.float('mean', 0),
];

export const generators: Ops = {
  ConstantOfShape: op('int64 -> set', (node) => {
    const stored = node.tensor('value');
    const isOne = stored?.shape.every((size) => size === 1) ?? true;
    if (!isOne) node.lack('with a value of several elements');
    node.gives(stored?.dtype ?? 'float32');
    const element = stored && isOne ? hostValueOf(stored) : scalar('float32', 0);
    return ([shape]) => fill(scalar(element.dtype, element.known![0]), read(shape));
  }),
  Range: op('T:number, T, T -> T', (node) => {
    node.ignore('stash_type');
    return (bounds) => {
      const [start, limit, step] = bounds.map(readScalar);
      return range(bounds[0].dtype, Math.max(Math.ceil((limit - start) / step), 0), start, step);
    };
  }),
  EyeLike: op('any -> set', (node) => {
    const [dtype, offset] = [
      node.dtype('dtype', node.inputTypes[0] ?? 'float32'),
      node.int('k', 0),
    ];
    node.gives(dtype);
    return ([{ shape }]) => {
      requireRank('the input', shape, 2, 2);
      return cast(equal(indexAlong(0, 2, shape[0], offset), indexAlong(1, 2, shape[1])), dtype);
    };
  }),
  RandomUniform: random(false, between),
  RandomUniformLike: random(true, between),
  RandomNormal: random(false, around),
  RandomNormalLike: random(true, around),
  Dropout: op('T:float, float?, bool? -> T, bool', (node) => {
    node.ignore('ratio', 'seed');
    const [seed, hasMask] = [node.inputTypes[2] ? seedOf(node, 'int') : 0, node.wants(1)];
    return ([x, given, training]) => {
      const ratio = training && readScalar(training) ? (given ? readScalar(given) : 0.5) : 0;
      if (ratio === 0) return hasMask ? [x, fill(scalar('bool', 1), x.shape)] : x;
      const isKept = greaterOrEqual(uniform(x.dtype, x.shape, seed), ratio);
      return [select(isKept, multiply(x, 1 / (1 - ratio)), 0), isKept];
    };
  }),
  Bernoulli: op('float -> set', (node) => {
    const [dtype, seed] = [node.dtype('dtype', node.inputTypes[0] ?? 'float32'), seedOf(node)];
    node.gives(dtype);
    return ([chances]) => cast(less(uniform(chances.dtype, chances.shape, seed), chances), dtype);
  }),
  Multinomial: op('float -> set', (node) => {
    const [dtype, samples, seed] = [
      node.dtype('dtype', 'int32'),
      node.count('sample_size', 1),
      seedOf(node),
    ];
    node.gives(dtype);
    return ([logits]) => {
      requireRank('the input', logits.shape, 2, 2);
      return cast(multinomial(logits, samples, seed), dtype);
    };
  }),
};

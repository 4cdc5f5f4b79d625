import { read, readScalar } from '../../../lower/builder.js';
import { fill } from '../../../lower/copy.js';
import { multinomial, normal, range, uniform, zeros } from '../../../lower/generate.js';
import { requireRank } from '../../../lower/shapes.js';
import { relabel } from '../../../lower/value.js';
import { indexType, KEEPS_RANGE, type NodeView, op, type Op, type Ops, plain } from '../op.js';

/** Without a seed, each load has other numbers. */
function seedOf(node: NodeView): number {
  const { seed, secondSeed } = node.options('Random');
  node.varies();
  return (seed || secondSeed ? seed ^ Math.imul(secondSeed, 65599) : Math.random() * 2 ** 31) | 0;
}

const random = (draw: typeof uniform): Op =>
  op('index -> float32', (node) => {
    const seed = seedOf(node);
    return ([sizes]) => draw('float32', read(sizes), seed);
  });

export const generators: Ops = {
  FILL: plain('index, T:any -> T', ([sizes, value]) => fill(value, read(sizes)), KEEPS_RANGE),
  ZEROS_LIKE: plain('T:any -> T', ([x]) => zeros(x.dtype, x.shape), KEEPS_RANGE),
  RANGE: plain('T:number, T, T -> T', (inputs) => {
    const [start, limit, step] = inputs.map(readScalar);
    const { dtype } = inputs[0];
    const round = dtype === 'float32' ? Math.fround : (number: number) => number;
    const count = Math.ceil(round(round(limit - start) / step));
    if (!(count >= 0 && count < Infinity))
      throw new Error(`no steps of ${step} lead from ${start} to ${limit}`);
    return range(dtype, count + 0, start, step);
  }),
  RANDOM_UNIFORM: random(uniform),
  RANDOM_STANDARD_NORMAL: random(normal),
  MULTINOMIAL: op('float32, int32 -> set', (node) => {
    const [seed, dtype] = [seedOf(node), indexType(node)];
    return ([logits, count]) => {
      requireRank('the tensor of logits', logits.shape, 2, 2);
      return relabel(multinomial(logits, readScalar(count), seed), dtype);
    };
  }),
};

import { scaled } from '../../../lower/activations.js';
import { einsum, isEquation } from '../../../lower/einsum.js';
import { add } from '../../../lower/elementwise.js';
import { matMul } from '../../../lower/matmul.js';
import { requireRank, requireShape } from '../../../lower/shapes.js';
import type { Value } from '../../../lower/value.js';
import { type NodeView, op, type Ops, plain } from '../op.js';

/** A product's weights may stay float16. */
export const WITH_WEIGHTS = { narrow: [1] };

export function readGemm(node: NodeView): (inputs: Value[]) => Value {
  const [alpha, beta] = [node.float('alpha', 1), node.float('beta', 1)];
  const [transposeA, transposeB] = [node.flag('transA'), node.flag('transB')];
  return ([a, b, c]) => {
    requireRank('B', b.shape, 2, 2);
    const product = scaled(matMul(a, b, transposeA, transposeB), alpha);
    const sum = c && beta !== 0 ? add(product, scaled(c, beta)) : product;
    requireShape('the sum', sum.shape, [...product.shape]);
    return sum;
  };
}

export const products: Ops = {
  MatMul: plain('T:number, T -> T', ([a, b]) => matMul(a, b), WITH_WEIGHTS),
  Gemm: op('T:float, T, T? -> T', readGemm, WITH_WEIGHTS),
  Einsum: op('T:number, T* -> T', (node) => {
    const equation = node.string('equation').replaceAll(' ', '');
    if (!isEquation(equation)) node.lack(`with the equation "${equation}"`);
    return (inputs) => einsum(equation, inputs);
  }),
};

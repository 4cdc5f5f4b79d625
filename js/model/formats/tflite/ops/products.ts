import { reshapeTo, transpose } from '../../../lower/copy.js';
import { add } from '../../../lower/elementwise.js';
import { matMul } from '../../../lower/matmul.js';
import { quantizedMatMul } from '../../../lower/quantized.js';
import { requireRank } from '../../../lower/shapes.js';
import { reshape } from '../../../lower/value.js';
import { op, type Ops, WEIGHTED } from '../op.js';
import { takeCodes } from './weights.js';

export const products: Ops = {
  FULLY_CONNECTED: op(
    'T:float, T, T? -> T',
    (node) => {
      const { activation, keepsAxes } = node.options('FullyConnected');
      const [activate, factors] = [node.activation(activation), takeCodes(node, 0)];
      return ([x, weights, bias]) => {
        requireRank('the tensor of weights', weights.shape, 2, 2);
        const [units, depth] = weights.shape;
        const rows = keepsAxes ? x : reshapeTo(x, [-1, depth]);
        const sums = factors
          ? quantizedMatMul(rows, ...factors(weights))
          : matMul(rows, weights, false, true);
        return activate(bias ? add(sums, reshape(bias, [units])) : sums);
      };
    },
    WEIGHTED,
  ),
  BATCH_MATMUL: op(
    'T:float, T -> T',
    (node) => {
      const { transposeA, transposeB } = node.options('BatchMatMul');
      const isMatrix = !transposeA && node.inputTensors[1]!.shape.length === 2;
      const factors = isMatrix && takeCodes(node, transposeB ? 0 : 1);
      if (!factors) return ([a, b]) => matMul(a, b, transposeA, transposeB);
      if (!transposeB)
        node.inputs[1] = node.derive('transposed', [node.inputs[1]], ([b]) => transpose(b, [1, 0]));
      return ([a, b]) => quantizedMatMul(a, ...factors(b));
    },
    WEIGHTED,
  ),
};

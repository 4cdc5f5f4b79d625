/** Weights that are quantised stay so, and meet the codes of the input if that is quantised too. */
import { isByte, type Quantization } from '../../../lower/quantization.js';
import type { QuantizedWeights } from '../../../lower/quantized.js';
import type { Value } from '../../../lower/value.js';
import type { NodeView } from '../op.js';
import { valuesOf } from '../quantized.js';

/** From the codes to the arguments of a quantised product. */
export type Factors = (
  codes: Value,
) => [input: Quantization | undefined, weights: QuantizedWeights];

/** Puts the codes in the place of input 1, if it has such as a product takes. Its outputs go along `axis`. */
export function takeCodes(node: NodeView, axis: number): Factors | undefined {
  const input = node.inputs[0]!.quantized;
  const { codes, quantized } = node.inputs[1]!;
  if (!codes?.isConstant || !quantized || !isByte(quantized.dtype)) return undefined;
  if (quantized.scales.length > 1 && quantized.axis !== axis) return undefined;
  node.inputs[1] = codes;
  return (given) => [input && valuesOf(input), { ...valuesOf(quantized), codes: given }];
}

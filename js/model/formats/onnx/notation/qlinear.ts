/** A QLinear op is defined as its plain op between DequantizeLinear and QuantizeLinear, and is read so. */
import type { NodeProto } from '../proto.js';
import { attribute, Expansion, intOf } from './nodes.js';

interface Form {
  op: string;
  /** Where each quantised input is, followed by its scale and zero point. By default all that fit. */
  codes?: number[];
  /** The axis along which each of those, and then the output, may have a scale for each index. */
  axes?(node: NodeProto): number[];
  /** An input that is not quantised, and comes first. */
  plain?: number;
  /** int32, in units of the product of the first two scales. */
  bias?: number;
  /** Where the output's scale is, followed by its zero point. */
  result: number;
}

const unary = (op: string): Form => ({ op, codes: [0], result: 3 });
const binary = (op: string): Form => ({ op, codes: [0, 3], result: 6 });

/** By domain and name. */
export const QLINEAR: Record<string, Record<string, Form>> = {
  '': {
    QLinearConv: { ...binary('Conv'), axes: () => [1, 0, 1], bias: 8 },
    QLinearMatMul: { ...binary('MatMul'), axes: () => [-2, -1, -2] },
  },
  'com.microsoft': {
    QGemm: {
      ...binary('Gemm'),
      axes: (node) => [0, intOf(node, 'transB', 0) ? 0 : 1, 0],
      bias: 6,
      result: 7,
    },
    QLinearAdd: binary('Add'),
    QLinearAveragePool: unary('AveragePool'),
    QLinearConcat: { op: 'Concat', result: 0 },
    QLinearGlobalAveragePool: unary('GlobalAveragePool'),
    QLinearLeakyRelu: unary('LeakyRelu'),
    QLinearMul: binary('Mul'),
    QLinearSigmoid: unary('Sigmoid'),
    QLinearSoftmax: unary('Softmax'),
    QLinearWhere: { op: 'Where', codes: [1, 4], plain: 0, result: 7 },
  },
};

const FORMS = new Map(
  Object.entries(QLINEAR).flatMap(([domain, forms]) =>
    Object.entries(forms).map(([name, form]) => [`${domain} ${name}`, form]),
  ),
);

export function expandQLinear(node: NodeProto, opset: number): NodeProto[] {
  const form = FORMS.get(`${node.domain} ${node.opType}`);
  if (!form) return [node];
  const { inputs } = node;
  const [scale, zeroPoint] = inputs.slice(form.result);
  // Only the zero point tells the output's dtype. QGemm without a scale gives floats.
  if (!zeroPoint && (scale || form.op !== 'Gemm')) return [node];

  const nodes = new Expansion(node);
  const codes = form.codes ?? inputs.flatMap((_, i) => (i % 3 === 2 ? [i] : []));
  const axes = form.axes?.(node) ?? [];
  const along = (axis?: number) => (axis === undefined ? [] : [attribute('axis', axis)]);
  const operands = codes.map((at, i) =>
    nodes.add('DequantizeLinear', inputs.slice(at, at + 3), along(axes[i])),
  );
  if (form.plain !== undefined) operands.unshift(inputs[form.plain]);
  if (form.bias !== undefined && inputs[form.bias]) {
    const unit = nodes.add('Mul', [inputs[1], inputs[4]]);
    operands.push(nodes.add('DequantizeLinear', [inputs[form.bias], unit], along(-1)));
  }
  const attributes = node.attributes.flatMap((each) => {
    if (each.name === 'channels_last' && !each.int) return [];
    if (each.name === 'opset' && each.int! < 13 === opset < 13) return [];
    return form.op === 'Gemm' && each.name === 'alpha' ? [each, { ...each, name: 'beta' }] : [each];
  });
  const result = nodes.add(form.op, operands, attributes);
  if (scale) nodes.add('QuantizeLinear', [result, scale, zeroPoint], along(axes[2]));
  return nodes.finish();
}

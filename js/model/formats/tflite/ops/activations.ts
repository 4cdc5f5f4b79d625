import { elu, gelu, hardSwish, leakyRelu } from '../../../lower/activations.js';
import { clip, prelu, relu, sigmoid, tanh, type Unary } from '../../../lower/elementwise.js';
import { type NodeView, op, type Op, type Ops, plain } from '../op.js';

/** The activations that any op may have fused. LiteRT passes over the schema's other two in silence. */
export const BOUNDS: Partial<Record<string, [low: number, high: number]>> = {
  NONE: [-Infinity, Infinity],
  RELU: [0, Infinity],
  RELU6: [0, 6],
  RELU_N1_TO_1: [-1, 1],
  RELU_0_TO_1: [0, 1],
};

export const limitedTo = (name: string): Unary =>
  name === 'NONE' ? (x) => x : name === 'RELU' ? relu : (x) => clip(x, ...BOUNDS[name]!);

/** That of a recurrent op. */
export function cellActivation(node: NodeView, name: string): Unary {
  if (name !== 'TANH' && !BOUNDS[name]) node.lack(`with the activation ${name}`);
  return name === 'TANH' ? tanh : limitedTo(name);
}

const unary = (apply: Unary): Op => plain('T:float -> T', ([x]) => apply(x));

const limit = (name: string): Op =>
  op('T:float -> T', (node) => {
    const apply = node.activation(name);
    return ([x]) => apply(x);
  });

export const activations: Ops = {
  ...Object.fromEntries(
    ['RELU', 'RELU6', 'RELU_N1_TO_1', 'RELU_0_TO_1'].map((name) => [name, limit(name)]),
  ),
  LOGISTIC: unary(sigmoid),
  TANH: unary(tanh),
  HARD_SWISH: unary(hardSwish),
  ELU: unary((x) => elu(x, 1)),
  PRELU: plain('T:float, T -> T', ([x, slopes]) => prelu(x, slopes)),
  LEAKY_RELU: op('T:float -> T', (node) => {
    const { alpha } = node.options('LeakyRelu');
    return ([x]) => leakyRelu(x, alpha);
  }),
  GELU: op('T:float -> T', (node) => {
    const { byTanh } = node.options('Gelu');
    return ([x]) => gelu(x, byTanh);
  }),
};

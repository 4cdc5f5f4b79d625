import {
  celu,
  elu,
  gelu,
  hardSigmoid,
  hardSwish,
  leakyRelu,
  softplus,
  swish,
} from '../../../lower/activations.js';
import { FLOAT_MAX } from '../../../lower/dtypes.js';
import {
  absolute,
  add,
  clip,
  divide,
  greater,
  less,
  multiply,
  prelu,
  relu,
  select,
  sigmoid,
  subtract,
  tanh,
  type Unary,
} from '../../../lower/elementwise.js';
import { type NodeView, op, type Op, type Ops, plain } from '../op.js';

/** Gets the parameters `alpha` and `beta`, or takes their defaults. */
type Activation = (parameter: (name: string, byDefault: number) => number) => Unary;

/** Recurrent layers and fused ops name these too. */
const ACTIVATIONS: Record<string, Activation> = {
  Relu: () => relu,
  Sigmoid: () => sigmoid,
  Tanh: () => tanh,
  Softplus: () => softplus,
  Softsign: () => (x) => divide(x, add(absolute(x), 1)),
  HardSwish: () => hardSwish,
  Mish: () => (x) => multiply(x, tanh(softplus(x))),
  LeakyRelu: (parameter) => withAlpha(leakyRelu, parameter('alpha', 0.01)),
  Elu: (parameter) => withAlpha(elu, parameter('alpha', 1)),
  Celu: (parameter) => withAlpha(celu, parameter('alpha', 1)),
  Swish: (parameter) => withAlpha(swish, parameter('alpha', 1)),
  ThresholdedRelu: (parameter) =>
    withAlpha((x, alpha) => select(greater(x, alpha), x, 0), parameter('alpha', 1)),
  HardSigmoid(parameter) {
    const [alpha, beta] = [parameter('alpha', 0.2), parameter('beta', 0.5)];
    return (x) => hardSigmoid(x, alpha, beta);
  },
  Selu(parameter) {
    const [alpha, gamma] = [
      parameter('alpha', 1.6732632423543772),
      parameter('gamma', 1.0507009873554805),
    ];
    return (x) => multiply(elu(x, alpha), gamma);
  },
};

/** With those that are no ops of their own. */
const NAMED: Record<string, Activation> = {
  ...ACTIVATIONS,
  Affine(parameter) {
    const [alpha, beta] = [parameter('alpha', 1), parameter('beta', 0)];
    return (x) => add(multiply(x, alpha), beta);
  },
  ScaledTanh(parameter) {
    const [alpha, beta] = [parameter('alpha', 1), parameter('beta', 1)];
    return (x) => multiply(tanh(multiply(x, beta)), alpha);
  },
};

const withAlpha =
  (apply: typeof elu, alpha: number): Unary =>
  (x) =>
    apply(x, alpha);

/** The activation that another op names. Its parameters come in turn from `numbers`, one list for each name. */
export function namedActivation(
  node: NodeView,
  given: string,
  numbers: (name: string) => number[] | undefined,
): Unary {
  const name = Object.keys(NAMED).find((each) => each.toLowerCase() === given.toLowerCase());
  if (!name) node.lack(`with the activation ${given}`);
  return NAMED[name ?? 'Relu']((parameter, byDefault) => numbers(parameter)?.shift() ?? byDefault);
}

const byTanh = (node: NodeView): boolean => node.choice('approximate', ['none', 'tanh']) === 'tanh';

const alone = ([name, make]: [string, Activation]): [string, Op] => [
  name,
  op(`T:${name === 'Relu' ? 'number' : 'float'} -> T`, (node) => {
    const apply = make((parameter, byDefault) => node.float(parameter, byDefault));
    return ([x]) => apply(x);
  }),
];

export const activations: Ops = {
  ...Object.fromEntries(Object.entries(ACTIVATIONS).map(alone)),
  PRelu: plain('T:float, T -> T', ([x, slopes]) => prelu(x, slopes)),
  Gelu: op('T:float -> T', (node) => {
    const approximate = byTanh(node);
    return ([x]) => gelu(x, approximate);
  }),
  GeGLU: op('T:float, T -> T', (node) => {
    const approximate = byTanh(node);
    return ([gate, x]) => multiply(gelu(gate, approximate), x);
  }),
  SwiGLU: op('T:float, T -> T', (node) => {
    const alpha = node.float('alpha', 1);
    return ([gate, x]) => multiply(swish(gate, alpha), x);
  }),
  Clip: op('T:number, T?, T? -> T', (node) => {
    if (node.opset >= 11) return ([x, low, high]) => clip(x, low, high);
    const [low, high] = [node.float('min', -FLOAT_MAX), node.float('max', FLOAT_MAX)];
    return ([x]) => clip(x, low, high);
  }),
  Shrink: op('T:float -> T', (node) => {
    const [bias, limit] = [node.float('bias', 0), node.float('lambd', 0.5)];
    return ([x]) =>
      select(less(x, -limit), add(x, bias), select(greater(x, limit), subtract(x, bias), 0));
  }),
};

/** Activations that no one kernel computes. A plan joins the steps of each. */
import { builder, output } from './builder.js';
import {
  add,
  clip,
  divide,
  less,
  multiply,
  select,
  sigmoid,
  square,
  tanh,
  unary,
} from './elementwise.js';
import type { Value } from './value.js';

export const softplus = unary('Softplus');
const erf = unary('Erf');
const expm1 = unary('Expm1');

export const scaled = (x: Value, factor: number): Value => (factor === 1 ? x : multiply(x, factor));

export function leakyRelu(x: Value, alpha: number): Value {
  const out = output(x.dtype, x.shape);
  builder.kernels.LeakyRelu(x, out, alpha);
  return out;
}

export const elu = (x: Value, alpha: number): Value =>
  alpha === 1 ? unary('Elu')(x) : select(less(x, 0), multiply(expm1(x), alpha), x);

export const celu = (x: Value, alpha: number): Value =>
  select(less(x, 0), multiply(expm1(divide(x, alpha)), alpha), x);

export const hardSigmoid = (x: Value, alpha: number, beta: number): Value =>
  clip(add(multiply(x, alpha), beta), 0, 1);

export const hardSwish = (x: Value): Value => multiply(multiply(clip(add(x, 3), 0, 6), 1 / 6), x);

export const swish = (x: Value, alpha: number): Value => multiply(x, sigmoid(scaled(x, alpha)));

export function gelu(x: Value, byTanh: boolean): Value {
  const slope = Math.sqrt(2 / Math.PI);
  const step = byTanh
    ? tanh(multiply(add(multiply(square(x), 0.044715 * slope), slope), x))
    : erf(multiply(x, Math.SQRT1_2));
  return multiply(multiply(add(step, 1), 0.5), x);
}

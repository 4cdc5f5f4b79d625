/** Tensors made from a few numbers. */
import { builder, output } from './builder.js';
import { fitOnHost } from './cast.js';
import { fill } from './copy.js';
import { beyondInt32, type DType, isInteger, RANGES } from './dtypes.js';
import { add, cos, log, multiply, sqrt, subtract } from './elementwise.js';
import { list, type Shape } from './shapes.js';
import { hostValue, MAX_KNOWN, reshape, scalar, type Value } from './value.js';

export const zeros = (dtype: DType, shape: Shape): Value => fill(scalar(dtype, 0), shape);

export function range(dtype: DType, count: number, start = 0, step = 1): Value {
  const last = start + (count - 1) * step;
  if (isInteger(dtype) && count > 0) {
    const [low, high] = RANGES[dtype];
    const outside = [start, last].find((number) => !(number >= low && number <= high));
    if (outside !== undefined) throw beyondInt32(dtype, `a range has ${outside}`);
  }
  if (count >= 0 && count <= MAX_KNOWN) {
    return hostValue(
      dtype,
      [count],
      list(count, (i) => fitOnHost(start + i * step, dtype)!),
    );
  }
  const out = output(dtype, [count]);
  builder.kernels.Range(out, start, step);
  return out;
}

/** The int32 index along one axis, to be broadcast along the others of `rank`. */
export const indexAlong = (axis: number, rank: number, count: number, start = 0, step = 1): Value =>
  reshape(
    range('int32', count, start, step),
    list(rank, (i) => (i === axis ? count : 1)),
  );

/** In [0, 1), and new at each run. */
export function uniform(dtype: DType, shape: Shape, seed: number): Value {
  const out = output(dtype, shape);
  const { run, stream } = builder.nextDraw();
  builder.kernels.RandomUniform(run, out, seed, stream);
  return out;
}

/** By the Box-Muller transform. */
export function normal(dtype: DType, shape: Shape, seed: number): Value {
  const radius = sqrt(multiply(log(subtract(1, uniform(dtype, shape, seed))), -2));
  return multiply(radius, cos(multiply(uniform(dtype, shape, seed), 2 * Math.PI)));
}

/** The sum of `weights[k] * cos(2πkn / period)`, which all the usual windows are. */
export function cosineWindow(size: number, period: number, weights: readonly number[]): Value {
  const term = (weight: number, k: number) =>
    multiply(cos(range('float32', size, 0, (2 * Math.PI * k) / period)), weight);
  return weights.map(term).reduce((sum, each) => add(sum, each));
}

/** Draws int32 classes of [rows, samples], by logits of [rows, classes]. */
export function multinomial(logits: Value, samples: number, seed: number): Value {
  const [rows, classes] = logits.shape;
  const chances = uniform('float32', [rows, samples], seed);
  const out = output('int32', [rows, samples]);
  builder.kernels.Multinomial(logits, chances, out, rows, classes, samples, false);
  return out;
}

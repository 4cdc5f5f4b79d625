/** Normalisation, spelt as the passes know it. */
import { builder, output } from './builder.js';
import { cast } from './cast.js';
import { alongAxis } from './copy.js';
import {
  add,
  divide,
  equal,
  exp,
  multiply,
  select,
  sqrt,
  square,
  subtract,
  unary,
} from './elementwise.js';
import { mean, reduce, sum } from './reduce.js';
import { list, requireBroadcast, requireShape } from './shapes.js';
import { reshape, type Value } from './value.js';

export function softmax(x: Value, axis: number): Value {
  return alongAxis(x, axis, (rows) => {
    const out = output(x.dtype, rows.shape);
    builder.kernels.Softmax(rows, out, rows.shape[0], rows.shape[1]);
    return [out];
  })[0];
}

export function logSoftmax(x: Value, axis: number): Value {
  const shifted = subtract(x, reduce('Max', x, [axis]));
  // Without the 1 of the greatest, which would swallow the digits of a likely class.
  const isGreatest = equal(shifted, 0);
  const ties = subtract(sum(cast(isGreatest, x.dtype), [axis]), 1);
  return subtract(
    shifted,
    unary('Log1p')(add(sum(select(isGreatest, 0, exp(shifted)), [axis]), ties)),
  );
}

export function withOffset(x: Value, offset?: Value): Value {
  if (!offset) return x;
  requireBroadcast('a term', offset.shape, x.shape);
  return add(x, offset);
}

export function affine(x: Value, gain: Value, offset?: Value): Value {
  requireBroadcast('the scale', gain.shape, x.shape);
  return withOffset(multiply(x, gain), offset);
}

export interface Standardized {
  value: Value;
  centre: Value;
  deviation: Value;
}

export function standardize(x: Value, axes: readonly number[], epsilon: number): Standardized {
  const centre = mean(x, axes);
  return { ...byRootMeanSquare(subtract(x, centre), axes, epsilon), centre };
}

export function byRootMeanSquare(
  x: Value,
  axes: readonly number[],
  epsilon: number,
): Omit<Standardized, 'centre'> {
  const deviation = sqrt(add(mean(square(x), axes), epsilon));
  return { value: divide(x, deviation), deviation };
}

/** A vector, shaped to go with one axis of `x`. */
export function perChannel(vector: Value, x: Value, axis: number): Value {
  requireShape('a parameter', vector.shape, [x.shape[axis]]);
  return reshape(
    vector,
    list(x.rank - axis, (i) => (i === 0 ? vector.size : 1)),
  );
}

/** Each parameter broadcasts to `x`. */
export function batchNorm(
  x: Value,
  [gain, offset, centre, variance]: Value[],
  epsilon: number,
): Value {
  const out = output(x.dtype, x.shape);
  builder.kernels.FusedBatchNorm(
    x,
    centre,
    variance,
    offset,
    gain,
    out,
    x.shape,
    centre.shape,
    variance.shape,
    offset.shape,
    gain.shape,
    epsilon,
  );
  return out;
}

/** Reductions and scans. A reduction keeps its axes, with a size of 1. */
import { builder, output } from './builder.js';
import { exact, toFloat } from './cast.js';
import { reverse, unstack } from './copy.js';
import { isFloat } from './dtypes.js';
import {
  absolute,
  add,
  divide,
  exp,
  isFinite,
  log,
  maximum,
  minimum,
  multiply,
  select,
  subtract,
} from './elementwise.js';
import { replaced, sameShape, sizeOf } from './shapes.js';
import { around, relabel, reshape, type Value } from './value.js';

export type Reduction = (x: Value, axes: readonly number[]) => Value;

const PAIRWISE = { Sum: add, Prod: multiply, Max: maximum, Min: minimum };

export function reduce(
  name: keyof typeof PAIRWISE | 'Mean',
  x: Value,
  axes: readonly number[],
): Value {
  const shape = x.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  if (sameShape(shape, x.shape)) return x;
  if (name === 'Mean' && !isFloat(x.dtype))
    return divide(sum(x, axes), x.size / sizeOf(shape) || 1);
  if (
    name !== 'Mean' &&
    x.known?.length &&
    !isFloat(x.dtype) &&
    x.dtype !== 'bool' &&
    sizeOf(shape) === 1
  ) {
    return reshape(
      unstack(reshape(x, [x.size]), 0).reduce((a, b) => PAIRWISE[name](a, b)),
      shape,
    );
  }
  const isExtreme = name === 'Max' || name === 'Min';
  if (
    isExtreme &&
    x.size === 0 &&
    sizeOf(shape) > 0 &&
    x.elements.dtype === 'int32' &&
    x.dtype !== 'int32'
  ) {
    throw new Error(`no ${x.dtype} values are there to take the extreme of`);
  }
  const out = output(x.dtype, shape);
  builder.kernels[name](x, out, x.shape, shape);
  return isExtreme ? out : exact(out, () => reduce(name, absolute(toFloat(x)), axes));
}

export const sum: Reduction = (x, axes) => reduce('Sum', x, axes);
export const mean: Reduction = (x, axes) => reduce('Mean', x, axes);

export const logSumExp: Reduction = (x, axes) => {
  const greatest = reduce('Max', x, axes);
  const shift = select(isFinite(greatest), greatest, 0);
  return add(log(sum(exp(subtract(x, shift)), axes)), shift);
};

/** The int64 index of the first extreme along an axis, or of the last. */
export function locate(name: 'ArgMax' | 'ArgMin', x: Value, axis: number, last = false): Value {
  if (last) return subtract(x.shape[axis] - 1, locate(name, reverse(x, axis), axis));
  const out = output('int32', replaced(x.shape, axis, 1));
  builder.kernels[name](x, out, ...around(x, axis));
  return relabel(out, 'int64');
}

export function cumulate(
  name: 'Cumsum' | 'Cumprod',
  x: Value,
  axis: number,
  exclusive = false,
  backwards = false,
): Value {
  const out = output(x.dtype, x.shape);
  builder.kernels[name](x, out, ...around(x, axis), exclusive, backwards);
  return exact(out, () => cumulate(name, absolute(toFloat(x)), axis, exclusive, backwards));
}

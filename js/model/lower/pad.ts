import { builder, outputLike } from './builder.js';
import { fill, slice } from './copy.js';
import { beyondInt32, isWide } from './dtypes.js';
import { clip, minimum, modulo, subtract } from './elementwise.js';
import { range } from './generate.js';
import { gather } from './indexing.js';
import { type Shape, show } from './shapes.js';
import { scalar, type Value } from './value.js';

/** A number pads with itself. `reflect` leaves the edge out of the mirror image, and `symmetric` repeats it. */
export type Padding = number | 'reflect' | 'symmetric' | 'edge' | 'wrap';

/** Which index of an axis each padded one takes its value from. */
function sourcesOf(positions: Value, size: number, padding: Padding): Value {
  if (padding === 'edge' || size === 1) return clip(positions, 0, size - 1);
  if (padding === 'wrap') return modulo(positions, size);
  const [period, far] =
    padding === 'reflect' ? [2 * size - 2, 2 * size - 2] : [2 * size, 2 * size - 1];
  const phase = modulo(positions, period);
  return minimum(phase, subtract(far, phase));
}

function grow(x: Value, before: Shape, after: Shape, padding: Padding): Value {
  const shape = x.shape.map((size, axis) => before[axis] + size + after[axis]);
  const reaches = (size: number, axis: number) =>
    Math.max(before[axis], after[axis], 0) < Math.max(size, 1);
  if (typeof padding === 'number') {
    if (isWide(x.dtype) && Math.abs(padding) >= 2 ** 31)
      throw beyondInt32(x.dtype, `the padding is ${padding}`);
    const out = outputLike(x, shape);
    builder.kernels.PadV2(x, out, x.shape, before, after, padding);
    return out;
  }
  if ((padding === 'reflect' || padding === 'symmetric') && x.shape.every(reaches)) {
    const out = outputLike(x, shape);
    builder.kernels.MirrorPad(x, out, x.shape, before, after, padding);
    return out;
  }
  return x.shape.reduce((value, size, axis) => {
    if (size === shape[axis]) return value;
    return gather(
      value,
      sourcesOf(range('int32', shape[axis], -before[axis]), size, padding),
      axis,
    );
  }, x);
}

/** A negative amount crops. */
export function pad(x: Value, before: Shape, after: Shape, padding: Padding = 0): Value {
  const begin = before.map((amount) => Math.max(-amount, 0));
  const kept = x.shape.map((size, axis) => size - begin[axis] + Math.min(after[axis], 0));
  if (kept.some((size) => size < 0)) {
    // The crop takes all of `x`, and goes on into the padding.
    const shape = x.shape.map((size, axis) => before[axis] + size + after[axis]);
    if (typeof padding === 'number' && shape.every((size) => size >= 0))
      return fill(scalar(x.dtype, padding), shape);
    throw new Error(`the pads ${show(before)} and ${show(after)} crop more than ${show(x.shape)}`);
  }
  const cropped = slice(x, begin, kept);
  const [front, back] = [before, after].map((amounts) => amounts.map((each) => Math.max(each, 0)));
  return front.concat(back).some((amount) => amount > 0)
    ? grow(cropped, front, back, padding)
    : cropped;
}

export function padAxis(
  x: Value,
  axis: number,
  before: number,
  after: number,
  padding?: Padding,
): Value {
  const along = (amount: number) => x.shape.map((_, each) => (each === axis ? amount : 0));
  return pad(x, along(before), along(after), padding);
}

/** Ops that move elements. They take any dtype as the heap holds it. */
import { builder, output, outputLike } from './builder.js';
import { widen } from './cast.js';
import { pick, spread, stridesOf } from './host.js';
import {
  axesOf,
  axesUpTo,
  axisOf,
  broadcast,
  list,
  padded,
  replaced,
  requireLength,
  sameShape,
  type Shape,
  show,
  sizeOf,
} from './shapes.js';
import { around, hostValue, MAX_KNOWN, reshape, type Value } from './value.js';

export function squeeze(x: Value, axes?: readonly number[]): Value {
  const dropped = axes && axesOf(axes, x.rank);
  if (dropped?.some((axis) => x.shape[axis] !== 1))
    throw new Error(`${show(x.shape)} has no size of 1 on the axes ${show(dropped)}`);
  return reshape(
    x,
    x.shape.filter((size, axis) => (dropped ? !dropped.includes(axis) : size !== 1)),
  );
}

export function unsqueeze(x: Value, axes: readonly number[]): Value {
  const rank = x.rank + axes.length;
  const added = axesOf(axes, rank);
  let next = 0;
  return reshape(
    x,
    list(rank, (axis) => (added.includes(axis) ? 1 : x.shape[next++])),
  );
}

/** Reshapes to sizes of which one may be -1. */
export function reshapeTo(x: Value, sizes: Shape): Value {
  const open = sizes.indexOf(-1);
  return reshape(x, open < 0 ? sizes : replaced(sizes, open, x.size / -sizeOf(sizes)));
}

export function transpose(x: Value, perm: readonly number[]): Value {
  requireLength('the permutation', perm, x.rank);
  const axes = axesOf(perm, x.rank);
  const shape = axes.map((axis) => x.shape[axis]);
  const moved = axes.filter((axis) => x.shape[axis] !== 1);
  if (moved.every((axis, i) => i === 0 || axis > moved[i - 1])) return reshape(x, shape);
  if (x.known) {
    const strides = stridesOf(x.shape);
    return hostValue(
      x.dtype,
      shape,
      pick(
        x.known,
        shape,
        axes.map((axis) => strides[axis]),
      ),
    );
  }
  const out = outputLike(x, shape);
  builder.kernels.Transpose(x, out, x.shape, axes);
  return out;
}

export function moveAxis(x: Value, from: number, to: number): Value {
  const perm = axesUpTo(x.rank);
  perm.splice(axisOf(to, x.rank), 0, ...perm.splice(axisOf(from, x.rank), 1));
  return transpose(x, perm);
}

/** Takes `shape` indices on each axis, `steps` apart from `begin`. */
export function slice(x: Value, begin: Shape, shape: Shape, steps = shape.map(() => 1)): Value {
  if (sameShape(shape, x.shape) && steps.every((step) => step === 1)) return x;
  const { known } = x;
  if (known) {
    const strides = stridesOf(x.shape);
    const offset = strides.reduce((sum, stride, axis) => sum + stride * begin[axis], 0);
    const jumps = strides.map((stride, axis) => stride * steps[axis]);
    return hostValue(x.dtype, shape, pick(known, shape, jumps, offset));
  }
  const out = outputLike(x, shape);
  builder.kernels.StridedSlice(x, out, x.shape, begin, shape, steps);
  return out;
}

export function sliceAxis(x: Value, axis: number, begin: number, size: number, step = 1): Value {
  const last = begin + (size - 1) * step;
  if (
    size !== 0 &&
    !(size > 0 && Math.min(begin, last) >= 0 && Math.max(begin, last) < x.shape[axis])
  ) {
    throw new Error(`${size} indices from ${begin} leave axis ${axis} of ${show(x.shape)}`);
  }
  const along = (number: number, others: number) =>
    x.shape.map((_, i) => (i === axis ? number : others));
  return slice(x, along(begin, 0), replaced(x.shape, axis, size), along(step, 1));
}

export const reverse = (x: Value, axis: number): Value =>
  sliceAxis(x, axis, x.shape[axis] - 1, x.shape[axis], -1);

export interface Span {
  axis: number;
  start: number;
  end: number;
  step: number;
}

/** Slices as Python does: a negative bound counts from the end, and any may lie beyond it. */
export function sliceSpans(x: Value, spans: readonly Span[]): Value {
  const begin = x.shape.map(() => 0);
  const steps = x.shape.map(() => 1);
  const shape = x.shape.slice();
  for (const { axis, start, end, step } of spans) {
    if (step === 0) throw new Error('a step is 0');
    const size = x.shape[axis];
    const place = (index: number, low: number) =>
      Math.min(Math.max(index < 0 ? index + size : index, low), step < 0 ? size - 1 : size);
    begin[axis] = place(start, 0);
    shape[axis] = Math.max(Math.ceil((place(end, step < 0 ? -1 : 0) - begin[axis]) / step), 0);
    if (shape[axis] > 1) steps[axis] = step;
  }
  return slice(x, begin, shape, steps);
}

/** A piece with no length may differ in its other sizes, as an empty cache often does. */
export function concat(given: readonly Value[], givenAxis: number): Value {
  const first = given.find(({ size }) => size > 0) ?? given[0];
  const axis = axisOf(givenAxis, first.rank);
  const pieces = given.filter(
    ({ rank, shape }) => first.size === 0 || rank !== first.rank || shape[axis] > 0,
  );
  let length = 0;
  for (const { shape } of pieces) {
    if (
      shape.length !== first.rank ||
      shape.some((size, i) => i !== axis && size !== first.shape[i])
    ) {
      throw new Error(`${show(first.shape)} and ${show(shape)} cannot be joined on axis ${axis}`);
    }
    length += shape[axis];
  }
  if (length === first.shape[axis]) return first;
  const shape = replaced(first.shape, axis, length);
  const rows = sizeOf(shape, 0, axis);
  if (rows <= MAX_KNOWN && pieces.every(({ known }) => known)) {
    const numbers: number[] = [];
    for (let row = 0; row < rows; row++) {
      for (const { known, size } of pieces) {
        for (let i = 0, width = size / rows; i < width; i++) numbers.push(known![row * width + i]);
      }
    }
    return hostValue(first.dtype, shape, numbers);
  }
  const areAlike = pieces.every(({ elements }) => elements.dtype === first.elements.dtype);
  const alike = areAlike ? pieces : pieces.map(widen);
  const out = outputLike(alike[0], shape);
  builder.kernels.Concat(alike, out, rows);
  return out;
}

export const stack = (pieces: readonly Value[], axis: number): Value =>
  concat(
    pieces.map((piece) => unsqueeze(piece, [axis])),
    axis,
  );

export function split(x: Value, axis: number, sizes: readonly number[]): Value[] {
  if (sizes.reduce((sum, size) => sum + size, 0) !== x.shape[axis]) {
    throw new Error(`axis ${axis} of ${show(x.shape)} cannot be split into ${show(sizes)}`);
  }
  let end = 0;
  if (x.known || sizes.length < 2) {
    return sizes.map((size) => sliceAxis(x, axis, (end += size) - size, size));
  }
  const pieces = sizes.map((size) => outputLike(x, replaced(x.shape, axis, size)));
  builder.kernels.SplitV(x, pieces, sizeOf(x.shape, 0, axis));
  return pieces;
}

const MAX_PIECES = 100_000;

/** Into pieces of `size`, of which the last may be smaller. */
export function splitBy(x: Value, axis: number, size: number): Value[] {
  const count = Math.ceil(x.shape[axis] / size);
  if (!(count >= 0 && count <= MAX_PIECES))
    throw new Error(`a tensor is split into at most ${MAX_PIECES} pieces`);
  return split(
    x,
    axis,
    list(count, (i) => Math.min(size, x.shape[axis] - i * size)),
  );
}

export const splitEvenly = (x: Value, axis: number, count: number): Value[] =>
  split(
    x,
    axis,
    list(Math.min(count, MAX_PIECES), () => x.shape[axis] / count),
  );

export const unstack = (x: Value, axis: number): Value[] =>
  splitBy(x, axis, 1).map((piece) => squeeze(piece, [axis]));

export function tile(x: Value, repeats: Shape): Value {
  requireLength('repeats', repeats, x.rank);
  if (repeats.every((count) => count === 1)) return x;
  const out = outputLike(
    x,
    x.shape.map((size, axis) => size * repeats[axis]),
  );
  builder.kernels.Tile(x, out, x.shape, repeats);
  return out;
}

export function expand(x: Value, target: Shape): Value {
  const shape = broadcast(x.shape, target);
  const numbers = shape.every((size) => size >= 0) && spread(x, shape);
  if (numbers) return hostValue(x.dtype, shape, numbers);
  const own = padded(x.shape, shape.length);
  return tile(
    reshape(x, own),
    shape.map((size, axis) => (own[axis] === 1 ? size : 1)),
  );
}

/** Rearranges blocks: sees `x` as `shape`, permutes that, and sees the result as `result`. */
export const shuffle = (x: Value, shape: Shape, perm: readonly number[], result: Shape): Value =>
  reshape(transpose(reshape(x, shape), perm), result);

/** Applies a function of the rows of a matrix along any axis. It may change their length. */
export function alongAxis(x: Value, axis: number, apply: (rows: Value) => Value[]): Value[] {
  const [outer, length, inner] = around(x, axis);
  const rows = shuffle(x, [outer, length, inner], [0, 2, 1], [outer * inner, length]);
  return apply(rows).map((result) => {
    const [, width] = result.shape;
    return shuffle(result, [outer, inner, width], [0, 2, 1], replaced(x.shape, axis, width));
  });
}

export function fill(like: Value, shape: Shape): Value {
  const only = like.known?.[0];
  const isPlain = only !== undefined && Math.abs(only) < 2 ** 31 && like.dtype !== 'float64';
  if (!isPlain || sizeOf(shape) <= MAX_KNOWN) return expand(reshape(like, []), shape);
  const out = output(like.dtype, shape);
  builder.kernels.Fill(out, only);
  return out;
}

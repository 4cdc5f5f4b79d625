/** The host's share of the work: values of a few numbers, from which shapes are made. */
import { broadcast, padded, type Shape, sizeOf } from './shapes.js';
import { MAX_KNOWN, type Value } from './value.js';

export function stridesOf(shape: Shape): number[] {
  const strides = shape.slice();
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
    strides[axis] = stride;
  }
  return strides;
}

/** The numbers that a walk over `shape` meets, from `offset` on. */
export function pick(
  numbers: readonly number[],
  shape: Shape,
  strides: Shape,
  offset = 0,
): number[] {
  const picked: number[] = [];
  for (let i = 0, size = sizeOf(shape); i < size; i++) {
    let at = offset;
    for (let axis = shape.length - 1, rest = i; rest > 0; axis--) {
      at += (rest % shape[axis]) * strides[axis];
      rest = Math.floor(rest / shape[axis]);
    }
    picked.push(numbers[at]);
  }
  return picked;
}

/** The numbers of `x` as they are broadcast to `shape`, if both are small. */
export function spread(x: Value, shape: Shape): readonly number[] | undefined {
  const { known } = x;
  const size = sizeOf(shape);
  if (!known || size > MAX_KNOWN) return undefined;
  if (size === known.length) return known;
  const own = padded(x.shape, shape.length);
  return pick(
    known,
    shape,
    stridesOf(own).map((stride, axis) => (own[axis] === 1 ? 0 : stride)),
  );
}

export const commonShape = (values: readonly Value[]): Shape =>
  values.map(({ shape }) => shape).reduce(broadcast);

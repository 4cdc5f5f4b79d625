/** Arithmetic on shapes and axes, and the checks that go with it. */

export type Shape = readonly number[];

export function sizeOf(shape: Shape, begin = 0, end = shape.length): number {
  let size = 1;
  for (let i = begin; i < end; i++) size *= shape[i];
  return size;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

export const show = (list: readonly unknown[]): string => `[${list.join(', ')}]`;

export function list<T>(length: number, at: (index: number) => T): T[] {
  const items: T[] = [];
  for (let i = 0; i < length; i++) items.push(at(i));
  return items;
}

export const axesUpTo = (end: number, begin = 0): number[] => list(end - begin, (i) => begin + i);

export function replaced(shape: Shape, axis: number, size: number): number[] {
  const copy = shape.slice();
  copy[axis] = size;
  return copy;
}

/** With axes of 1 in front, up to `rank`. */
export const padded = (shape: Shape, rank: number): Shape =>
  shape.length >= rank ? shape : list(rank - shape.length, () => 1).concat(shape);

/** A negative axis counts from the end. */
export function axisOf(axis: number, rank: number): number {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw new Error(`the axis is ${axis}, but the rank is ${rank}`);
}

export function axesOf(axes: readonly number[], rank: number): number[] {
  const found = axes.map((axis) => axisOf(axis, rank));
  if (found.every((axis, i) => found.indexOf(axis) === i)) return found;
  throw new Error(`the axes ${show(axes)} name one twice`);
}

export function broadcast(a: Shape, b: Shape): Shape {
  if (a.length < b.length) return broadcast(b, a);
  let shape = a;
  for (let i = 0, axis = a.length - b.length; i < b.length; i++, axis++) {
    if (b[i] === a[axis] || b[i] === 1) continue;
    if (a[axis] !== 1) throw new Error(`the shapes ${show(a)} and ${show(b)} do not broadcast`);
    shape = replaced(shape, axis, b[i]);
  }
  return shape;
}

/** In `expected`, undefined stands for any size. */
export function requireShape(name: string, shape: Shape, expected: (number | undefined)[]): void {
  const fits = (size: number | undefined, axis: number) => (size ?? shape[axis]) === shape[axis];
  if (shape.length === expected.length && expected.every(fits)) return;
  const sizes = expected.map((size) => size ?? '?');
  throw new Error(`${name} has the shape ${show(shape)}, but must have ${show(sizes)}`);
}

/** For a bias, a gain or a mask, which may not make its target any larger. */
export function requireBroadcast(name: string, shape: Shape, target: Shape): void {
  const fits = (size: number, axis: number) => size === 1 || size === target[axis];
  if (shape.length <= target.length && padded(shape, target.length).every(fits)) return;
  throw new Error(
    `${name} has the shape ${show(shape)}, which does not broadcast to ${show(target)}`,
  );
}

export function requireRank(name: string, shape: Shape, least: number, most = Infinity): void {
  if (shape.length >= least && shape.length <= most) return;
  const ranks =
    least === most ? least : most < Infinity ? `${least} to ${most}` : `${least} or more`;
  throw new Error(`${name} has the shape ${show(shape)}, but must have ${ranks} axes`);
}

export function requireLength(name: string, values: readonly number[], length: number): void {
  if (values.length === length) return;
  throw new Error(`${name} is ${show(values)}, but must have ${length} entries`);
}

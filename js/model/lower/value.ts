/** What a lowering works with: a tensor whose shape is known, and whose values seldom are. */
import type { NumericDType } from '../../module/heap.js';
import { type DType, workingDType } from './dtypes.js';
import { type Shape, show, sizeOf } from './shapes.js';

/** Shapes, axes and scales are worked out on the host. Nothing larger than this is. */
export const MAX_KNOWN = 64;

const MAX_RANK = 16;
const MAX_SIZE = 2 ** 31 - 1;

export type Place =
  /** Only its numbers exist. It goes to the heap if a kernel takes it. */
  | 'host'
  /** In the heap for as long as the model is. */
  | 'constant'
  /** A call that has been made will write it. */
  | 'pending'
  /** A feed, or the result of an earlier stage of the run. */
  | 'register';

/** Values that differ only in shape share these. */
export class Elements {
  /** Of its tensor, or 0 where it has none just now. */
  id = 0;
  register = -1;
  /** How many slots of a graph have it. */
  slots = 0;

  constructor(
    public place: Place,
    readonly dtype: NumericDType,
    readonly count: number,
    /** An integer beyond 2^53 has been rounded, and is good only as a bound. */
    public known: readonly number[] | undefined,
  ) {}
}

export class Value {
  constructor(
    readonly dtype: DType,
    readonly shape: Shape,
    readonly elements: Elements,
    /** Set if it is no tensor, but a sequence of them. */
    readonly items?: readonly Value[],
  ) {}

  get rank(): number {
    return this.shape.length;
  }

  get size(): number {
    return this.elements.count;
  }

  /** Its numbers, if they are few and need no run. */
  get known(): readonly number[] | undefined {
    return this.elements.count <= MAX_KNOWN ? this.elements.known : undefined;
  }
}

export function checkedSize(shape: Shape): number {
  let size = 1;
  for (const length of shape)
    size *= length >= 0 && length <= MAX_SIZE && length % 1 === 0 ? length : NaN;
  if (size <= MAX_SIZE && shape.length <= MAX_RANK) return size;
  throw new Error(
    `no tensor can have the shape ${show(shape.slice(0, 2 * MAX_RANK))}: ` +
      `it has at most ${MAX_RANK} axes and ${MAX_SIZE} elements`,
  );
}

export const hostValue = (dtype: DType, shape: Shape, numbers: readonly number[]): Value =>
  new Value(dtype, shape, new Elements('host', workingDType(dtype), numbers.length, numbers));

export const scalar = (dtype: DType, number: number): Value =>
  hostValue(dtype, [], [dtype === 'float32' || dtype === 'float16' ? Math.fround(number) : number]);

export const integers = (numbers: readonly number[]): Value =>
  hostValue('int64', [numbers.length], numbers);

export const sequence = (dtype: DType, items: readonly Value[]): Value =>
  new Value(dtype, [0], new Elements('host', workingDType(dtype), 0, []), items);

export function reshape(x: Value, shape: Shape): Value {
  if (checkedSize(shape) === x.size) return new Value(x.dtype, shape, x.elements);
  throw new Error(`${show(x.shape)} cannot be reshaped to ${show(shape)}`);
}

/** The same elements, as a dtype that the heap holds in the same way. */
export const relabel = (x: Value, dtype: DType): Value => new Value(dtype, x.shape, x.elements);

/** The sizes before an axis, of it, and after it. */
export const around = ({ shape }: Value, axis: number): [number, number, number] => [
  sizeOf(shape, 0, axis),
  shape[axis],
  sizeOf(shape, axis + 1),
];

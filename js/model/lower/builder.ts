/**
 * Where a lowering's calls go. Lowering is synchronous, so one builder is current at a time, and a
 * formula need not pass it around: `multiply(x, sigmoid(x))`.
 */
import type { Kernels } from '../../module/generated/kernels.js';
import type { Heap, NumericDType } from '../../module/heap.js';
import { type DType, workingDType } from './dtypes.js';
import { type Shape, show } from './shapes.js';
import { checkedSize, type Elements, Value } from './value.js';

/** What a run learns by looking at tensors, and the tensors that it made in doing so. */
export interface Finding {
  numbers: readonly number[];
  tensors?: readonly number[];
  /** For the lowering alone. It follows from `numbers`. */
  details?: unknown;
}

/** Each run calls it again, with the ids of its own tensors. Its calls are eager. */
export type Probe = (module: { heap: Heap; kernels: Kernels<number> }, ids: number[]) => Finding;

export interface Builder {
  readonly kernels: Kernels<Value>;
  /** The id to give a kernel. */
  idOf(value: Value): number;
  create(dtype: NumericDType, count: number): Elements;
  /** Has `values` computed, and looks at them. Only values in slots or in `holding` outlive this. */
  probe(values: readonly Value[], probe: Probe): Finding & { made: Elements[] };
  /** Lists of values that are still wanted. */
  readonly holding: (readonly (Value | undefined)[])[];
  /** Hears that a node is about to be lowered. */
  beginNode(): void;
  /** Hears that a loop goes round. */
  beginIteration(): void;
  /** The number of this run, as a tensor, and of this draw of random numbers within it. */
  nextDraw(): { run: Value; stream: number };
}

/** The function from a node's inputs to its outputs. An input that is absent is undefined. */
export type Lowering = (inputs: Value[]) => Value | Value[];

export let builder: Builder;

export function withBuilder<Result>(next: Builder, work: () => Result): Result {
  const outer = builder;
  builder = next;
  try {
    return work();
  } finally {
    builder = outer;
  }
}

/** A value for the next call to write. */
export function output(dtype: DType, shape: Shape, stored = workingDType(dtype)): Value {
  if (dtype === 'float64') throw new Error('float64 is computed only for shapes');
  return new Value(dtype, shape, builder.create(stored, checkedSize(shape)));
}

/** One for a kernel that only moves the elements of `x`. */
export const outputLike = (x: Value, shape = x.shape): Value =>
  output(x.dtype, shape, x.elements.dtype);

/** Keeps `values` through whatever `work` reads. */
export function holding<Result>(
  values: readonly (Value | undefined)[],
  work: () => Result,
): Result {
  builder.holding.push(values);
  const result = work();
  builder.holding.pop();
  return result;
}

/** No shape, and no list of axes or sizes, is this long. */
const MAX_READ = 1 << 16;

const readNumbers: Probe = ({ heap }, [id]) => ({
  numbers: Array.from(heap.viewOf(id) as ArrayLike<number>),
});

/** The numbers of a value that a shape depends on. If they depend on a feed, the run is cut here. */
export function read(x: Value): readonly number[] {
  if (x.size > MAX_READ)
    throw new Error(`a tensor of ${show(x.shape)} is too large for a parameter`);
  const numbers = x.elements.known ?? builder.probe([x], readNumbers).numbers;
  // A constant outlives this lowering, and the next must cut the run in the same places.
  if (x.elements.place !== 'constant') x.elements.known = numbers;
  return numbers;
}

export function readScalar(x: Value): number {
  if (x.size === 1) return read(x)[0];
  throw new Error(`a tensor of ${show(x.shape)} stands where one number must`);
}

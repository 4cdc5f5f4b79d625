/** A row of the table of ops, and the view that it has of a node when the model loads. */
import type { Graph, Stored } from '../../graph/graph.js';
import type { Lowering } from '../../lower/builder.js';
import type { DType } from '../../lower/dtypes.js';

export interface Branch {
  graph: Graph;
  outputTypes: (DType | undefined)[];
  /** As the file declares them, with 0 for an open size. */
  outputShapes: number[][];
}

/** An attribute with no default must be there. One that an op does not ask for is refused. */
export interface NodeView {
  readonly opset: number;
  /** Undefined for an input that is absent. */
  readonly inputTypes: readonly (DType | undefined)[];
  readonly outputCount: number;
  wants(output: number): boolean;
  has(name: string): boolean;
  int(name: string, byDefault?: number): number;
  /** One that is at least 1. */
  count(name: string, byDefault?: number): number;
  flag(name: string, byDefault?: boolean): boolean;
  float(name: string, byDefault?: number): number;
  string(name: string, byDefault?: string): string;
  /** The first is the default. */
  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice;
  dtype(name: string, byDefault?: DType): DType;
  ints(name: string): number[] | undefined;
  floats(name: string): number[] | undefined;
  strings(name: string): string[] | undefined;
  tensor(name: string): Stored | undefined;
  graph(name: string, inputTypes: readonly (DType | undefined)[]): Branch;
  /** For attributes that change no result. */
  ignore(...names: string[]): void;
  /** Refuses any value of an attribute but its default. */
  only(name: string, value: number): void;
  /** Refuses the model. */
  lack(what: string): void;
  /** Sets the dtypes of the outputs that the signature gives as `set`. */
  gives(...dtypes: (DType | undefined)[]): void;
  /** Says that its results differ from run to run. */
  varies(): void;
}

export interface Op {
  /**
   * Such as `T:float, T, index? -> T, int64`. An operand is a dtype, a kind of them, or a letter that
   * stands for one throughout. `?` marks one that may be absent, and `*` any number.
   */
  signature: string;
  read(node: NodeView): Lowering;
  /** The inputs that it takes as the heap holds them. */
  narrow?: readonly number[] | 'all';
  /** For weights that it takes in another order: how to get there. Constants do so once. */
  arrange?: Record<number, Lowering>;
  /** Whether it goes by the shape of its input alone. */
  isOfShape?: boolean;
}

export type Ops = Record<string, Op>;

export const op = (signature: string, read: Op['read'], traits?: Partial<Op>): Op => ({
  signature,
  read,
  ...traits,
});

/** One that has no attributes. */
export const plain = (signature: string, lower: Lowering, traits?: Partial<Op>): Op =>
  op(signature, () => lower, traits);

/** For an op that only moves the elements of its first input. */
export const MOVES = { narrow: [0] };

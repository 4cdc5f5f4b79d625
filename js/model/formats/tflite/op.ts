/** A row of the table of ops, and the view that it has of a node when the model loads. */
import type { Graph } from '../../graph/graph.js';
import type { Lowering } from '../../lower/builder.js';
import type { DType } from '../../lower/dtypes.js';
import type { Unary } from '../../lower/elementwise.js';
import type { Options, OptionsName } from './options.js';
import type { Quantized } from './quantized.js';
import type { Tensor } from './schema.js';

/** Complex numbers can only be moved and taken apart. A resource names a variable. */
export type Type = DType | 'complex64' | 'resource';

/** A tensor as it travels from node to node. A quantised one does so as float32. */
export interface Operand {
  slot: number;
  /** Undefined if we lack it. */
  type: Type | undefined;
  /** Set if its values keep to the range of such codes. */
  quantized?: Quantized;
  /** The codes themselves, where they are at hand. */
  codes?: Operand;
  isConstant?: boolean;
  /** The variable that it names, or whose value it is. */
  variable?: string;
}

export interface Branch {
  graph: Graph;
  outputs: Operand[];
}

export interface NodeView {
  /** What its lowering will get. An op may put others in their place. */
  inputs: (Operand | undefined)[];
  /** As the file has them. */
  readonly inputTensors: readonly (Tensor | undefined)[];
  readonly outputTensors: readonly Tensor[];
  /** What the outputs that the signature gives as `set` must be. */
  readonly outputTypes: readonly (Type | undefined)[];
  options<Name extends OptionsName>(name: Name): Options<Name>;
  customOptions(): Uint8Array;
  /** The fused activation of its output. */
  activation(name: string): Unary;
  /** A node of its own, so that one of constants is computed once. `what` tells it from any other. */
  derive(what: string, inputs: (Operand | undefined)[], lower: Lowering): Operand;
  /** The codes of a quantised input. */
  codesOf(input: number): Operand;
  /** Gives it the values of its inputs' codes, which between quantised ops are left unrounded. */
  roundInputs(): void;
  /** Says that it gives the codes of a quantised output, and not its values. */
  givesCodes(): void;
  /** Says that its lowering gives the next value of each of these variables, after its outputs. */
  updates(variables: (Operand | undefined)[]): void;
  /** A subgraph that reads `inputs` where they are. */
  branch(subgraph: number, inputs: (Operand | undefined)[]): Branch;
  /** One that is given other values at each call. */
  body(subgraph: number): Branch;
  /** One whose nodes stand in the place of this. Returns its outputs. */
  inline(subgraph: number): Operand[];
  /** One that gives the variables their first values. */
  setUp(subgraph: number): void;
  readVariable(name: string): Operand;
  assignVariable(name: string, value: Operand): void;
  /** Refuses the model. */
  lack(what: string): void;
  /** Says that it must run at every run. */
  varies(): void;
}

export interface Op {
  /** As for an ONNX op. */
  signature: string;
  /** An op that computes nothing returns its outputs. */
  read(node: NodeView): Lowering | Operand[];
  /** The inputs that it takes as the heap holds them. */
  narrow?: readonly number[] | 'all';
  /** Whether its results lie within the range of its inputs and 0. */
  keepsRange?: boolean;
  /** Whether LiteRT lets it take floats with quantised weights. */
  hasWeights?: boolean;
}

export type Ops = Record<string, Op>;

export const op = (signature: string, read: Op['read'], traits?: Partial<Op>): Op => ({
  signature,
  read,
  ...traits,
});

/** One that has no options. */
export const plain = (signature: string, lower: Lowering, traits?: Partial<Op>): Op =>
  op(signature, () => lower, traits);

/** The dtype of an output that may be either of those that indices have. */
export function indexType(node: NodeView, output = 0): DType {
  const type = node.outputTypes[output];
  if (type && type !== 'int32' && type !== 'int64')
    node.lack(`with ${type} as its output ${output}`);
  return type as DType;
}

export const KEEPS_RANGE = { keepsRange: true };

/** For an op that only moves the elements of its first input. */
export const MOVES = { narrow: [0], keepsRange: true };

/** For one whose second input may be the codes of its weights. */
export const WEIGHTED = { narrow: [1], hasWeights: true };

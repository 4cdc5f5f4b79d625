/** What a reader makes of a file. Each value has a slot, by which nodes refer to it. */
import type { Lowering } from '../lower/builder.js';
import type { DType } from '../lower/dtypes.js';
import type { Shape } from '../lower/shapes.js';
import type { Port } from '../types.js';

/** The slot of an input or output that a node does without. */
export const ABSENT = 0;

export interface Node {
  /** Its op and name, for messages. Empty if it only stands for other nodes. */
  label: string;
  /** Nodes with the same key compute the same of their inputs. One with none runs at every run. */
  key: string | undefined;
  inputs: number[];
  outputs: number[];
  lower: Lowering;
  /** The inputs that it takes as the heap holds them. Any other is widened first. */
  narrow: readonly number[] | 'all';
  /** Its branches or its body, which may read any slot that it could. */
  graphs: Graph[];
  /** The slots that nothing reads after it. */
  releases: number[];
}

export interface Graph {
  inputs: number[];
  outputs: number[];
  /** Each comes after those that it reads. */
  nodes: Node[];
}

/** A constant, as the file has it. */
export interface Stored {
  dtype: DType;
  shape: Shape;
  /** Little-endian, with no regard for alignment. */
  bytes: Uint8Array;
}

export interface Network {
  /** Its outputs beyond `outputs` are the next run's inputs beyond `inputs`. A first run has none. */
  graph: Graph;
  slotCount: number;
  constants: Map<number, Stored & { name: string }>;
  inputs: Port[];
  outputs: Port[];
}

/** Visits the slots that a node reads, with those that its graphs do. */
export function forEachRead(node: Node, visit: (slot: number) => void): void {
  node.inputs.forEach(visit);
  for (const graph of node.graphs) {
    for (const inner of graph.nodes) forEachRead(inner, visit);
    graph.outputs.forEach(visit);
  }
}

/** A plan has failed, which the node that happened to end its stage may have no part in. */
export class PlanFailure extends Error {}

export function blame(node: Node, cause: unknown): Error {
  return node.label && !(cause instanceof PlanFailure)
    ? new Error(`${node.label}: ${(cause as Error).message}`, { cause })
    : (cause as Error);
}

/** As much of tfjs-converter's insides as we use. Versions 3.21 to 4.22 all have these. */
import type { Tensor } from '@tensorflow/tfjs-core';
import { allOf, type Assumption, sameArray, sameFields } from '../assumptions.js';

export type Feeds = Record<string, Tensor>;

export interface Node {
  name: string;
  op: string;
  category: string;
  /** A node's name, with the index of one of its outputs after a colon unless that is the first. */
  inputNames: string[];
  inputs: Node[];
  children: Node[];
  inputParams: Record<string, { type: string; inputIndexStart?: number }>;
  attrParams: Record<string, { value: unknown } | undefined>;
}

export interface Graph {
  nodes: Record<string, Node>;
  inputs: Node[];
  outputs: Node[];
  weights: Node[];
  initNodes?: Node[];
  functions?: Record<string, Graph>;
}

export interface Executor {
  constructor: new (graph: Graph) => Executor;
  graph: Graph;
  weightMap: Record<string, Tensor[]>;
  resourceManager: unknown;
  _resourceManager?: { getHashTableById(id: number): unknown };
  mapInputs(inputs: Feeds): Feeds;
  mapOutputs(outputs: string[]): string[];
  checkInputs(inputs: Feeds): void;
  checkInputShapeAndType(inputs: Feeds): void;
  checkOutputs(outputs: string[]): void;
  execute(inputs: Feeds, outputs: string[]): Tensor[];
  executeAsync(inputs: Feeds, outputs: string[]): Promise<Tensor[]>;
  /** With `unchecked`, it does not warn of a graph that `execute` could run. */
  _executeAsync(inputs: Feeds, outputs: string[], unchecked: true): Promise<Tensor[]>;
  dispose(): void;
}

/** That no weight is replaced: in its list, with its list, or with the whole map. */
export function sameWeights(executor: Executor): Assumption {
  const { weightMap } = executor;
  return allOf([
    sameFields(executor, ['weightMap']),
    sameFields(weightMap, Object.keys(weightMap)),
    ...Object.values(weightMap).map(sameArray),
  ]);
}

export const nodeNameOf = (name: string): string => name.split(':')[0];

/** One spelling for each output of a node. */
export function tensorNameOf(name: string): string {
  const [node, ...rest] = name.split(':');
  return `${node}:${rest.pop() ?? 0}`;
}

import { engine, type Tensor, type TensorInfo, type Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { mapTensors, Signature } from './trees.js';

/** What a replay returns when its plan has gone. */
export const GONE = Symbol('gone');

/** The variables of a recording, by what the function does with them. */
export interface Variables {
  /** Read, and assigned too: inputs of the plan, after the arguments. */
  updated: Variable[];
  /** Only read: the plan's weights. */
  steady: Variable[];
  /** Outputs of the plan, after the results. */
  assigned: Variable[];
}

const sameItems = <T>(a: T[], b: T[]): boolean =>
  a.length === b.length && a.every((item, i) => item === b[i]);

/** A plan in the module, and how its tensors relate to a function's arguments, results and variables. */
export class Plan {
  /** A copy of the recorded result. Its tensors only lend their shapes and dtypes. */
  private readonly template: unknown;
  private readonly results: Signature;
  private readonly outputs: Tensor[];

  constructor(
    private readonly backend: BackendWasm,
    private readonly id: number,
    private readonly variables: Variables,
    result: unknown,
  ) {
    this.template = mapTensors(result, (tensor) => tensor);
    this.results = new Signature(result);
    this.outputs = [...this.results.tensors, ...variables.assigned];
  }

  matches(other: Plan): boolean {
    const kinds = ['updated', 'steady', 'assigned'] as const;
    return (
      this.results.key === other.results.key &&
      kinds.every((kind) => sameItems(this.variables[kind], other.variables[kind])) &&
      this.backend.plans.match(this.id, other.id)
    );
  }

  /** Makes room for another recording. */
  trimWeights(): void {
    this.backend.plans.trimWeights(this.id);
  }

  /** `tensors` are those of the arguments' signature. */
  replay(tensors: Tensor[]): unknown {
    const { backend } = this;
    const { updated, steady, assigned } = this.variables;
    if (updated.some(isDisposed) || steady.some(isDisposed) || assigned.some(isDisposed)) {
      return GONE;
    }
    const idOf = (tensor: TensorInfo): number => backend.idOf(tensor);
    const inputs = [...tensors, ...updated].map(idOf);
    const weights = steady.map(idOf);
    const made: TensorInfo[] = [];
    try {
      for (const { shape, dtype } of this.outputs) made.push(backend.makeOutput([...shape], dtype));
      if (!backend.plans.run(this.id, { inputs, weights, outputs: made.map(idOf) })) return GONE;
      // The results take over their references, and each variable adds one of its own.
      const results = made
        .splice(0, this.results.tensors.length)
        .map((info) => engine().makeTensorFromTensorInfo(info, backend));
      assigned.forEach((variable, i) => variable.assign(made[i] as Tensor));
      return mapTensors(this.template, (tensor) => results[this.results.tensors.indexOf(tensor)]);
    } finally {
      for (const { dataId } of made) backend.disposeData(dataId);
    }
  }

  /** Undefined if it has gone. */
  size(): { steps: number; bytes: number } | undefined {
    return this.backend.isRunning ? this.backend.plans.size(this.id) : undefined;
  }

  describe(): string {
    return (this.backend.isRunning && this.backend.plans.describe(this.id)) || '';
  }

  dispose(): void {
    if (this.backend.isRunning) this.backend.plans.dispose(this.id);
  }
}

const isDisposed = (variable: Variable): boolean => variable.isDisposed;

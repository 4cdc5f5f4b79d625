import { engine, type Tensor, type TensorInfo, type Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import type { Assumption } from './assumptions.js';
import { sameItems } from './collections.js';
import { mapTensors, Signature } from './trees.js';
import { newDraw } from './watch/draws.js';
import type { OptimizerUse } from './watch/optimizer-use.js';

/** What a replay returns when its plan has gone. */
export const GONE = Symbol('gone');
/** What it returns when it does not fit the heap. Nothing has changed then. */
export const NO_ROOM = Symbol('no room');

/** The variables of a recording, by what the function does with them. */
export interface Variables {
  /** Read, and assigned too: inputs of the plan, after all others. */
  updated: Variable[];
  /** Only read: the plan's weights. */
  steady: Variable[];
  /** Outputs of the plan, after the results. */
  assigned: Variable[];
}

/** What a function depends on and changes, beside its arguments and results. */
export interface State {
  variables: Variables;
  optimizers: OptimizerUse[];
  /** Whether it draws random numbers, by an input that follows the learning rates. */
  draws: boolean;
  /** Whether the user's functions within it would do the same. Asking calls them. */
  actsAlike: Assumption;
  /** Whether the rest is as the recording left it. */
  isCurrent: Assumption;
}

/** A plan in the module, and how its tensors relate to a function's arguments, results and state. */
export class Plan {
  /** A copy of the recorded result. Its tensors only lend their shapes and dtypes. */
  private readonly template: unknown;
  private readonly results: Signature;
  private readonly outputs: Tensor[];
  private readonly evictionsBefore: number;

  constructor(
    private readonly backend: BackendWasm,
    private readonly id: number,
    private readonly state: State,
    result: unknown,
  ) {
    this.template = mapTensors(result, (tensor) => tensor);
    this.results = new Signature(result);
    this.outputs = [...this.results.tensors, ...state.variables.assigned];
    this.evictionsBefore = backend.plans.evictions();
  }

  /** Whether it has gone, and may well have done so to make room. */
  wasEvicted(): boolean {
    return this.backend.plans.evictions() !== this.evictionsBefore && !this.size();
  }

  /** Whether its constants, variables and settings are still those of the recording. */
  isCurrent(): boolean {
    return this.state.isCurrent();
  }

  /** To be asked only in the place of a call, once nothing else bars its replay. */
  actsAlike(): boolean {
    return this.state.actsAlike();
  }

  matches(other: Plan): boolean {
    const { variables, optimizers } = this.state;
    const kinds = ['updated', 'steady', 'assigned'] as const;
    return (
      this.results.key === other.results.key &&
      kinds.every((kind) => sameItems(variables[kind], other.state.variables[kind])) &&
      optimizers.every((use, i) => use.matches(other.state.optimizers[i])) &&
      this.backend.plans.match(this.id, other.id)
    );
  }

  /** Makes room for another recording. */
  trimWeights(): void {
    this.backend.plans.trimWeights(this.id);
  }

  /** `tensors` are those of the arguments' signature. The plan must be current. */
  replay(tensors: Tensor[]): unknown {
    const { backend } = this;
    const { variables, optimizers, draws } = this.state;
    const idOf = (tensor: TensorInfo): number => backend.idOf(tensor);
    const scalars: TensorInfo[] = [];
    const made: TensorInfo[] = [];
    try {
      for (const use of optimizers) if (use.standIn) scalars.push(use.currentRate());
      if (draws) scalars.push(newDraw(backend));
      const inputs = [...tensors, ...scalars, ...variables.updated].map(idOf);
      const weights = variables.steady.map(idOf);
      if (!this.makeOutputs(made)) return NO_ROOM;
      const outcome = backend.plans.run(this.id, { inputs, weights, outputs: made.map(idOf) });
      if (outcome !== 'done') return outcome === 'gone' ? GONE : NO_ROOM;
      // The results take over their references, and each variable adds one of its own.
      const results = made
        .splice(0, this.results.tensors.length)
        .map((info) => engine().makeTensorFromTensorInfo(info, backend));
      variables.assigned.forEach((variable, i) => variable.assign(made[i] as Tensor));
      for (const use of optimizers) use.countReplay();
      return mapTensors(this.template, (tensor) => results[this.results.tensors.indexOf(tensor)]);
    } finally {
      for (const { dataId } of scalars) backend.disposeData(dataId);
      for (const { dataId } of made) backend.disposeData(dataId);
    }
  }

  /** Eager calls, which replace one variable at a time, may fit where all of these do not. */
  private makeOutputs(made: TensorInfo[]): boolean {
    try {
      for (const { shape, dtype } of this.outputs)
        made.push(this.backend.makeOutput([...shape], dtype));
      return true;
    } catch {
      return false;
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

import type { RawModule } from './emscripten.js';
import type { Heap } from './heap.js';
import { Marshaller } from './marshaller.js';

/** The ids of the tensors that each run of a plan brings. Any other that it reads is a constant. */
export interface PlanTensors {
  inputs: readonly number[];
  /** Inputs that seldom change, which the plan folds and packs for as long as they do not. */
  weights?: readonly number[];
  outputs: readonly number[];
}

const OUT_OF_MEMORY = 4;
const UNKNOWN_PLAN = 5;

/** In the order of cc/graph/obstacle.h, after kNone. */
const OBSTACLES = [
  'outOfMemory',
  'tooLong',
  'readsVaryingValue',
  'writesUsedTensor',
  'changesConstant',
  'refusedCall',
  'dataDependentSize',
  'changesSetting',
  'runsPlan',
] as const;

/** @internal Why a series of calls cannot be replayed. */
export type Obstacle = (typeof OBSTACLES)[number];

/** @internal With any but 'done', the last error is set and no tensor has changed. */
export type RunOutcome = 'done' | 'gone' | 'outOfMemory';

const KEYS = ['inputs', 'weights', 'outputs'];

/** @internal For tensors that come from a user. A misspelt `weights` would make constants of them. */
export function requirePlanTensors(tensors: PlanTensors): PlanTensors {
  const unknown = Object.keys(tensors ?? {}).filter((key) => !KEYS.includes(key));
  if (unknown.length === 0 && tensors?.inputs && tensors.outputs) return tensors;
  const hint = unknown.length > 0 ? `, but these have the unknown ${unknown.join(', ')}` : '';
  throw new Error(`A plan's tensors are {inputs, weights, outputs}: lists of ids${hint}`);
}

/** @internal Typed bindings for cc/api/support/plan_exports.cc. */
export class Plans {
  private readonly wasm: RawModule;
  private readonly call: Marshaller<number>;

  constructor(private readonly heap: Heap) {
    this.wasm = heap.wasm as RawModule;
    this.call = new Marshaller(heap, (id: number) => id);
  }

  /** Returns the id of a plan of `calls`, which also run if it `runs`. */
  record(tensors: PlanTensors, calls: () => unknown, runs: boolean): number {
    if (runs) this.call.end(this.wasm._begin_recording());
    else this.beginBuilding();
    try {
      if (typeof (calls() as PromiseLike<unknown> | undefined)?.then === 'function') {
        throw new Error("A plan's calls must not be async: those after an await would be left out");
      }
      return this.endBuilding(tensors);
    } finally {
      this.cancel();
    }
  }

  beginBuilding(): void {
    this.call.end(this.wasm._begin_building());
  }

  /** Returns the id of a plan that stays until it is disposed. */
  endBuilding(tensors: PlanTensors): number {
    this.call.begin('end_recording');
    const plan = this.wasm._end_recording(...this.lists(tensors));
    this.call.end(plan === 0 ? 1 : 0);
    return plan;
  }

  /** Returns false if there is no room for a recording. */
  begin(): boolean {
    const status = this.wasm._begin_recording();
    this.call.end(status === OUT_OF_MEMORY ? 0 : status);
    return status === 0;
  }

  cancel(): void {
    this.wasm._cancel_recording();
  }

  /** Returns the id of a plan that may go when its room is needed, or why there is none. */
  end(tensors: PlanTensors): number | Obstacle {
    this.call.begin('end_recording');
    const plan = this.wasm._internal_end_recording(...this.lists(tensors));
    this.call.end(plan === 0 ? 1 : 0);
    return plan > 0 ? plan : OBSTACLES[-plan - 1];
  }

  run(plan: number, tensors: PlanTensors): RunOutcome {
    this.call.begin('run_plan');
    const status = this.wasm._run_plan(this.call.integer('plan', plan), ...this.lists(tensors));
    this.call.end(status === UNKNOWN_PLAN || status === OUT_OF_MEMORY ? 0 : status);
    return status === 0 ? 'done' : status === UNKNOWN_PLAN ? 'gone' : 'outOfMemory';
  }

  /** Runs a plan, and gives the time of each step. Steps that run in bands share one. */
  profile(plan: number, tensors: PlanTensors): { step: string; ms: number }[] {
    this.wasm._internal_time_steps(1);
    try {
      if (this.run(plan, tensors) !== 'done') throw new Error(this.heap.lastError());
    } finally {
      this.wasm._internal_time_steps(0);
    }
    const steps = this.describe(plan)?.match(/(.* in bands\].*\n)*.+/g) ?? [];
    return steps.map((step, i) => ({ step, ms: this.wasm._internal_step_time(plan, i) }));
  }

  /** Counts the plans that have gone for want of room. */
  evictions(): number {
    return this.wasm._internal_plans_evicted();
  }

  /** Undefined, with the last error set, if the plan has gone. */
  describe(plan: number): string | undefined {
    const text = this.wasm._describe_plan(this.id('describe_plan', plan));
    return text === 0 ? undefined : this.heap.text(text);
  }

  /** Returns false, with the last error set, if it has been disposed already. */
  dispose(plan: number): boolean {
    return this.wasm._dispose_plan(this.id('dispose_plan', plan)) === 0;
  }

  /** Undefined if the plan has gone. */
  size(plan: number): { steps: number; bytes: number } | undefined {
    const steps = this.wasm._plan_steps(plan);
    return steps < 0 ? undefined : { steps, bytes: this.wasm._plan_bytes(plan) };
  }

  match(first: number, second: number): boolean {
    return this.wasm._internal_plans_match(first, second) !== 0;
  }

  /** Frees the packed copies of a plan's weights, but for those that some plan is using. */
  trimWeights(plan: number): void {
    this.wasm._internal_trim_weights_of(plan);
  }

  /** Whether the recording has read the tensor as it was at the start. */
  uses(tensor: number): boolean {
    return this.wasm._internal_recording_uses(tensor) !== 0;
  }

  private id(call: string, plan: number): number {
    this.call.begin(call);
    return this.call.integer('plan', plan);
  }

  private lists({
    inputs,
    weights = [],
    outputs,
  }: PlanTensors): [number, number, number, number, number, number] {
    const { call } = this;
    return [
      call.list('inputs', inputs),
      inputs.length,
      call.list('weights', weights),
      weights.length,
      call.list('outputs', outputs),
      outputs.length,
    ];
  }
}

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

const UNKNOWN_PLAN = 5;

/** @internal Typed bindings for cc/api/support/plan_exports.cc. */
export class Plans {
  private readonly wasm: RawModule;
  private readonly call: Marshaller<number>;

  constructor(private readonly heap: Heap) {
    this.wasm = heap.wasm as RawModule;
    this.call = new Marshaller(heap, (id: number) => id);
  }

  /** Returns the id of the plan. */
  record(tensors: PlanTensors, calls: () => void): number {
    this.begin();
    try {
      calls();
      return this.end(tensors);
    } finally {
      this.cancel();
    }
  }

  begin(): void {
    this.call.end(this.wasm._begin_recording());
  }

  cancel(): void {
    this.wasm._cancel_recording();
  }

  end(tensors: PlanTensors): number {
    this.call.begin('end_recording');
    const plan = this.wasm._end_recording(...this.lists(tensors));
    this.call.end(plan === 0 ? 1 : 0);
    return plan;
  }

  /** Returns false, with the last error set, if the plan has gone. */
  run(plan: number, tensors: PlanTensors): boolean {
    this.call.begin('run_plan');
    const status = this.wasm._run_plan(this.call.integer('plan', plan), ...this.lists(tensors));
    this.call.end(status === UNKNOWN_PLAN ? 0 : status);
    return status === 0;
  }

  /** Undefined, with the last error set, if the plan has gone. */
  describe(plan: number): string | undefined {
    const text = this.wasm._describe_plan(this.id('describe_plan', plan));
    return text === 0 ? undefined : this.heap.text(text);
  }

  /** Returns false, with the last error set, if the plan had gone already. */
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
    if (!inputs || !outputs)
      throw new Error("A plan's tensors are {inputs, outputs}: lists of ids");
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

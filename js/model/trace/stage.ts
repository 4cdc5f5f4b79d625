/**
 * A run is a chain of stages. Each runs a plan, and all but the last then look at tensors on which
 * the rest depends: a shape, or the condition of a branch. What they find picks the next stage.
 */
import type { NumericDType } from '../../module/heap.js';
import type { Engine } from '../engine.js';
import { PlanFailure } from '../graph/graph.js';
import type { Finding, Probe } from '../lower/builder.js';
import type { DType } from '../lower/dtypes.js';
import type { Shape } from '../lower/shapes.js';

/** An output of a graph: a register, or numbers that are the same at each run. */
export interface Result {
  dtype: DType;
  shape: Shape;
  source: number | readonly number[];
}

export interface Stage {
  /** 0 if it makes no call. */
  plan: number;
  /** About how many steps the plan has. */
  size: number;
  /** The registers that the plan reads. What it writes goes to new ones. */
  inputs: number[];
  outputs: { dtype: NumericDType; count: number }[];
  probe?: { ask: Probe; registers: number[] };
  /** The registers that no later stage reads. */
  releases: number[];
  /** Set for the last. */
  results?: Result[];
}

export const keyOf = (numbers: readonly number[]): string =>
  numbers.map((number) => (Object.is(number, -0) ? '-0' : number)).join();

/** The tensors of one run, and the stages that it has been through. */
export class Run {
  /** The id of each tensor in the order in which they came, or 0 once it has been freed. */
  readonly registers: number[];
  readonly history: { stage: Stage; finding: Finding; made: Stage['outputs'] }[] = [];

  /** The `borrowed` tensors are the first registers, which it never frees. */
  constructor(
    readonly engine: Engine,
    private readonly borrowed: readonly number[] = [],
  ) {
    this.registers = borrowed.slice();
  }

  /** Returns the key of the stage that is to follow. */
  advance(stage: Stage): string {
    const { engine, registers } = this;
    const { heap } = engine;
    const first = registers.length;
    for (const { dtype, count } of stage.outputs) registers.push(heap.create(dtype, count));
    if (stage.plan !== 0) this.runPlan(stage, registers.slice(first));
    const finding = stage.probe?.ask(engine, this.idsOf(stage.probe.registers)) ?? { numbers: [] };
    const made = (finding.tensors ?? []).map((id) => {
      registers.push(id);
      return { dtype: heap.dtypeOf(id), count: heap.wasm._tensor_count(id) };
    });
    stage.releases.forEach((register) => this.free(register));
    this.history.push({ stage, finding, made });
    return keyOf(finding.numbers);
  }

  /** Returns the id of a tensor that is now the caller's. */
  take(register: number): number {
    const id = this.registers[register];
    this.registers[register] = 0;
    return id;
  }

  dispose(): void {
    this.registers.forEach((_, register) => this.free(register));
  }

  private runPlan({ plan, inputs }: Stage, outputs: number[]): void {
    const { heap, plans, times } = this.engine;
    const tensors = { inputs: this.idsOf(inputs), outputs };
    try {
      if (times) plans.profile(plan, tensors).forEach((time) => times.push(time));
      else if (plans.run(plan, tensors) !== 'done') throw new Error(heap.lastError());
    } catch (cause) {
      throw new PlanFailure((cause as Error).message, { cause });
    }
  }

  private idsOf(registers: number[]): number[] {
    return registers.map((register) => this.registers[register]);
  }

  private free(register: number): void {
    const id = this.take(register);
    if (id !== 0 && register >= this.borrowed.length) this.engine.heap.wasm._dispose_tensor(id);
  }
}

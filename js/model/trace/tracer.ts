/**
 * A builder that makes stages of a lowering's calls, and runs each as it ends.
 *
 * A run may have got some way on stages that were there already. Lowering gives the same calls each
 * time, so it then starts from the top, and makes none until it has caught up.
 */
import { DTypeNames, type Kernels } from '../../module/generated/kernels.js';
import type { NumericDType } from '../../module/heap.js';
import { countSlots } from '../graph/slots.js';
import type { Builder, Probe } from '../lower/builder.js';
import { copy } from '../lower/cast.js';
import { Elements, type Value } from '../lower/value.js';
import { upload } from '../transfer.js';
import type { Result, Run, Stage } from './stage.js';

/** A longer stage ends at the next node, well before the module's limit on a plan. */
const MOST_VALUES = 20_000;

/** These end a loop that would never end, while its plans still fit in memory. */
const MOST_TENSORS = 1_000_000;
const MOST_ITERATIONS = 100_000;
/** The module takes longer to add a plan the more it has. */
const MOST_STAGES = 5000;

const NO_CALLS = new Proxy({}, { get: () => () => {} }) as Kernels<Value>;

const lookAtNothing: Probe = () => ({ numbers: [] });

export class Tracer implements Builder {
  kernels = NO_CALLS;
  readonly holding: (readonly (Value | undefined)[])[] = [];
  /** The stages that it has made. Their plans are the caller's to dispose. */
  readonly stages: Stage[] = [];

  private stageIndex = 0;
  private registerCount = 0;
  private inRegisters: Elements[] = [];
  private draws = 0;
  private tensorCount = 0;
  private iterations = 0;

  // Of the stage in hand.
  private pending: Elements[] = [];
  private uploaded: Elements[] = [];
  private readonly inputs = new Set<Elements>();

  /** Set for the whole of a model, since no part of one draws random numbers. */
  runNumber?: Value;

  constructor(private readonly run: Run) {}

  /** Returns the elements of the run's next register. */
  addRegister(dtype: NumericDType, count: number): Elements {
    return this.enrol(new Elements('register', dtype, count, undefined));
  }

  /** Lowers the rest of the run with `lower`, which returns the outputs. */
  trace(lower: () => Value[]): void {
    try {
      this.beginStage();
      const outputs = lower().map((value) => (value.elements.known ? value : computed(value)));
      this.holding.push(outputs);
      this.endStage([], undefined, outputs);
    } finally {
      this.run.engine.plans.cancel();
      this.clearStage();
    }
  }

  idOf(value: Value): number {
    const { elements } = value;
    if (elements.place === 'register') {
      this.inputs.add(elements);
      return this.run.registers[elements.register];
    }
    if (elements.id === 0) {
      elements.id = upload(this.run.engine.heap, value);
      this.uploaded.push(elements);
    }
    return elements.id;
  }

  create(dtype: NumericDType, count: number): Elements {
    if (++this.tensorCount > MOST_TENSORS)
      throw new Error(`a run may compute ${MOST_TENSORS} tensors at most`);
    const elements = new Elements('pending', dtype, count, undefined);
    this.pending.push(elements);
    if (this.kernels === NO_CALLS) return elements;
    const { heap } = this.run.engine;
    elements.id = heap.wasm._create_placeholder(DTypeNames.indexOf(dtype), count);
    if (elements.id === 0) throw new Error(heap.lastError());
    return elements;
  }

  probe(values: readonly Value[], ask: Probe): ReturnType<Builder['probe']> {
    if (this.stageIndex >= MOST_STAGES)
      throw new Error(
        `a run may depend on its data for ${MOST_STAGES} shapes and branches at most`,
      );
    const { finding, made } = this.endStage(values.map(computed), ask);
    this.beginStage();
    return { ...finding, made: made.map(({ dtype, count }) => this.addRegister(dtype, count)) };
  }

  beginNode(): void {
    if (this.pending.length > MOST_VALUES) this.probe([], lookAtNothing);
  }

  beginIteration(): void {
    if (++this.iterations > MOST_ITERATIONS)
      throw new Error(`a run's loops may go round ${MOST_ITERATIONS} times at most`);
    this.beginNode();
  }

  nextDraw(): ReturnType<Builder['nextDraw']> {
    return { run: this.runNumber!, stream: this.draws++ };
  }

  private enrol(elements: Elements): Elements {
    elements.place = 'register';
    elements.register = this.registerCount++;
    this.inRegisters.push(elements);
    return elements;
  }

  private beginStage(): void {
    if (this.stageIndex < this.run.history.length) return;
    this.run.engine.plans.beginBuilding();
    this.kernels = this.run.engine.kernelsOfValues;
  }

  /** Counts what is held outside the graph's slots as if it were in some. */
  private countHeld(probed: readonly Value[], change: 1 | -1): void {
    for (const values of [...this.holding, probed, [this.runNumber]]) {
      for (const value of values) countSlots(value, change);
    }
  }

  private endStage(
    probed: readonly Value[],
    ask?: Probe,
    outputs?: Value[],
  ): Run['history'][number] {
    this.countHeld(probed, 1);
    const isWanted = (elements: Elements) => elements.slots > 0;
    const written = this.pending.filter(isWanted);
    const inputs = Array.from(this.inputs, ({ register }) => register);
    const releases: number[] = [];
    this.inRegisters = this.inRegisters.filter(
      (each) => isWanted(each) || !releases.push(each.register),
    );
    this.countHeld(probed, -1);
    written.forEach((elements) => this.enrol(elements));
    if (this.kernels !== NO_CALLS) {
      const resultOf = ({ dtype, shape, elements }: Value): Result => ({
        dtype,
        shape,
        source: elements.place === 'register' ? elements.register : elements.known!,
      });
      this.stages.push({
        plan: this.endPlan(inputs, written),
        size: this.pending.length,
        inputs,
        outputs: written.map(({ dtype, count }) => ({ dtype, count })),
        probe: ask && { ask, registers: probed.map(({ elements }) => elements.register) },
        releases,
        results: outputs?.map(resultOf),
      });
    }
    this.clearStage();
    if (this.kernels !== NO_CALLS) this.run.advance(this.stages[this.stages.length - 1]);
    return this.run.history[this.stageIndex++];
  }

  private endPlan(inputs: number[], written: Elements[]): number {
    const { plans } = this.run.engine;
    if (this.pending.length === 0) {
      plans.cancel();
      return 0;
    }
    return plans.endBuilding({
      inputs: inputs.map((register) => this.run.registers[register]),
      outputs: written.map(({ id }) => id),
    });
  }

  private clearStage(): void {
    const { wasm } = this.run.engine.heap;
    for (const list of [this.pending, this.uploaded]) {
      for (const elements of list) {
        if (elements.id !== 0) wasm._dispose_tensor(elements.id);
        elements.id = 0;
      }
    }
    this.pending = [];
    this.uploaded = [];
    this.inputs.clear();
  }
}

/** The same value, as one that will be in a register. */
const computed = (value: Value): Value =>
  value.elements.place === 'pending' || value.elements.place === 'register' ? value : copy(value);

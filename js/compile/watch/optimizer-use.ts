/**
 * What one recording does with one optimizer, and what a replay must do in its place. The optimizer's
 * own code is recorded, with the learning rate as an input of the plan. Its other settings are assumed.
 */
import { keep, Tensor, type TensorInfo } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { type Assumption, sameFields, sameSettings } from '../assumptions.js';
import type { Spies } from './spies.js';
import { twinOf } from './tensors.js';

/** As much of an optimizer's insides as we use. */
export interface Optimizer {
  iterations_?: number;
  learningRate: number;
  /** The negated rate of SGD, with or without momentum. */
  c?: Tensor;
}

/** The tensor `c`, or a scalar that is made for each op, from the rate or its negation. */
export type RateForm = 'tensor' | 'number' | 'negated';

const RATE_FIELDS = ['learningRate', 'c'];

const isScalar = (value: unknown): value is Tensor =>
  value instanceof Tensor && !value.isDisposed && value.rank === 0 && value.dtype === 'float32';

export class OptimizerUse {
  /** Takes the rate's place in the recording, once an update has used that. */
  standIn?: Tensor;

  private form?: RateForm;
  private steps = 0;
  private isCounting = false;
  private isUpdating = false;
  /** Whether other code than the update reads or writes the rate. It is then a setting like any. */
  private isRateShared = false;
  /** The value of the scalar that the update is about to make of the rate. */
  private awaited?: number;

  constructor(
    private readonly backend: BackendWasm,
    readonly optimizer: Optimizer,
    spies: Spies,
    refuse: (reason: string) => void,
  ) {
    const touchCount = (value?: unknown): unknown => {
      if (!this.isCounting) refuse("it uses an optimizer's count of iterations");
      return value;
    };
    optimizer.iterations_ ??= 0;
    spies.field(optimizer, 'iterations_', touchCount, touchCount);
    const share = (): void => void (this.isRateShared = true);
    if (!spies.field(optimizer, 'learningRate', (rate) => this.readNumber(rate), share)) share();
    spies.field(optimizer, 'c', (rate) => this.readTensor(rate), share);
  }

  /** Runs `incrementIterations`. */
  count(proceed: () => unknown): void {
    this.isCounting = true;
    proceed();
    this.isCounting = false;
    this.steps++;
  }

  /** Runs `applyGradients` of a class of `tf.train`. */
  update(form: RateForm, proceed: () => unknown): unknown {
    this.form = form;
    this.isUpdating = true;
    try {
      return proceed();
    } finally {
      this.isUpdating = false;
      if (this.awaited !== undefined) this.isRateShared = true;
      this.awaited = undefined;
    }
  }

  /** Runs `setLearningRate` unless it changes nothing, since the new tensor would bar a replay. */
  setRate(rate: number, proceed: () => unknown): void {
    const { learningRate, c } = this.optimizer;
    const isSet = rate === learningRate && isScalar(c) && c.dataSync()[0] === Math.fround(-rate);
    if (!isSet) proceed();
  }

  /** Whether a scalar of this value, made just now, is the rate. */
  awaits(value: unknown): boolean {
    return this.awaited !== undefined && Object.is(value, this.awaited);
  }

  takeRate(makeScalar: () => Tensor): Tensor {
    this.awaited = undefined;
    return (this.standIn ??= keep(makeScalar()));
  }

  assumptions(): Assumption[] {
    const { optimizer } = this;
    const keys = Object.keys(optimizer).filter(
      (key) => key !== 'iterations_' && !RATE_FIELDS.includes(key),
    );
    if (this.isRateShared) keys.push(...RATE_FIELDS);
    const hasRate = (): boolean =>
      this.form === 'tensor' ? isScalar(optimizer.c) : typeof optimizer.learningRate === 'number';
    return [
      sameFields(optimizer, keys),
      ...sameSettings(keys.map((key) => Reflect.get(optimizer, key))),
      ...(this.standIn ? [hasRate] : []),
    ];
  }

  matches(other: OptimizerUse | undefined): boolean {
    return (
      this.optimizer === other?.optimizer &&
      this.steps === other.steps &&
      this.isRateShared === other.isRateShared
    );
  }

  /** The input of a replay that `standIn` stood for. The caller owns a reference to its buffer. */
  currentRate(): TensorInfo {
    const { backend, optimizer } = this;
    if (this.form !== 'tensor') {
      const values = Float32Array.of(this.signed(optimizer.learningRate));
      return backend.makeOutput([], 'float32', undefined, values);
    }
    backend.incRef(optimizer.c!.dataId);
    return optimizer.c!;
  }

  /** Counts the steps that a replay has taken. */
  countReplay(): void {
    this.optimizer.iterations_! += this.steps;
  }

  private signed(rate: number): number {
    return this.form === 'negated' ? -rate : rate;
  }

  private readNumber(rate: unknown): unknown {
    // Adamax makes other scalars before that of the rate. None is negative, so its sign tells it.
    const isPositive = typeof rate === 'number' && (rate > 0 || Object.is(rate, 0));
    this.isRateShared ||= !this.isUpdating || !isPositive || this.awaited !== undefined;
    if (!this.isRateShared) this.awaited = Math.fround(this.signed(rate as number));
    return rate;
  }

  private readTensor(rate: unknown): unknown {
    this.isRateShared ||= !this.isUpdating || this.form !== 'tensor' || !isScalar(rate);
    return this.isRateShared ? rate : (this.standIn ??= keep(twinOf(this.backend, rate as Tensor)));
  }
}

/** Watches, for the length of one recording, what a function does that the module cannot see. */
import { dispose, engine, getKernel, type Tensor, type Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { isBuiltIn } from '../../kernels/support/kernel.js';
import { allOf, type Assumption } from '../assumptions.js';
import { DrawWatch } from './draws.js';
import { GradientWatch } from './gradients.js';
import { LayerWatch } from './layers.js';
import type { Optimizer } from './optimizer-use.js';
import { OptimizerWatch } from './optimizers.js';
import { Rehearsal, type TensorFunction } from './rehearsal.js';
import { Spies } from './spies.js';
import { TensorWatch } from './tensors.js';
import { fillUniformUploads, freeSpentGradients } from './thrift.js';

/** What the function that is being recorded can tell its watch. */
let active:
  | { declared: Set<() => Assumption>; rehearse(fn: TensorFunction, args: Tensor[]): Tensor }
  | undefined;

/** If a function is being recorded, its plan lasts only while what `make` returns holds. */
export const assume = (make: () => Assumption): void => void active?.declared.add(make);

/**
 * For a function of the user's that is recorded without their asking, and so may read any state of
 * theirs. It is called on stand-ins before each replay, and must then do what it did.
 */
export const rehearsed =
  (fn: TensorFunction): TensorFunction =>
  (...args) =>
    active ? active.rehearse(fn, args) : fn(...args);

export class Watch {
  readonly tensors: TensorWatch;
  readonly optimizers: OptimizerWatch;
  readonly draws: DrawWatch;
  readonly rehearsals: Assumption[] = [];

  private readonly declared = new Set<() => Assumption>();
  private readonly spies = new Spies();
  private readonly gradients = new GradientWatch();
  private readonly layers = new LayerWatch();
  private refusal?: string;

  /** `inputs` are the function's arguments. */
  constructor(
    private readonly backend: BackendWasm,
    inputs: Tensor[],
  ) {
    this.tensors = new TensorWatch(backend, inputs);
    this.optimizers = new OptimizerWatch(backend, this.spies, this.refuse);
    this.draws = new DrawWatch(backend, this.layers.parts, this.refuse);
  }

  /** The tensors that stood for the inputs that each replay makes: rates, and its draw. */
  get standIns(): Tensor[] {
    return [...this.optimizers.uses, this.draws].flatMap(({ standIn }) => standIn ?? []);
  }

  /** `optimizers` are those that the function is expected to use. */
  run<Result>(fn: () => Result, optimizers: Optimizer[]): Result {
    const { backend, spies, refuse } = this;
    try {
      active = { declared: this.declared, rehearse: this.rehearse };
      backend.refuseReplay = refuse;
      spies.before(engine(), 'runKernel', (_, name: string) => {
        if (engine().backend !== backend) refuse('it switches to another backend');
        else if (!isBuiltIn(getKernel(name, 'wasm'))) refuse(`it runs a custom kernel, ${name}`);
      });
      fillUniformUploads(backend, spies);
      freeSpentGradients(spies);
      for (const each of [this.tensors, this.gradients, this.layers, this.draws]) each.start(spies);
      this.optimizers.start(optimizers);
      return fn();
    } finally {
      spies.stop();
      backend.refuseReplay = undefined;
      active = undefined;
    }
  }

  /** Why the call cannot be replayed, if it cannot. */
  obstacle(results: Tensor[]): string | undefined {
    const scratch = new Set([...this.layers.scratch(), ...this.standIns]);
    return this.refusal ?? this.draws.obstacle() ?? this.tensors.obstacle(results, scratch);
  }

  /** That all which the call depended on stays as it is now. `variables` are those that it used. */
  assumption(variables: Variable[]): Assumption {
    return allOf([
      ...this.tensors.assumptions(variables),
      ...this.gradients.assumptions(),
      ...this.layers.assumptions(),
      ...this.optimizers.uses.flatMap((use) => use.assumptions()),
      ...Array.from(this.declared, (make) => make()),
    ]);
  }

  dispose(): void {
    dispose(this.standIns);
  }

  private readonly rehearse = (fn: TensorFunction, args: Tensor[]): Tensor => {
    const rehearsal = new Rehearsal(this.backend, fn, args);
    this.rehearsals.push(() => rehearsal.repeats());
    return rehearsal.perform(args, this.refuse);
  };

  private readonly refuse = (reason: string): void => void (this.refusal ??= reason);
}

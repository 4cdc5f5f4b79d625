/** Watches, for the length of one recording, what a function does that the module cannot see. */
import { dispose, engine, getKernel, type Tensor, type Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { isBuiltIn } from '../../kernels/support/kernel.js';
import { allOf, type Assumption } from '../assumptions.js';
import { GradientWatch } from './gradients.js';
import { LayerWatch } from './layers.js';
import type { Optimizer } from './optimizer-use.js';
import { OptimizerWatch } from './optimizers.js';
import { Spies } from './spies.js';
import { TensorWatch } from './tensors.js';

/** What the function that is being recorded has given to `assume`. */
let declaring: Set<() => Assumption> | undefined;

/** If a function is being recorded, its plan lasts only while what `make` returns holds. */
export const assume = (make: () => Assumption): void => void declaring?.add(make);

export class Watch {
  readonly tensors: TensorWatch;
  readonly optimizers: OptimizerWatch;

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
  }

  /** The tensors that stood for learning rates. */
  get rates(): Tensor[] {
    return this.optimizers.uses.flatMap(({ standIn }) => standIn ?? []);
  }

  /** `optimizers` are those that the function is expected to use. */
  run<Result>(fn: () => Result, optimizers: Optimizer[]): Result {
    const { backend, spies, refuse } = this;
    try {
      declaring = this.declared;
      backend.refuseReplay = refuse;
      // Two recordings may well draw the same few random numbers, so comparing them is not enough.
      spies.before(Math, 'random', () => refuse('it draws random numbers in JavaScript'));
      spies.before(engine(), 'runKernel', (_, name: string) => {
        if (engine().backend !== backend) refuse('it switches to another backend');
        else if (!isBuiltIn(getKernel(name, 'wasm'))) refuse(`it runs a custom kernel, ${name}`);
      });
      for (const each of [this.tensors, this.gradients, this.layers]) each.start(spies);
      this.optimizers.start(optimizers);
      return fn();
    } finally {
      spies.stop();
      backend.refuseReplay = undefined;
      declaring = undefined;
    }
  }

  /** Why the call cannot be replayed, if it cannot. */
  obstacle(results: Tensor[]): string | undefined {
    const scratch = new Set([...this.layers.scratch(), ...this.rates]);
    return this.refusal ?? this.tensors.obstacle(results, scratch);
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
    dispose(this.rates);
  }

  private readonly refuse = (reason: string): void => void (this.refusal ??= reason);
}

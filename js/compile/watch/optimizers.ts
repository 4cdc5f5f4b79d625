/** Finds the optimizers that a function uses, and tells their own doings from those of other code. */
import { engine, type Tensor } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { type ClassName, prototypesOf } from './classes.js';
import { type Optimizer, OptimizerUse, type RateForm } from './optimizer-use.js';
import type { Spies } from './spies.js';
import { registry } from './tensors.js';

/** The form in which each optimizer of `tf.train` brings its learning rate to the kernels. */
const RATE_FORMS: [ClassName, RateForm][] = [
  ['SGDOptimizer', 'tensor'],
  ['MomentumOptimizer', 'tensor'],
  ['AdadeltaOptimizer', 'negated'],
  ['AdagradOptimizer', 'negated'],
  ['AdamOptimizer', 'negated'],
  ['AdamaxOptimizer', 'negated'],
  ['RMSPropOptimizer', 'number'],
];

export class OptimizerWatch {
  private readonly found = new Map<Optimizer, OptimizerUse>();
  /** How many `applyGradients` of the optimizers that were found are running. */
  private applying = 0;

  constructor(
    private readonly backend: BackendWasm,
    private readonly spies: Spies,
    private readonly refuse: (reason: string) => void,
  ) {}

  get uses(): OptimizerUse[] {
    return [...this.found.values()];
  }

  /** `expected` are watched from the start, and any other from the first call of a method of it. */
  start(expected: Optimizer[]): void {
    const { spies } = this;
    for (const prototype of prototypesOf('Optimizer')) {
      for (const name of ['minimize', 'computeGradients', 'iterations']) {
        spies.before(prototype, name, this.useOf);
      }
      spies.around(prototype, 'incrementIterations', (proceed, optimizer: Optimizer) =>
        this.useOf(optimizer).count(proceed),
      );
    }
    for (const [name, form] of RATE_FORMS) {
      for (const prototype of prototypesOf(name)) {
        spies.around(prototype, 'applyGradients', (proceed, optimizer: Optimizer) =>
          this.useOf(optimizer).update(form, () => this.apply(proceed)),
        );
      }
    }
    for (const prototype of prototypesOf('SGDOptimizer')) {
      spies.around(prototype, 'setLearningRate', (proceed, optimizer: Optimizer, rate: number) =>
        this.useOf(optimizer).setRate(rate, proceed),
      );
    }
    spies.around(engine(), 'makeTensor', (proceed, _, values: unknown[], shape: number[]) => {
      const use = shape?.length === 0 && this.uses.find((each) => each.awaits(values?.[0]));
      return use ? use.takeRate(proceed as () => Tensor) : proceed();
    });
    this.refuseStrangers();
    expected.forEach(this.useOf);
  }

  private readonly useOf = (optimizer: Optimizer): OptimizerUse => {
    let use = this.found.get(optimizer);
    if (!use) {
      use = new OptimizerUse(this.backend, optimizer, this.spies, this.refuse);
      this.found.set(optimizer, use);
      // A subclass may have its own.
      this.spies.around(optimizer, 'applyGradients', (proceed, target: Optimizer) => {
        this.useOf(target);
        return this.apply(proceed);
      });
    }
    return use;
  };

  private apply(proceed: () => unknown): unknown {
    this.applying++;
    try {
      return proceed();
    } finally {
      this.applying--;
    }
  }

  /**
   * An optimizer of a class that we have not been given is out of reach, and a minifier hides its
   * name. It shows only in how it works: it looks a variable up in the engine, and assigns in a tidy.
   */
  private refuseStrangers(): void {
    const [variable] = Object.values(registry());
    if (!variable) return;
    const { scopeStack } = engine().state;
    // The function itself runs in one.
    const depthOfFunction = scopeStack.length + 1;
    let hasLooked = false;
    this.spies.before(engine(), 'registeredVariables', () => (hasLooked = this.applying === 0));
    this.spies.before(engine(), 'gradients', () => (hasLooked = false));
    this.spies.before(variable, 'assign', () => {
      if (!hasLooked || scopeStack.length <= depthOfFunction) return;
      this.refuse('it updates variables by name, like an optimizer from a copy of tfjs-core');
    });
  }
}

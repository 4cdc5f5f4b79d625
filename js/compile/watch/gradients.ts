/** Follows what decides which variables get a gradient. */
import { engine, type Variable } from '@tensorflow/tfjs-core';
import type { Assumption } from '../assumptions.js';
import { sameItems } from '../collections.js';
import type { Spies } from './spies.js';
import { registry } from './tensors.js';

const trainableOf = (variables: Variable[]): Variable[] =>
  variables.filter(({ trainable }) => trainable);

export class GradientWatch {
  private takesGradients = false;
  /** Whether it asks the engine for all variables, as `minimize` does when it is given none. */
  private takesAll = false;

  start(spies: Spies): void {
    // Nothing runs between the look at the engine's variables and the gradients of those.
    let hasLooked = false;
    spies.before(engine(), 'registeredVariables', () => (hasLooked = true));
    spies.before(engine(), 'runKernel', () => (hasLooked = false));
    spies.before(engine(), 'gradients', () => {
      this.takesGradients = true;
      this.takesAll ||= hasLooked;
    });
  }

  assumptions(): Assumption[] {
    if (!this.takesGradients) return [];
    const variables = Object.values(registry());
    const trainable = trainableOf(variables);
    const candidates = this.takesAll ? () => Object.values(registry()) : () => variables;
    return [() => sameItems(trainableOf(candidates()), trainable)];
  }
}

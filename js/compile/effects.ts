/** Watches, for the length of one recording, what a function does that the module cannot see. */
import { engine, getKernel, Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { isBuiltIn } from '../kernels/support/kernel.js';

/** Has `observe` see each call of a method before it runs. Returns a function that ends this. */
function spyOn<Target>(
  object: object,
  name: string,
  observe: (target: Target, first: string) => void,
): () => void {
  const own = Object.getOwnPropertyDescriptor(object, name);
  const original = Reflect.get(object, name);
  function spy(this: Target, ...args: [string]): unknown {
    observe(this, args[0]);
    return original.apply(this, args);
  }
  Reflect.defineProperty(object, name, { value: spy, writable: true, configurable: true });
  return () => {
    if (own) Reflect.defineProperty(object, name, own);
    else Reflect.deleteProperty(object, name);
  };
}

export interface Effects {
  /** Why the call cannot be replayed, if it cannot. */
  obstacle?: string;
  assigned: Set<Variable>;
}

/** Calls `run`, and notes what it does in `effects`. `variables` are all that there are. */
export function watch<Result>(
  backend: BackendWasm,
  variables: Variable[],
  effects: Effects,
  run: () => Result,
): Result {
  const refuse = (reason: string): void => void (effects.obstacle ??= reason);
  // A library may bring its own copy of the class.
  const classes = new Set([Variable.prototype, ...variables.map(Object.getPrototypeOf)]);
  const spies = [
    // Two recordings may well draw the same few random numbers, so comparing them is not enough.
    spyOn(Math, 'random', () => refuse('it draws random numbers in JavaScript')),
    spyOn(engine(), 'runKernel', (_, name) => {
      if (engine().backend !== backend) refuse('it switches to another backend');
      else if (!isBuiltIn(getKernel(name, 'wasm'))) refuse(`it runs a custom kernel, ${name}`);
    }),
    ...Array.from(classes, (each) =>
      spyOn(each, 'assign', (variable: Variable) => effects.assigned.add(variable)),
    ),
  ];
  backend.refuseReplay = refuse;
  try {
    return run();
  } finally {
    backend.refuseReplay = undefined;
    for (const stop of spies.reverse()) stop();
  }
}

/** What `compileModels` needs for every class of models. */
export type Method = (...args: unknown[]) => unknown;
export type Undo = () => void;

/** Models are held until they are disposed, as their weights are. */
export class PerModel<Model, Value extends { dispose(): void }> {
  private readonly values = new Map<Model, Value>();

  constructor(private readonly make: (model: Model) => Value) {}

  of(model: Model): Value {
    if (!this.values.has(model)) this.values.set(model, this.make(model));
    return this.values.get(model)!;
  }

  forget(model: Model): void {
    this.values.get(model)?.dispose();
    this.values.delete(model);
  }

  forgetAll(which: (model: Model) => boolean = () => true): void {
    for (const model of this.values.keys()) if (which(model)) this.forget(model);
  }
}

/** `replacement` takes the receiver, the arguments and the method that it replaces. */
export function wrap<Model>(
  prototype: object,
  name: string,
  replacement: (model: Model, args: unknown[], original: Method) => unknown,
): Undo {
  const methods = prototype as Record<string, Method>;
  const original = methods[name];
  let active = true;
  function wrapper(this: Model, ...args: unknown[]): unknown {
    return active ? replacement(this, args, original) : original.apply(this, args);
  }
  methods[name] = wrapper;
  return () => {
    // Someone else may have wrapped the wrapper since, and it then has to stay.
    active = false;
    if (methods[name] === wrapper) methods[name] = original;
  };
}

/** Calls `notice` before each call of a method. */
export const precede = <Model>(
  prototype: object,
  name: string,
  notice: (model: Model) => void,
): Undo =>
  wrap(prototype, name, (model: Model, args, original) => {
    notice(model);
    return original.apply(model, args);
  });

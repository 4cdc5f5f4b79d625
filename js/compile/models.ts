/** Compiles every model of a class, by wrapping the methods of its prototype. */
import { compile, type Compiled } from './compile.js';
import { CompiledGraph } from './graph/compiled-graph.js';
import type { Executor } from './graph/converter.js';
import { learnClasses } from './watch/classes.js';

/** `tf`, tfjs-converter, tfjs-layers, or a library's copy of one. */
export interface ModelClasses {
  GraphModel?: { prototype: object };
  LayersModel?: { prototype: object };
}

type Method = (...args: unknown[]) => unknown;
type Undo = () => void;

/** Models are held until they are disposed, as their weights are. */
class PerModel<Model, Value extends { dispose(): void }> {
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
function wrap<Model>(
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
const precede = <Model>(prototype: object, name: string, notice: (model: Model) => void): Undo =>
  wrap(prototype, name, (model: Model, args, original) => {
    notice(model);
    return original.apply(model, args);
  });

function compileGraphModels(prototype: object): Undo[] {
  type Model = { executor?: Executor };
  const graphs = new PerModel((executor: Executor) => new CompiledGraph(executor));
  const adopt = ({ executor }: Model): void => void (executor && graphs.of(executor));
  return [
    precede(prototype, 'execute', adopt),
    precede(prototype, 'executeAsync', adopt),
    precede(prototype, 'dispose', ({ executor }: Model) => executor && graphs.forget(executor)),
    () => graphs.forgetAll(),
  ];
}

function compileLayersModels(prototype: object): Undo[] {
  // A Sequential has another model inside, which does its predictions. Each build replaces that.
  type Model = { model?: Model; name: string; inputs: unknown[] };
  const { predict } = prototype as { predict: Method };
  const forgetBuilds = ({ name, inputs }: Model): void =>
    predictions.forgetAll(
      (each) => name.endsWith('_model') && each.name === name && each.inputs[0] === inputs[0],
    );
  const predictions = new PerModel<Model, Compiled<unknown[], unknown>>((model) => {
    forgetBuilds(model);
    return compile(predict.bind(model));
  });
  return [
    wrap(prototype, 'predict', (model: Model, args) => predictions.of(model)(...args)),
    precede(prototype, 'dispose', (model: Model) =>
      model.model ? forgetBuilds(model.model) : predictions.forget(model),
    ),
    () => predictions.forgetAll(),
  ];
}

/** For each prototype that is wrapped: how to undo that, and how many callers still want it. */
const wrapped = new Map<object, { undos: Undo[]; users: number }>();

function hold(prototype: object, compileClass: (prototype: object) => Undo[]): Undo {
  const entry = wrapped.get(prototype) ?? { undos: compileClass(prototype), users: 0 };
  wrapped.set(prototype, entry);
  entry.users++;
  return () => {
    if (--entry.users > 0) return;
    wrapped.delete(prototype);
    for (const undo of entry.undos) undo();
  };
}

/**
 * From now on, `execute`, `predict` and `executeAsync` of every GraphModel, and `predict` of every
 * LayersModel, are compiled. Returns a function that undoes this and frees the plans.
 */
export function compileModels(tf: ModelClasses): () => void {
  const { GraphModel, LayersModel } = tf ?? {};
  if (!GraphModel?.prototype && !LayersModel?.prototype) {
    throw new Error(
      'compileModels: the argument has neither GraphModel nor LayersModel. Pass the exports of ' +
        '@tensorflow/tfjs, @tensorflow/tfjs-converter or @tensorflow/tfjs-layers',
    );
  }
  learnClasses(tf);
  const releases = [
    GraphModel && hold(GraphModel.prototype, compileGraphModels),
    LayersModel && hold(LayersModel.prototype, compileLayersModels),
  ];
  return () => {
    for (const release of releases.splice(0)) release?.();
  };
}

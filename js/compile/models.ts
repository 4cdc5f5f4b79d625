/** Compiles every model of a class, by wrapping the methods of its prototype. */
import { CompiledGraph } from './graph/compiled-graph.js';
import type { Executor } from './graph/converter.js';
import { compileLayersModels } from './layers/models.js';
import { learnClasses } from './watch/classes.js';
import { PerModel, precede, type Undo } from './wrap.js';

/** `tf`, tfjs-converter, tfjs-layers, or a library's copy of one. */
export interface ModelClasses {
  GraphModel?: { prototype: object };
  LayersModel?: { prototype: object };
}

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
 * From now on, `execute`, `predict` and `executeAsync` of every GraphModel, and `predict` and the
 * steps of training and evaluation of every LayersModel, are compiled. Returns a function that
 * undoes this and frees the plans.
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

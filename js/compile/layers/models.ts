/** Compiles what every LayersModel does for a batch. The loops around that stay those of tfjs-layers. */
import { compile } from '../compile.js';
import { type Method, PerModel, precede, type Undo, wrap } from '../wrap.js';
import { CompiledSteps, type Step, type StepMakers, type Trainable } from './steps.js';

/** A Sequential has another model inside, which does its work. Each build replaces that. */
interface Model extends Trainable {
  model?: Model;
  name: string;
  inputs: unknown[];
}

const isBuildLike =
  ({ name, inputs }: Model) =>
  (each: Model): boolean =>
    name.endsWith('_model') && each.name === name && each.inputs[0] === inputs[0];

export function compileLayersModels(prototype: object): Undo[] {
  const { predict, makeTrainFunction, makeTestFunction } = prototype as StepMakers & {
    predict: Method;
  };
  const predictions = new PerModel((model: Model) => {
    forgetOtherBuilds(model);
    return compile(predict.bind(model));
  });
  const steps = new PerModel((model: Model) => {
    forgetOtherBuilds(model);
    return new CompiledSteps(model, { makeTrainFunction, makeTestFunction });
  });
  function forget(which?: (model: Model) => boolean): void {
    predictions.forgetAll(which);
    steps.forgetAll(which);
  }
  function forgetOtherBuilds(model: Model): void {
    forget((each) => each !== model && isBuildLike(model)(each));
  }

  // A `fit` holds on to its step, and may outlast all of this.
  let isUndone = false;
  const stepOf =
    (model: Model, kind: 'train' | 'test', eager: Step): Step =>
    (batch) =>
      isUndone ? eager(batch) : steps.of(model)[kind](batch);

  return [
    wrap(prototype, 'predict', (model: Model, args) => predictions.of(model)(...args)),
    wrap(prototype, 'makeTrainFunction', (model: Model) =>
      stepOf(model, 'train', makeTrainFunction.call(model)),
    ),
    wrap(prototype, 'makeTestFunction', (model: Model) => {
      makeTestFunction.call(model);
      model.testFunction = stepOf(model, 'test', model.testFunction);
    }),
    precede(prototype, 'compile', (model: Model) => steps.forget(model)),
    precede(prototype, 'dispose', (model: Model) =>
      forget(model.model ? isBuildLike(model.model) : (each) => each === model),
    ),
    () => {
      isUndone = true;
      forget();
    },
  ];
}

/** A model's step of training and its step of evaluation, as compiled functions. */
import { clone, dispose, losses, type Tensor } from '@tensorflow/tfjs-core';
import { allOf, sameFields, sameSettings } from '../assumptions.js';
import { reach } from '../collections.js';
import { compile, type Compiled } from '../compile.js';
import type { TensorFunction } from '../watch/rehearsal.js';
import { assume, rehearsed } from '../watch/watch.js';

/** From the inputs, the targets and any class weights, to the loss and the metrics. */
export type Step = (batch: Tensor[]) => Tensor[];

/** As much of a LayersModel's insides as we use. */
export interface Trainable {
  /** As the user gave them: names or functions, alone or in lists and objects. */
  loss: unknown;
  metrics: unknown;
  lossFunctions: TensorFunction[];
  metricsTensors: [metric: TensorFunction, output: number][];
  collectedTrainableWeights: unknown[];
  testFunction: Step;
}

export interface StepMakers {
  makeTrainFunction(this: Trainable): Step;
  makeTestFunction(this: Trainable): void;
}

/** What a step reads of its model, apart from the layers. */
const LISTS = ['lossFunctions', 'metricsTensors', 'collectedTrainableWeights'] as const;
const FIELDS = [...LISTS, 'optimizer_', 'inputs', 'outputs', 'layers'];

/** The model as a step is to see it: with the user's own losses and metrics rehearsed. */
function viewOf(model: Trainable): Trainable {
  assume(() =>
    allOf([sameFields(model, FIELDS), ...sameSettings(LISTS.map((name) => model[name]))]),
  );
  const given = reach([model.loss, model.metrics], (each) =>
    typeof each === 'object' ? Object.values(each ?? {}) : [],
  );
  for (const stock of Object.values(losses)) given.delete(stock);
  const checked = (fn: TensorFunction): TensorFunction => (given.has(fn) ? rehearsed(fn) : fn);
  return Object.assign(Object.create(model), {
    lossFunctions: model.lossFunctions.map(checked),
    metricsTensors: model.metricsTensors.map(([metric, output]) => [checked(metric), output]),
  });
}

export class CompiledSteps {
  readonly train: Compiled<[Tensor[]], Tensor[]>;
  readonly test: Compiled<[Tensor[]], Tensor[]>;

  constructor(model: Trainable, { makeTrainFunction, makeTestFunction }: StepMakers) {
    this.train = compile((batch) => {
      // It keeps its metrics, but only to hand them over.
      const results = makeTrainFunction.call(viewOf(model))(batch);
      const owned = results.map((each) => clone(each));
      dispose(results);
      return owned;
    });
    this.test = compile((batch) => {
      const view = viewOf(model);
      makeTestFunction.call(view);
      return view.testFunction(batch);
    });
  }

  dispose(): void {
    this.train.dispose();
    this.test.dispose();
  }
}

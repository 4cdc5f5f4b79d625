import { engine, env, type Tensor } from '@tensorflow/tfjs-core';
import { BackendWasm } from '../../backend/backend.js';
import type { Assumption } from '../assumptions.js';
import { compile, type Compiled } from '../compile.js';
import { assume } from '../watch/watch.js';
import { type Executor, type Feeds, sameWeights } from './converter.js';
import { Pipeline } from './pipeline.js';

/** Each choice of inputs and outputs has one. */
const MAX_PIPELINES = 16;

/** A replay has no intermediate tensors to keep. */
const keepsIntermediates = (): boolean => Boolean(env().getFlags()['KEEP_INTERMEDIATE_TENSORS']);

/** Null if the call is one for the converter, which has its own words for a missing input. */
function pipelineFor(executor: Executor, feeds: Feeds, outputs: string[]): Pipeline | null {
  // With no outputs named, the converter runs the whole graph for its effects.
  if (outputs.length === 0) return null;
  try {
    const pipeline = new Pipeline(executor, feeds, outputs);
    return pipeline.isComplete ? pipeline : null;
  } catch (error) {
    // Cutting is recursive, and a graph may be too deep for the stack. Firefox has its own error.
    if (/^(Range|Internal)Error$/.test((error as Error).name)) return null;
    throw error;
  }
}

/** Takes over the executor of one GraphModel, until it is disposed. */
export class CompiledGraph {
  private readonly original: Executor;
  private readonly whole: Compiled<[Feeds, string[]], Tensor[]>;
  /** Null where a graph cannot be run in stages. */
  private readonly pipelines = new Map<string, Pipeline | null>();
  private hasPipelinesWeights?: Assumption;

  constructor(private readonly executor: Executor) {
    this.original = Object.getPrototypeOf(executor);
    const execute = this.original.execute.bind(executor);
    const weights = (): Assumption => sameWeights(executor);
    this.whole = compile((feeds: Feeds, outputs: string[]) => {
      assume(weights);
      return execute(feeds, outputs);
    });
    executor.execute = (feeds, outputs) =>
      (keepsIntermediates() ? execute : this.whole)(feeds, outputs);
    executor.executeAsync = (feeds, outputs) => this.executeAsync(feeds, outputs);
  }

  dispose(): void {
    Reflect.deleteProperty(this.executor, 'execute');
    Reflect.deleteProperty(this.executor, 'executeAsync');
    this.whole.dispose();
    this.dropPipelines();
  }

  private dropPipelines(): void {
    for (const pipeline of this.pipelines.values()) pipeline?.dispose();
    this.pipelines.clear();
  }

  private async executeAsync(givenFeeds: Feeds, givenOutputs: string[]): Promise<Tensor[]> {
    const { executor, pipelines } = this;
    const interpret = (): Promise<Tensor[]> =>
      this.original.executeAsync.call(executor, givenFeeds, givenOutputs);
    const feeds = executor.mapInputs(givenFeeds);
    const outputs = executor.mapOutputs(givenOutputs);
    const key = JSON.stringify([Object.keys(feeds), outputs]);
    if (!this.hasPipelinesWeights?.()) {
      this.dropPipelines();
      this.hasPipelinesWeights = sameWeights(executor);
    }
    const hasRoom = pipelines.has(key) || pipelines.size < MAX_PIPELINES;
    const canReplay = engine().backend instanceof BackendWasm && !keepsIntermediates();
    if (!canReplay || !hasRoom) return interpret();

    executor.checkInputs(feeds);
    executor.checkInputShapeAndType(feeds);
    executor.checkOutputs(outputs);
    if (!pipelines.has(key)) pipelines.set(key, pipelineFor(executor, feeds, outputs));
    return pipelines.get(key)?.run(feeds) ?? interpret();
  }
}

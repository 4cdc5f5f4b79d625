import { engine, env, type Tensor } from '@tensorflow/tfjs-core';
import { BackendWasm } from '../../backend/backend.js';
import { compile, type Compiled } from '../compile.js';
import type { Executor, Feeds } from './converter.js';
import { Pipeline } from './pipeline.js';

/** Each choice of inputs and outputs has one. */
const MAX_PIPELINES = 16;

/** A replay has no intermediate tensors to keep. */
const keepsIntermediates = (): boolean => Boolean(env().getFlags()['KEEP_INTERMEDIATE_TENSORS']);

/** Takes over the executor of one GraphModel, until it is disposed. */
export class CompiledGraph {
  private readonly original: Executor;
  private readonly whole: Compiled<[Feeds, string[]], Tensor[]>;
  /** Null where a graph could not be run in stages. */
  private readonly pipelines = new Map<string, Pipeline | null>();

  constructor(private readonly executor: Executor) {
    this.original = Object.getPrototypeOf(executor);
    const execute = this.original.execute.bind(executor);
    this.whole = compile(execute);
    executor.execute = (feeds, outputs) =>
      (keepsIntermediates() ? execute : this.whole)(feeds, outputs);
    executor.executeAsync = (feeds, outputs) => this.executeAsync(feeds, outputs);
  }

  dispose(): void {
    Reflect.deleteProperty(this.executor, 'execute');
    Reflect.deleteProperty(this.executor, 'executeAsync');
    this.whole.dispose();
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
    const hasRoom = pipelines.has(key) || pipelines.size < MAX_PIPELINES;
    const canReplay = engine().backend instanceof BackendWasm && !keepsIntermediates();
    if (!canReplay || !hasRoom || pipelines.get(key) === null) return interpret();

    executor.checkInputs(feeds);
    executor.checkInputShapeAndType(feeds);
    executor.checkOutputs(outputs);
    try {
      if (!pipelines.has(key))
        pipelines.set(key, new Pipeline(executor, Object.keys(feeds), outputs));
      return await pipelines.get(key)!.run(feeds);
    } catch {
      // The converter throws its own error for a bad call. If it does not, the stages were at fault.
      const results = await interpret();
      pipelines.get(key)?.dispose();
      pipelines.set(key, null);
      return results;
    }
  }
}

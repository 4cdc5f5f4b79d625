import { loadInstance } from '../module/load.js';
import { checkLoadOptions } from '../module/options.js';
import { Engine } from './engine.js';
import { Files } from './files.js';
import { readNetwork } from './formats/read.js';
import { Runner } from './runner.js';
import type { Model, ModelOptions, Source } from './types.js';

function wrap(running: { engine: Engine; runner: Runner } | undefined): Model {
  function live(): Runner {
    if (!running) throw new Error('This model has been disposed');
    return running.runner;
  }
  return {
    info: running!.engine.instance.info,
    inputs: structuredClone(live().inputs),
    outputs: structuredClone(live().outputs),
    run: (feeds) => live().run(feeds) as never,
    profile: (feeds) => live().profile(feeds),
    reset: () => live().reset(),
    dispose() {
      running?.engine.instance.dispose();
      running = undefined;
    },
  };
}

/** Loads a model from a URL, a path in Node, or bytes. One that cannot run is refused here. */
export async function loadModel(source: Source, options: ModelOptions = {}): Promise<Model> {
  const starting = loadInstance(checkLoadOptions(options));
  try {
    const [instance, network] = await Promise.all([
      starting,
      readNetwork(new Files(source, options), options.signature),
    ]);
    options.signal?.throwIfAborted();
    const engine = new Engine(instance);
    return wrap({ engine, runner: new Runner(engine, network) });
  } catch (error) {
    starting.then(
      (instance) => instance.dispose(),
      () => {},
    );
    throw error;
  }
}

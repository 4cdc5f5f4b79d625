/** The models that share one instance of the module. They know nothing of onnxruntime, so a worker can hold them. */
import { Engine } from '../model/engine.js';
import { Files } from '../model/files.js';
import { readOnnxFile } from '../model/formats/read-onnx.js';
import { Runner } from '../model/runner.js';
import type { ExternalData, Feed, Port, Source, Tensor } from '../model/types.js';
import { loadInstance, type Request } from '../module/load.js';

export interface SessionRequest {
  source: Source;
  externalData?: ExternalData;
  /** For open sizes, by their names. */
  sizes: Record<string, number>;
  /** Only the first that starts an instance counts. */
  instance: Request;
}

export interface Opened {
  id: number;
  inputs: readonly Port[];
  outputs: readonly Port[];
  threads: number;
}

export interface Sessions {
  open(request: SessionRequest): Promise<Opened>;
  run(id: number, feeds: Record<string, Feed>, wanted: string[]): Promise<Record<string, Tensor>>;
  release(id: number): Promise<void>;
}

/** onnxruntime lets a scalar input have any rank, and vad-web, for one, gives its sample rate as [1]. */
const withScalarOpen = (input: Port): Port =>
  input.shape?.length === 0 ? { ...input, shape: undefined } : input;

export class LocalSessions implements Sessions {
  private engine?: Promise<Engine>;
  private readonly runners = new Map<number, Runner>();
  private lastId = 0;

  async open({ source, externalData, sizes, instance }: SessionRequest): Promise<Opened> {
    const [engine, network] = await Promise.all([
      this.start(instance),
      readOnnxFile(new Files(source, { externalData })),
    ]);
    for (const port of [...network.inputs, ...network.outputs]) {
      port.shape = port.shape?.map((size) =>
        typeof size === 'string' && Object.hasOwn(sizes, size) ? sizes[size] : size,
      );
    }
    const inputs = network.inputs.map(withScalarOpen);
    this.runners.set(++this.lastId, new Runner(engine, { ...network, inputs }));
    return {
      id: this.lastId,
      inputs: network.inputs,
      outputs: network.outputs,
      threads: engine.instance.info.threads,
    };
  }

  async run(
    id: number,
    feeds: Record<string, Feed>,
    wanted: string[],
  ): Promise<Record<string, Tensor>> {
    const runner = this.runners.get(id);
    if (!runner) throw new Error('This session has been released');
    return runner.run(feeds, wanted);
  }

  async release(id: number): Promise<void> {
    this.runners.get(id)?.dispose();
    this.runners.delete(id);
  }

  /** After a failure the next session tries again, perhaps with other paths. */
  private start(request: Request): Promise<Engine> {
    this.engine ??= loadInstance(request).then(
      (instance) => new Engine(instance),
      (error) => {
        this.engine = undefined;
        throw error;
      },
    );
    return this.engine;
  }
}

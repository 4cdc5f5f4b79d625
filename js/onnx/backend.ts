/** Adapts onnxruntime-common's sessions, options and tensors to ours. */
import {
  type Backend,
  env,
  type InferenceSession,
  type InferenceSessionHandler,
  Tensor,
} from 'onnxruntime-common';
import type { ExternalData, Feed, Port, Tensor as Result } from '../model/types.js';
import type { Paths } from '../module/options.js';
import { MAX_THREADS } from '../module/threads.js';
import { ProxiedSessions } from './proxy.js';
import { LocalSessions, type Opened, type Sessions } from './sessions.js';

let paths: Paths | undefined;
let local: Sessions | undefined;
let proxied: Sessions | undefined;

/** Says where our .wasm files are, before the first session is made. `env.wasm.wasmPaths` names another package's. */
export function setWasmPaths(prefixOrMap: Paths): void {
  paths = prefixOrMap;
}

function metadataOf({ name, dtype, shape = [] }: Port): InferenceSession.ValueMetadata {
  return { name, isTensor: true, type: dtype, shape };
}

function feedOf(name: string, given: Tensor, inputs: readonly Port[]): Feed {
  const dtype = inputs.find((input) => input.name === name)?.dtype;
  if (dtype && given?.type !== dtype) {
    throw new Error(
      `Input "${name}" takes a Tensor of ${dtype}, but got ${given?.type ? `one of ${given.type}` : 'something else'}`,
    );
  }
  return { data: given?.data as ArrayBufferView, shape: given?.dims };
}

/** Fills a tensor that the caller has brought for an output. */
function fill(name: string, target: Tensor, result: Tensor): Tensor {
  if (target.type !== result.type || target.dims.join() !== result.dims.join()) {
    throw new Error(
      `Output "${name}" is ${result.type} of [${result.dims}], but its tensor is ${target.type} of [${target.dims}]`,
    );
  }
  (target.data as Float32Array).set(result.data as Float32Array);
  return target;
}

function handlerOf(sessions: Sessions, { id, inputs, outputs }: Opened): InferenceSessionHandler {
  const dtypes = new Map(outputs.map(({ name, dtype }) => [name, dtype]));
  return {
    inputNames: inputs.map(({ name }) => name),
    outputNames: outputs.map(({ name }) => name),
    inputMetadata: inputs.map(metadataOf),
    outputMetadata: outputs.map(metadataOf),
    async run(feeds, fetches, options) {
      if (options.terminate) throw new Error('The run was terminated by its options');
      const given = Object.entries(feeds).map(([name, tensor]) => [
        name,
        feedOf(name, tensor, inputs),
      ]);
      const results = await sessions.run(id, Object.fromEntries(given), Object.keys(fetches));
      const tensorOf = ([name, { data, shape }]: [string, Result]) => {
        const tensor = new Tensor(dtypes.get(name)!, data, shape);
        return [name, fetches[name] ? fill(name, fetches[name], tensor) : tensor];
      };
      return Object.fromEntries(Object.entries(results).map(tensorOf));
    },
    dispose: () => sessions.release(id),
    startProfiling() {},
    endProfiling() {},
  };
}

/** @internal */
export const backend: Backend = {
  // A failure here would be final, so the module starts with the first session.
  async init() {},

  async createInferenceSessionHandler(source, options = {}) {
    const sizes = { ...options.freeDimensionOverrides };
    for (const [name, size] of Object.entries(sizes)) {
      if (!(Number.isInteger(size) && size >= 0))
        throw new Error(`freeDimensionOverrides.${name} is ${size}, but must be a size`);
    }
    const { numThreads = 0, proxy } = env.wasm;
    const threads =
      Number.isInteger(numThreads) && numThreads > 0
        ? Math.min(numThreads, MAX_THREADS)
        : undefined;
    const sessions = proxy ? (proxied ??= new ProxiedSessions()) : (local ??= new LocalSessions());
    const externalData = options.externalData as ExternalData | undefined;
    const opened = await sessions.open({
      source,
      externalData,
      sizes,
      instance: { threads, paths },
    });
    env.wasm.numThreads = opened.threads;
    return handlerOf(sessions, opened);
  },
};

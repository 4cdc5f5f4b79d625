/** Adapts onnxruntime-common's sessions, options and tensors to ours. */
import { proxyHost } from 'bundled:proxy-host';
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

/**
 * Says where this package's .wasm files are, before the first session is made.
 * `env.wasm.wasmPaths` is for those of onnxruntime-web, and is ignored.
 */
export function setWasmPaths(prefixOrMap: Paths): void {
  paths = prefixOrMap;
}

function metadataOf({ name, dtype, shape = [] }: Port): InferenceSession.ValueMetadata {
  return { name, isTensor: true, type: dtype, shape };
}

/** Goes by its fields, since libraries make tensors with their own copy of onnxruntime-common. */
function feedOf(name: string, given: Tensor, inputs: readonly Port[]): Feed {
  const input = inputs.find((each) => each.name === name);
  if (!input) {
    const names = inputs.map((each) => `"${each.name}"`).join(', ');
    throw new Error(`The feeds have the unknown "${name}". The model takes ${names || 'none'}`);
  }
  const refusal = (got: string) =>
    new Error(`Input "${name}" takes a Tensor of ${input.dtype}, but got ${got}`);
  if (!given?.type || !Array.isArray(given.dims)) throw refusal('no Tensor');
  if (given.type !== input.dtype) throw refusal(`one of ${given.type}`);
  if (given.location === 'none') throw refusal('one that has been disposed');
  if (!ArrayBuffer.isView(given.data)) throw refusal('data that is no typed array');
  if (input.shape?.length === 0 && given.data.length !== 1) {
    throw new Error(`Input "${name}" takes a scalar, but got the shape [${given.dims}]`);
  }
  return { data: given.data, shape: given.dims };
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

function sizesOf(overrides: Readonly<Record<string, number>> = {}): Record<string, number> {
  for (const [name, size] of Object.entries(overrides)) {
    if (Number.isInteger(size) && size >= 0) continue;
    throw new Error(`freeDimensionOverrides.${name} is ${size}, but must be a size`);
  }
  return { ...overrides };
}

/** As in onnxruntime-web, anything but a count asks for the default. */
function wantedThreads(): number | undefined {
  const { numThreads = 0 } = env.wasm;
  return Number.isInteger(numThreads) && numThreads > 0
    ? Math.min(numThreads, MAX_THREADS)
    : undefined;
}

const wantedSessions = (): Sessions =>
  env.wasm.proxy && proxyHost.hasWorkers()
    ? (proxied ??= new ProxiedSessions())
    : (local ??= new LocalSessions());

/** @internal */
export const backend: Backend = {
  // A failure here would be final, so the module starts with the first session.
  async init() {},

  async createInferenceSessionHandler(source, options = {}) {
    const sessions = wantedSessions();
    const opened = await sessions.open({
      source,
      externalData: options.externalData as ExternalData | undefined,
      sizes: sizesOf(options.freeDimensionOverrides),
      instance: { threads: wantedThreads(), paths },
    });
    env.wasm.numThreads = opened.threads;
    return handlerOf(sessions, opened);
  },
};

/** The script of the worker behind `env.wasm.proxy`. */
import type { Tensor } from '../model/types.js';
import type { Call, Reply } from './messages.js';
import { LocalSessions } from './sessions.js';

const sessions = new LocalSessions();

async function answer({ id, method, args }: Call): Promise<[Reply, ArrayBuffer[]]> {
  try {
    const result = await (sessions[method] as (...args: unknown[]) => Promise<unknown>)(...args);
    const tensors = method === 'run' ? Object.values(result as Record<string, Tensor>) : [];
    return [{ id, result }, tensors.map(({ data }) => data.buffer as ArrayBuffer)];
  } catch (error) {
    return [{ id, error: (error as Error).message }, []];
  }
}

self.onmessage = async ({ data }: MessageEvent<Call>) => {
  const [reply, transfer] = await answer(data);
  self.postMessage(reply, { transfer });
};

// Tells a page that this script has loaded. No call has this id.
self.postMessage({ id: 0 } satisfies Reply, { transfer: [] });

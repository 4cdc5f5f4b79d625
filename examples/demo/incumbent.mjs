// Starts @tensorflow/tfjs-backend-wasm, which each page times beside ours.
import * as tf from '@tensorflow/tfjs-core';
import { downloaded } from './download.mjs';

/** Resolves to `{threads}`, which may be fewer than were asked for. */
export async function startIncumbent(threads) {
  const backend = await downloaded(import('../../fixtures/incumbent.mjs'), 'Its script');
  backend.setThreadsCount(threads);
  if (!(await tf.setBackend('wasm'))) throw new Error('Its WebAssembly did not load.');
  return { threads: backend.getThreadsCount() };
}

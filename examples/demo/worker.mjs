// Computes effects off the page's thread, on the backend that the worker is named after.
import * as tf from '@tensorflow/tfjs-core';
import { loadLayersModel } from '@tensorflow/tfjs-layers';
import weightsUrl from '../../node_modules/@upscalerjs/esrgan-slim/models/x2/group1-shard1of1.bin?url';
import networkUrl from '../../node_modules/@upscalerjs/esrgan-slim/models/x2/model.json?url';
import * as effects from '../effects.mjs';
import { timeEffect } from '../timing.mjs';

const PACKAGES = {
  ours: () => import('tfjs-wasm-kernels'),
  incumbent: () => import('../../bench/browser/incumbent.mjs'),
};

async function start() {
  const backend = await PACKAGES[self.name]();
  if (!(await tf.setBackend('wasm'))) throw new Error('WebAssembly did not start.');
  return backend.getBuildInfo?.() ?? { threads: backend.getThreadsCount() };
}

const starting = start();
let network;

async function compute({ effect, pixels, element, budgetMs }) {
  const info = await starting;
  if (effect === 'upscale') {
    network ??= await loadLayersModel(networkUrl, { weightUrlConverter: async () => weightsUrl });
  }
  return tf.tidy(() => {
    const photo = effects.fromPixels(pixels);
    const run = () => effects[effect](photo, effect === 'upscale' ? network : element);
    const start = performance.now();
    const result = run();
    const firstMs = performance.now() - start;
    // With a budget, the first run was the warm-up.
    const ms = budgetMs ? timeEffect(run, budgetMs) : firstMs;
    return { info, ms, pixels: effects.toPixels(result) };
  });
}

self.onmessage = ({ data }) =>
  compute(data).then(
    (reply) => self.postMessage(reply),
    (error) => self.postMessage({ error: error.message }),
  );

import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-cpu';
import { setThreadsCount } from 'tfjs-wasm-kernels';

setThreadsCount(1);

/** What `fromPixels` makes of a source on a backend, for each count of channels. */
export async function read(backend, source) {
  await tf.setBackend(backend);
  return [1, 2, 3, 4].map((channels) => tf.browser.fromPixels(source, channels).arraySync());
}

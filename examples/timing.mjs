// Times an effect, for `npm start` and the demo page.
import * as tf from '@tensorflow/tfjs-core';

/** Repeats `effect` for about `budgetMs`, at least once, and returns its median milliseconds. */
export function timeEffect(effect, budgetMs) {
  const times = [];
  const end = performance.now() + budgetMs;
  do {
    const start = performance.now();
    tf.tidy(() => void effect());
    times.push(performance.now() - start);
  } while (performance.now() < end);
  return times.sort((a, b) => a - b)[(times.length - 1) >> 1];
}

export const formatNumber = (value) => value.toFixed(value < 1 ? 2 : value < 100 ? 1 : 0);
export const formatThreads = (count) => (count === 1 ? '1 thread' : `${count} threads`);

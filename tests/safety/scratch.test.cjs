// Scratch memory follows the job, and not the number of threads.
const { sample, tf, useBackend } = require('../support/index.cjs');

useBackend({ threads: 8 });

/** The most heap that `run` needs beyond its input, results included, in sizes of that input. */
function heapNeeded(data, run) {
  const { wasm } = tf.backend();
  const x = data.tensor();
  wasm._memory_peak();
  const before = wasm._memory_in_use();
  run(x);
  return (wasm._memory_peak() - before) / (data.size * tf.util.bytesPerElement(data.dtype));
}

test.each([[[200_000]], [[2, 100_000]], [[8, 25_000]]])('a full sort of %j', (shape) =>
  expect(heapNeeded(sample(shape), (x) => tf.topk(x, shape.at(-1)))).toBeLessThan(7),
);

test('the top few of many', () =>
  expect(heapNeeded(sample([200_000]), (x) => tf.topk(x, 100))).toBeLessThan(0.1));

// A length just beyond a power of two is padded most.
test.each([[[2 ** 17]], [[2 ** 17 + 1]], [[90_000]], [[2, 2 ** 16 + 1]], [[8, 2 ** 14 + 1]]])(
  'a Fourier transform of %j',
  (shape) => expect(heapNeeded(sample(shape, { dtype: 'complex64' }), tf.fft)).toBeLessThan(6),
);

// What the tests of compiled functions share.
const { compile } = require('tfjs-wasm-kernels');
const { expectValues, tf, useBackend } = require('../support/index.cjs');

const made = [];

/** Starts the backend, and frees the plans of `compiled` after each test. */
function useCompiler(options) {
  useBackend(options);
  afterEach(() => made.splice(0).forEach((fn) => fn.dispose()));
}

function compiled(fn) {
  made.push(compile(fn));
  return made.at(-1);
}

/** Calls a compiled function until it replays, and returns the result of that replay. */
function replay(fn, ...args) {
  const { replays } = fn.info();
  for (let call = 0; call < 5; call++) {
    const result = fn(...args);
    if (fn.info().replays > replays) return result;
    tf.dispose(result);
  }
  throw new Error(`The function is not replayed: ${fn.info().reason}`);
}

const largest = (values) =>
  values.reduce(
    (most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most),
    0,
  );

/** Equal but for `share` of the largest finite magnitude that is expected. */
function expectClose(actual, expected, share, label) {
  const absolute = share * largest(expected.dataSync?.() ?? expected.values);
  expectValues(actual, expected, { label, tolerance: { absolute } });
}

/**
 * Runs `program(wrap)` with a tidy as `wrap`, and then with `compile`. It returns numbers, which must
 * agree but for `share`. Resolves to how many calls were replayed, and the last reason for one that
 * was not.
 */
async function expectAsEager(program, share = 0) {
  const tidied =
    (fn) =>
    (...args) =>
      tf.tidy(() => fn(...args));
  const values = [await program(tidied)].flat(2);
  const first = made.length;
  const actual = [await program(compiled)].flat(2);
  const shape = [values.length];
  expect(values.length).toBeGreaterThan(0);
  expectClose({ shape: [actual.length], values: actual }, { shape, values }, share);
  const infos = made.slice(first).map((fn) => fn.info());
  const replays = infos.reduce((sum, info) => sum + info.replays, 0);
  return { replays, reason: infos.at(-1).reason };
}

/** Resolves to the results of `call`, as a list, and to how many kernels TensorFlow.js ran for it. */
async function countKernels(call) {
  const runKernel = jest.spyOn(tf.engine(), 'runKernel');
  try {
    const results = [await call()].flat();
    return { results, kernels: runKernel.mock.calls.length };
  } finally {
    runKernel.mockRestore();
  }
}

/** Takes all of the heap but about `free` bytes. Returns a function that gives it back. */
function fillHeap(free) {
  const { wasm } = tf.backend();
  const spare = wasm._malloc(free);
  const blocks = [];
  for (let size = 2 ** 28; size >= 65536; size /= 2) {
    for (let block; (block = wasm._malloc(size));) blocks.push(block);
  }
  wasm._free(spare);
  return () => blocks.forEach((block) => wasm._free(block));
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const numbersOf = (tensor) => Array.from(tensor.dataSync());

module.exports = {
  compiled,
  countKernels,
  expectAsEager,
  expectClose,
  fillHeap,
  numbersOf,
  replay,
  times,
  useCompiler,
};

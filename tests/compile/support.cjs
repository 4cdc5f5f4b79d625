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

module.exports = { compiled, expectClose, replay, useCompiler };

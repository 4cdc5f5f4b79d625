// Reads the module's counters of which path each call took: see COUNT_PATH in cc/base.
const tf = require('@tensorflow/tfjs-core');
const { allowPaths, listOptionalPaths, takePathCounts } = require('../../fixtures/paths.cjs');
const { build } = require('./builds.cjs');

const SIMD_ONLY = ['depthwise/sliding', 'elementwise/combined', 'gemm/sparse weights'];

/** Calls `run`, and returns how often it took each path, by name. `wasm` is a raw module. */
function pathCounts(run, wasm = tf.findBackend('wasm').wasm) {
  takePathCounts(wasm);
  run();
  return takePathCounts(wasm);
}

/** The names alone, for `toContain`. */
const pathsTaken = (run, wasm) => Object.keys(pathCounts(run, wasm));

/** The names of the paths and passes that can be turned off: see cc/runtime/paths.h. */
const optionalPaths = (wasm = tf.findBackend('wasm').wasm) => listOptionalPaths(wasm);

/** Calls `run` with some of those turned off. Plans are prepared again after each change. */
function withoutPaths(names, run, wasm = tf.findBackend('wasm').wasm) {
  allowPaths(wasm, names, false);
  try {
    return run();
  } finally {
    allowPaths(wasm, names, true);
  }
}

/** Calls `run` with the `rivals` of `path` turned off, and checks that it takes that path. */
function forcingPath(path, rivals, run) {
  const others = rivals.filter((rival) => rival !== path && isBuilt(rival));
  expect(withoutPaths(others, () => pathsTaken(run))).toContain(path);
}

/** Whether this build has a path. It may be asked before the backend has started. */
const isBuilt = (path) => build !== 'scalar' || !SIMD_ONLY.includes(path);

module.exports = { forcingPath, isBuilt, optionalPaths, pathCounts, pathsTaken, withoutPaths };

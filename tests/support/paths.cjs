// Reads the module's counters of which path each call took: see COUNT_PATH in cc/base.
const tf = require('@tensorflow/tfjs-core');

function takeCounts(wasm) {
  const takePath = wasm.cwrap('internal_take_path', 'string');
  const counts = {};
  for (let name; (name = takePath());) {
    counts[name] = (counts[name] ?? 0) + wasm._internal_path_count();
  }
  return counts;
}

/** Calls `run`, and returns how often it took each path, by name. `wasm` is a raw module. */
function pathCounts(run, wasm = tf.findBackend('wasm').wasm) {
  takeCounts(wasm);
  run();
  return takeCounts(wasm);
}

/** The names alone, for `toContain`. */
const pathsTaken = (run, wasm) => Object.keys(pathCounts(run, wasm));

/** The names of the paths and passes that can be turned off: see cc/runtime/paths.h. */
function optionalPaths(wasm = tf.findBackend('wasm').wasm) {
  const nameOf = wasm.cwrap('internal_path_name', 'string', ['number']);
  const names = [];
  for (let name; (name = nameOf(names.length));) names.push(name);
  return names;
}

/** Calls `run` with some of those turned off. Plans are prepared again after each change. */
function withoutPaths(names, run, wasm = tf.findBackend('wasm').wasm) {
  const known = optionalPaths(wasm);
  expect(known).toEqual(expect.arrayContaining(names));
  const allow = (allowed) =>
    names.forEach((name) => wasm._internal_allow_path(known.indexOf(name), allowed));
  allow(0);
  try {
    return run();
  } finally {
    allow(1);
  }
}

module.exports = { optionalPaths, pathCounts, pathsTaken, withoutPaths };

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

module.exports = { pathCounts, pathsTaken };

// What a contender's process or page does when the benchmark asks.
const { allowPaths, listOptionalPaths, takePathCounts } = require('../../fixtures/paths.cjs');
const { startFreshScope } = require('../sweep/fresh-scope.cjs');
const { suites } = require('../suites.cjs');
const { backends, tf, wrap } = require('./backends.cjs');
const { recordKernels } = require('./kernel-recorder.cjs');
const { loadModuleDoor, peers } = require('./platform.cjs');

const SAMPLED_VALUES = 257;
const CALLS_BEFORE_REPLAY = 2;

let call;
let peerLibrary;
let started;
let bareModule;

/** The bare module, with the backend's build and threads. */
async function loadBareModule() {
  const { load } = await loadModuleDoor();
  return (bareModule ??= await load({ build: started.build, threads: started.threads }));
}

/** Evenly spaced values of each output, by which two contenders' results are compared. */
const sampleValues = (outputs) =>
  outputs.map((output) => {
    const values = output.dataSync();
    const length = Math.min(values.length, SAMPLED_VALUES);
    return Array.from({ length }, (_, i) => values[Math.floor((i * values.length) / length)]);
  });

/** A call returns one output, or a list or a record of them. */
const listOf = (result) => (result.dataSync ? [result] : Object.values(result));

/** Starts to watch our heap. The function returned gives its peak beyond inputs and outputs. */
function watchScratch() {
  const { wasm } = tf.backend();
  if (!wasm?._memory_peak) return () => undefined;
  wasm._memory_peak();
  const bytesBeyondTensors = wasm._memory_in_use() - tf.memory().numBytes;
  return () => Math.max(0, wasm._memory_peak() - tf.memory().numBytes - bytesBeyondTensors);
}

const commands = {
  /** Resolves to the build and thread count in use, and the time that the start took. */
  async start(contender, settings) {
    const start = performance.now();
    const peer = await peers[contender]?.(settings);
    peerLibrary = peer?.library;
    // The cpu backend makes a peer's inputs.
    started = await backends[peer ? 'cpu' : contender](settings);
    return { ...started, ...peer?.info, startMs: performance.now() - start };
  },

  /** Makes a row the current one, and reports on its first call. */
  async prepare(suite, name, scale) {
    const row = suites[suite].rows[name];
    if (peerLibrary) call = await row.makeForRival(tf, peerLibrary);
    else if (row.makeForModule) call = row.makeForModule(await loadBareModule());
    else call = await (row.makeWrapped?.(tf, wrap) ?? row.make(tf, scale));
    const scratch = watchScratch();
    const start = performance.now();
    const result = await call();
    const ms = performance.now() - start;
    const report = { ms, scratchBytes: scratch(), values: sampleValues(listOf(result)) };
    tf.dispose(result);
    return report;
  },

  /**
   * Makes a row the current one afresh, with the path `without` turned off, and calls it until it
   * replays if it can. Reports how often it took each optional path, and the most that it holds.
   */
  async prepareWithout(without, suite, name, seed) {
    const { wasm } = tf.backend();
    const optional = listOptionalPaths(wasm);
    allowPaths(wasm, optional, true);
    if (without) allowPaths(wasm, [without], false);
    tf.disposeVariables();
    startFreshScope(tf);
    takePathCounts(wasm);
    const bytesBefore = wasm._memory_in_use();
    const row = suites[suite].rows[name];
    call = await (row.makeWrapped?.(tf, wrap) ?? row.make(tf, seed));
    await commands.time(CALLS_BEFORE_REPLAY);
    wasm._memory_peak();
    const ms = await commands.time(1);
    const counts = Object.entries(takePathCounts(wasm)).filter(([path]) => optional.includes(path));
    return { ms, bytes: wasm._memory_peak() - bytesBefore, counts: Object.fromEntries(counts) };
  },

  optionalPaths: () => listOptionalPaths(tf.backend().wasm),

  /** Sampled values of another call, which by now may be a replay. */
  async values() {
    const result = await call();
    const values = sampleValues(listOf(result));
    tf.dispose(result);
    return values;
  },

  /** Runs the current row `count` times, and returns the milliseconds that a call took. */
  async time(count) {
    const start = performance.now();
    for (let i = 0; i < count; i++) {
      const outputs = call();
      tf.dispose(outputs instanceof Promise ? await outputs : outputs);
    }
    return (performance.now() - start) / count;
  },

  heapBytes: () => tf.backend().wasm.HEAPU8.length,

  profile: () => recordKernels(tf, () => commands.time(1)),
};

module.exports = { commands };

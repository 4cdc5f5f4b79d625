// Starts and ends the backend around a test file, and runs code on either backend.
const tf = require('@tensorflow/tfjs-core');
require('@tensorflow/tfjs-backend-cpu');
// Registers the gradients, which tfjs-core's CommonJS build leaves out.
require('@tensorflow/tfjs-layers');
const { getBuildInfo, setThreadsCount } = require('tfjs-wasm-kernels');
const builds = require('./builds.cjs');

// Silences the cpu backend's advice to install another.
tf.findBackend('cpu').firstUse = false;

const wasmFactory = tf.findBackendFactory('wasm');

/** Starts the project's build, and checks that it is the one that runs. */
async function startBackend({ build = builds.build, threads = 2 } = {}) {
  const count = builds.has(build, 'threads') ? threads : 1;
  for (const [flag, value] of Object.entries(builds.flagsFor(build))) tf.env().set(flag, value);
  setThreadsCount(count);
  expect(await tf.setBackend('wasm')).toBe(true);
  expect(getBuildInfo()).toMatchObject({ build, threads: count });
}

/** Ends the workers and frees the heap. `startBackend` may follow. */
function stopBackend() {
  tf.removeBackend('wasm');
  tf.registerBackend('wasm', wasmFactory, 2);
}

/**
 * Runs the tests of the enclosing file or `describe` on the backend. Each test's tensors are
 * disposed after it, and it fails if the backend then holds more buffers than before.
 */
function useBackend(options) {
  let buffers;
  beforeAll(() => startBackend(options));
  beforeEach(() => {
    buffers = tf.backend().numDataIds();
    tf.engine().startScope();
  });
  afterEach(async () => {
    await tf.setBackend('wasm');
    tf.engine().endScope();
    tf.disposeVariables();
    const leaked = tf.backend().numDataIds() - buffers;
    if (leaked > 0) throw new Error(`The test leaked ${leaked} of the backend's buffers.`);
  });
  afterAll(stopBackend);
}

/** Calls `run` with the cpu backend active. Switching between started backends is synchronous. */
function onCpu(run) {
  const previous = tf.getBackend();
  void tf.setBackend('cpu');
  try {
    return run();
  } finally {
    void tf.setBackend(previous);
  }
}

module.exports = { onCpu, startBackend, stopBackend, useBackend };

// Starts one of the backends. Ours and the incumbent both register 'wasm', so each needs a process
// or a page of its own.
const builds = require('../../builds.json');
const { loadIncumbent, loadOurs } = require('./platform.cjs');

const tf = {
  ...require('@tensorflow/tfjs-core'),
  ...require('@tensorflow/tfjs-converter'),
  ...require('@tensorflow/tfjs-layers'),
};

async function activate(name) {
  if (!(await tf.setBackend(name))) throw new Error(`The ${name} backend did not start.`);
}

const has = (build, feature) => builds[build].features.includes(feature);

let wrapper =
  (fn) =>
  (...args) =>
    tf.tidy(() => fn(...args));

/** Compiles a function where the contender does, and else only tidies up after it. */
const wrap = (fn) => wrapper(fn);

/** Each resolves to the build and the thread count that it really runs with. */
const backends = {
  async ours({ build, threads }) {
    const backend = await loadOurs();
    tf.env().set('WASM_HAS_SIMD_SUPPORT', has(build, 'simd'));
    tf.env().set('WASM_HAS_RELAXED_SIMD_SUPPORT', has(build, 'relaxed_simd'));
    tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', has(build, 'threads'));
    backend.setThreadsCount(threads);
    await activate('wasm');
    return backend.getBuildInfo();
  },

  async compiled(settings) {
    const info = await backends.ours(settings);
    const { compile, compileModels } = await loadOurs();
    compileModels(tf);
    wrapper = compile;
    return info;
  },

  /** Its host has turned V8's revectoriser on. */
  revectorised: (settings) => backends.compiled(settings),

  async incumbent({ build, threads }) {
    const backend = await loadIncumbent();
    if (!has(build, 'simd')) tf.env().set('WASM_HAS_SIMD_SUPPORT', false);
    if (threads === 1) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
    backend.setThreadsCount(threads);
    await activate('wasm');
    return { threads: backend.getThreadsCount() };
  },

  async cpu() {
    require('@tensorflow/tfjs-backend-cpu');
    tf.env().set('PROD', true); // Silences its advice to install tfjs-node.
    await activate('cpu');
    return { threads: 1 };
  },
};

module.exports = { tf, backends, wrap };

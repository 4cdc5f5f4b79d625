// Loads models on the build under test.
const { readFileSync } = require('node:fs');
const { loadModel } = require('tfjs-wasm-kernels/model');
const builds = require('../../../builds.json');

let compiled;

/** Compiled once, or each model would start on code that V8 has yet to optimise. */
const binary = () =>
  (compiled ??= new WebAssembly.Module(
    readFileSync(
      require.resolve(`tfjs-wasm-kernels/dist/${builds[globalThis.TEST_BUILD].file}.wasm`),
    ),
  ));

const load = (source, options) => loadModel(source, { binary: binary(), threads: 1, ...options });

/** Resolves to what `use(model)` gives, and disposes of the model. */
async function withModel(source, use, options) {
  const model = await load(source, options);
  try {
    return await use(model);
  } finally {
    model.dispose();
  }
}

module.exports = { load, withModel };

// Which of the builds in builds.json a test file runs on.
const builds = require('../../builds.json');

/** Set by the Jest project. */
const build = globalThis.TEST_BUILD;

const has = (name, feature) => builds[name].features.includes(feature);

/** The tf.js flags that make the loader choose the build `name`. */
const flagsFor = (name) => ({
  WASM_HAS_SIMD_SUPPORT: has(name, 'simd'),
  WASM_HAS_RELAXED_SIMD_SUPPORT: has(name, 'relaxed_simd'),
  WASM_HAS_MULTITHREAD_SUPPORT: has(name, 'threads'),
});

module.exports = { build, flagsFor, has };

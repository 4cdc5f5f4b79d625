// The specs that tfjs-core ships for backends, all of them. The five that Jest reports as skipped
// are switched off in tfjs-core itself, and are not in the count.
const tf = require('@tensorflow/tfjs-core');
const { getBuildInfo } = require('tfjs-wasm-kernels');
const { build, flagsFor } = require('../support/builds.cjs');
const { installJasmine } = require('./jasmine.cjs');

// Some specs log on purpose.
console.log = console.warn = () => {};

const declared = installJasmine();
tf.declareSpecs({ name: build, backendName: 'wasm', isDataSync: true, flags: flagsFor(build) });

test('every spec of tfjs-core is declared', () => {
  expect([tf.version_core, declared.length]).toEqual(['4.22.0', 4225]);
});

test("the specs' flags choose this project's build", async () => {
  tf.env().setFlags(flagsFor(build));
  await tf.setBackend('wasm');
  expect(getBuildInfo().build).toBe(build);
  tf.engine().reset();
});

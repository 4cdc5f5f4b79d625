// Ordinary models are none the worse for extendOps.
const converter = require('@tensorflow/tfjs-converter');
const { compile, extendOps } = require('tfjs-wasm-kernels');
const { models } = require('../../fixtures/models.cjs');
const { expectEachValues, snapshots } = require('../support/compare.cjs');
const { startBackend, stopBackend, tf } = require('../support/index.cjs');

const NAMES = ['facemesh', 'movenet_lightning', 'selfie'];

const before = {};
const load = (name) => models[name].make({ ...tf, ...converter });

beforeAll(async () => {
  await startBackend();
  for (const name of NAMES) before[name] = await load(name);
  extendOps(converter);
});
afterAll(stopBackend);

test.each(NAMES)('%s runs the same kernels, with the same results', async (name) => {
  const observe = async (run) => {
    const { kernels, newTensors, result } = await tf.profile(run);
    const names = kernels.map((kernel) => kernel.name).filter((each) => /Conv2D|Native/.test(each));
    return { names, newTensors, results: snapshots(result) };
  };
  expect(await observe(await load(name))).toEqual(await observe(before[name]));
});

test.each(NAMES)('%s still compiles', async (name) => {
  const run = await load(name);
  const compiled = compile(run);
  const [, , replayed] = [1, 2, 3].map(() => snapshots(compiled()));
  expect(compiled.info()).toMatchObject({ replays: 1, reason: undefined });
  expectEachValues(replayed, snapshots(run()), { tolerance: 1e-3 });
  compiled.dispose();
});

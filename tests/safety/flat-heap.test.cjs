// A page that runs for hours stays the size that it had after warming up.
const { loadModel } = require('../models/run-model.cjs');
const { randomNumbers, sample, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { programNames, runProgram } = require('./programs/index.cjs');

const ALLOWED_GROWTH = 2 * 2 ** 20;

beforeEach(() => startBackend());
afterEach(stopBackend);

/** The heap has room to spare, which would hide a slow leak; the count of bytes in use does not. */
async function expectFlatDuring(run) {
  const { wasm } = tf.backend();
  const [heap, inUse] = [wasm.wasmMemory.buffer.byteLength, wasm._memory_in_use()];
  await run();
  expect(wasm.wasmMemory.buffer.byteLength - heap).toBeLessThanOrEqual(ALLOWED_GROWTH);
  expect(wasm._memory_in_use() - inUse).toBeLessThanOrEqual(ALLOWED_GROWTH / 8);
}

const random = randomNumbers(1);
const between = (min, max) => min + Math.floor(random() * (max - min + 1));

test('50,000 calls with ever-changing shapes, bounds and weights', async () => {
  const runAll = (size) => programNames.forEach((name) => runProgram(name, size()));
  runAll(() => ({ n: 9, c: 17 }));
  const engine = tf.engine();
  const { runKernel } = engine;
  let calls = 0;
  engine.runKernel = (...args) => (calls++, runKernel.apply(engine, args));
  await expectFlatDuring(() => {
    while (calls < 50_000) runAll(() => ({ n: between(3, 9), c: between(2, 17) }));
  });
  engine.runKernel = runKernel;
}, 300_000);

test('lasting weights that meet ever-changing images, biases and bounds', async () => {
  const weights = (...shape) => sample(shape).tensor();
  const [dense, spatial, perChannel] = [
    weights(16, 16),
    weights(3, 3, 16, 16),
    weights(3, 3, 16, 1),
  ];
  const step = (height, width) =>
    tf.tidy(() => {
      const x = tf.fill([1, height, width, 16], 1);
      const common = {
        bias: tf.fill([16], random()),
        activation: 'leakyrelu',
        leakyreluAlpha: random(),
      };
      const window = { ...common, x, strides: between(1, 2), pad: 'same' };
      tf.fused.conv2d({ ...window, filter: spatial });
      tf.fused.depthwiseConv2d({ ...window, filter: perChannel });
      tf.fused.matMul({ ...common, a: tf.reshape(x, [-1, 16]), b: dense });
      tf.clipByValue(x, -random(), random());
    });
  for (let i = 0; i < 20; i++) step(24 - i, 24);
  await expectFlatDuring(() => {
    for (let i = 0; i < 3000; i++) step(between(1, 24), between(1, 24));
  });
});

test('40,000 clips with ever-changing bounds', () => {
  const x = sample([4]).tensor();
  const heapBytes = () => tf.backend().wasm.HEAPU8.length;
  const before = heapBytes();
  for (let i = 0; i < 40_000; i++) tf.clipByValue(x, -1, 1 + i / 1024).dispose();
  expect(heapBytes()).toBe(before);
});

test('1,000 frames of a real model', async () => {
  const frame = await loadModel('facedetect_short');
  for (let i = 0; i < 3; i++) await frame();
  await expectFlatDuring(async () => {
    for (let i = 0; i < 1000; i++) await frame();
  });
}, 300_000);

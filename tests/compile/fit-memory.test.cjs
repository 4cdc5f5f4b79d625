// Compiled training takes less memory than eager training, also while it is recorded.
const { layers } = require('@tensorflow/tfjs-layers');
const { compile } = require('tfjs-wasm-kernels');
const { expectValues, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { labels, noise, runCompiled, stack } = require('./fitting.cjs');
const { fillHeap, replay, times } = require('./support.cjs');

const MIB = 2 ** 20;

async function withNewHeap(run) {
  await startBackend();
  try {
    return await run();
  } finally {
    tf.disposeVariables();
    stopBackend();
  }
}

/** Eight whole batches and two short ones, whose activations have 1 MiB each. */
async function train(beforeFit = () => {}) {
  const block = () => [
    layers.conv2d({ filters: 16, kernelSize: 1 }),
    layers.batchNormalization(),
    layers.reLU({ maxValue: 6 }),
  ];
  const head = [layers.globalAveragePooling2d({}), layers.dense({ units: 3 })];
  const model = stack([64, 64, 1], ...times(4, block).flat(), ...head);
  model.compile({ optimizer: 'adam', loss: 'meanSquaredError' });
  const [x, y] = [noise([18, 64, 64, 1]), labels(18, 3)];
  beforeFit();
  const options = { batchSize: 4, epochs: 2, shuffle: false, verbose: 0, validationData: [x, y] };
  const { history } = await model.fit(x, y, options);
  return { losses: history.loss, heap: tf.memory().numBytesInHeapAllocated };
}

let eager;
beforeAll(async () => (eager = await withNewHeap(train)));

const expectEagerLosses = ({ losses }) =>
  expect(losses).toEqual(eager.losses.map((loss) => expect.closeTo(loss, 5)));

test('the heap stays smaller', async () => {
  const { result, eagerSteps } = await withNewHeap(() => runCompiled(() => train()));
  expectEagerLosses(result);
  expect(eagerSteps).toBe(5);
  expect(result.heap).toBeLessThan(0.75 * eager.heap);
});

test('it fits a heap that is too small for eager training', async () => {
  const cramped = () => train(() => fillHeap(48 * MIB));
  const { result, eagerSteps } = await withNewHeap(() => runCompiled(cramped));
  expectEagerLosses(result);
  expect(eagerSteps).toBe(5);
  await withNewHeap(async () => {
    await expect(cramped()).rejects.toThrow('out of memory');
  });
});

describe('a recording frees what the backward pass has spent, and no more', () => {
  const identity = (x) => tf.customGrad((value) => ({ value, gradFunc: (dy) => dy }))(x);
  const branches = (y) => tf.addN([y, tf.sin(y), y, tf.mul(y, y)]);
  test.each([
    ['with a value that is read often', tf.grad((x) => branches(tf.tanh(x)))],
    ['with a gradient that is passed on', tf.grad((x) => branches(identity(identity(tf.exp(x)))))],
    ['with outputs that are not used', tf.grad((x) => tf.stack(tf.unstack(tf.exp(x)).slice(1)))],
    ['with a given dy', (x) => ((dy) => tf.add(tf.grad(tf.sin)(x, dy), dy))(tf.cos(x))],
    ['in a second derivative', tf.grad(tf.grad((x) => branches(tf.tanh(x))))],
    ['with two passes', (x) => tf.grad(branches)(tf.grad(branches)(x))],
  ])('%s', (_, fn) =>
    withNewHeap(() => {
      const [step, x] = [compile(fn), noise([3, 2])];
      const expected = fn(x);
      expectValues(step(x), expected);
      expectValues(replay(step, x), expected);
    }),
  );
});

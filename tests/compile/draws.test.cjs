// A replay draws its random numbers afresh, in the module.
const tfl = require('@tensorflow/tfjs-layers');
const {
  expectValues,
  randomNumbers,
  startBackend,
  stopBackend,
  tf,
} = require('../support/index.cjs');
const { noise, runCompiled, stack } = require('./fitting.cjs');
const { compile } = require('tfjs-wasm-kernels');
const { numbersOf, replay, times } = require('./support.cjs');

const { layers } = tfl;

const { random } = Math;
beforeAll(() => startBackend());
beforeEach(() => (Math.random = randomNumbers(1)));
afterEach(() => (Math.random = random));
afterAll(stopBackend);

const COUNT = 20000;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function correlation(a, b) {
  const [u, v] = [a, b].map((values) => ((m) => values.map((x) => x - m))(mean(values)));
  const dot = (p, q) => mean(p.map((x, i) => x * q[i]));
  return dot(u, v) / Math.sqrt(dot(u, u) * dot(v, v));
}

const expectIndependent = (a, b) =>
  expect(Math.abs(correlation(a, b))).toBeLessThan(4 / Math.sqrt(a.length));

/** Kolmogorov and Smirnov's test for two samples of one size, at a level of 1 in 10,000. */
function expectSameLaw(a, b) {
  const [u, v] = [a, b].map((values) => Float32Array.from(values).sort());
  let distance = 0;
  for (let i = 0, j = 0; i < u.length && j < v.length;) {
    const value = Math.min(u[i], v[j]);
    while (u[i] === value) i++;
    while (v[j] === value) j++;
    distance = Math.max(distance, Math.abs(i - j) / u.length);
  }
  expect(distance).toBeLessThan(2.23 * Math.sqrt(2 / u.length));
}

const inTraining = (layer) => (x) => layer.apply(x, { training: true });

describe.each([
  ['tf.randomUniform', () => (x) => tf.randomUniform(x.shape)],
  ['tf.randomNormal', () => (x) => tf.randomNormal(x.shape)],
  ['tf.dropout', () => (x) => tf.dropout(x, 0.6)],
  ['Dropout', () => inTraining(layers.dropout({ rate: 0.3 }))],
  ['SpatialDropout1D', () => inTraining(layers.spatialDropout1d({ rate: 0.2 }))],
  ['AlphaDropout', () => inTraining(layers.alphaDropout({ rate: 0.4 }))],
  ['GaussianNoise', () => inTraining(layers.gaussianNoise({ stddev: 0.25 }))],
  ['GaussianDropout', () => inTraining(layers.gaussianDropout({ rate: 0.2 }))],
])('%s', (_, make) => {
  test('has its eager distribution, anew at each use and in each replay', () => {
    const [draw, x] = [make(), tf.fill([100, 1, COUNT / 100], 2)];
    const step = compile((input) => [draw(input), draw(input)]);
    const [[first, second], [next]] = times(2, () => replay(step, x).map(numbersOf));
    expect(first.every(Number.isFinite)).toBe(true);
    expectSameLaw(first, numbersOf(draw(x)));
    expectIndependent(first, second);
    expectIndependent(first, next);
    expectIndependent(second, next);
    expectIndependent(first.slice(1), first.slice(0, -1));
    step.dispose();
  });
});

test('a mask with a shape of its own is broadcast', () => {
  const step = compile(inTraining(layers.dropout({ rate: 0.5, noiseShape: [1, 64] })));
  const [first, second] = replay(step, tf.ones([2, 64])).arraySync();
  expect(first).toEqual(second);
  expect(new Set(first)).toEqual(new Set([0, 2]));
  step.dispose();
});

test('a new rate or deviation counts', () => {
  const [layer, x] = [layers.gaussianNoise({ stddev: 1 }), tf.zeros([1, COUNT])];
  const step = compile(inTraining(layer));
  replay(step, x);
  layer.stddev = 3;
  expectSameLaw(numbersOf(replay(step, x)), numbersOf(tf.randomNormal([COUNT], 0, 3)));
  step.dispose();
});

test('the numbers follow from Math.random, so a program that seeds it repeats', () => {
  const step = compile(() => tf.randomUniform([8]));
  replay(step);
  const [first, second] = times(2, () => ((Math.random = randomNumbers(5)), step()));
  expectValues(second, first);
  step.dispose();
});

test.each([
  ['other bounds', () => tf.randomUniform([COUNT], 0, 2)],
  ['another mean', () => tf.randomNormal([COUNT], 1)],
  ['integers', () => tf.randomUniformInt([COUNT], 0, 5)],
  ['a truncated distribution', () => tf.truncatedNormal([COUNT])],
  ['a seed that is drawn', () => tf.randomUniform([COUNT], 0, 1, 'float32', Math.random())],
])('a draw with %s stays eager', (_, draw) => {
  const step = compile(draw);
  for (const each of times(3, () => step())) expectSameLaw(numbersOf(each), numbersOf(draw()));
  expect(step.info()).toMatchObject({ replays: 0, reason: expect.stringMatching(/random/) });
});

test('a draw that is read stays eager', () => {
  const step = compile(() => tf.scalar(tf.randomUniform([]).arraySync()));
  expect(new Set(times(8, () => step().arraySync())).size).toBe(8);
  expect(step.info().reason).toMatch(/reads a value/);
});

describe('in training', () => {
  test.each([
    ['Dropout', () => layers.dropout({ rate: 0.5 })],
    ['GaussianDropout', () => layers.gaussianDropout({ rate: 0.5 })],
  ])('%s has the same mask forwards and backwards, and a new one at each step', async (_, make) => {
    const { result: masks, eagerSteps } = await runCompiled(async () => {
      const model = stack([1], layers.dense({ units: 64, useBias: false }), make());
      model.compile({ optimizer: tf.train.sgd(1), loss: (y, p) => tf.sum(tf.mul(y, p)) });
      const [x, y, found] = [tf.ones([1, 1]), tf.ones([1, 64]), []];
      for (let step = 0; step < 8; step++) {
        const before = noise([1, 64], step + 1);
        model.setWeights([before]);
        const loss = await model.trainOnBatch(x, y);
        // The loss is the weights times the mask, so its gradient is the mask.
        const mask = tf.sub(before, model.getWeights()[0]);
        expect(loss).toBeCloseTo(tf.sum(tf.mul(before, mask)).arraySync(), 4);
        found.push(numbersOf(tf.round(mask)).join());
      }
      return found;
    });
    expect([new Set(masks).size, eagerSteps]).toEqual([8, 2]);
  });

  const options = { units: 6, dropout: 0.5, recurrentDropout: 0.5, recurrentInitializer: 'zeros' };
  test.each([
    ['an LSTM', () => layers.lstm(options), 10],
    ['a GRU', () => layers.gru(options), 10],
    ['a SimpleRNN', () => layers.simpleRNN(options), 10],
    ['a Bidirectional', () => layers.bidirectional({ layer: layers.gru(options) }), 10],
    // tfjs-layers never renews the masks of a cell in a plain RNN.
    ['a bare cell', () => layers.rnn({ cell: layers.gruCell(options) }), 1],
  ])('%s has new masks as often as it has eagerly', async (_, make, distinct) => {
    async function countLosses() {
      const model = stack([3, 8], make(), layers.dense({ units: 1 }));
      model.compile({ optimizer: tf.train.sgd(0), loss: 'meanSquaredError' });
      const losses = new Set();
      while (model.optimizer.iterations < 10) {
        losses.add((await model.trainOnBatch(noise([4, 3, 8]), noise([4, 1]))).toPrecision(6));
      }
      return losses.size;
    }
    const { result, eagerSteps } = await runCompiled(countLosses);
    expect([await countLosses(), result]).toEqual([distinct, distinct]);
    expect(eagerSteps).toBeLessThanOrEqual(3);
  });
});

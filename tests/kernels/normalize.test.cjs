// Softmax, batch normalisation and local response normalisation.
const {
  arb,
  builders: { i32 },
  expectSameAsCpu,
  fc,
  forAll,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');

test('softmax agrees with the cpu backend, small weights included', () => {
  const logits = arb.data(arb.shape({ minRank: 1, large: 30_000 }), {
    kind: arb.oneOf('real', 'special'),
    max: arb.oneOf(2, 120),
  });
  // Each backend rounds an exponential, a sum, and a quotient, the first two a few times over.
  const tolerance = { relative: 16 * ROUNDOFF, absolute: 2 ** -126 };
  forAll(logits, (x) => expectSameAsCpu(tf.softmax, [x], { tolerance }), {
    runs: 80,
    examples: [sample([50_001]), ...[2, 21, 31, 32, 33].map((length) => sample([701, length]))],
  });
});

test.each([
  ['softmax/short-rows', 31],
  ['softmax/long-rows', 32],
])('%s takes rows of %i', (path, length) =>
  expect(pathsTaken(() => tf.softmax(tf.ones([5, length])))).toContain(path),
);

describe('batchNorm', () => {
  const inputs = (parameterShape) =>
    arb.shape({ minRank: 1, maxRank: 5, maxDim: 4, large: 30_000 }).chain((shape) => {
      const parameter = (options) => arb.data(parameterShape(shape), options);
      const optional = fc.option(parameter(), { nil: undefined, freq: 3 });
      return fc.tuple(arb.data(shape), parameter(), parameter({ min: 0.1 }), optional, optional);
    });

  /** Either side rounds up to six times, each time something no larger than this. */
  function toleranceOf([x, mean, variance, offset, scale]) {
    const [centred, spread] = [tf.sub(x.tensor(), mean.tensor()), tf.sqrt(variance.tensor())];
    const scaled = tf.abs(tf.div(tf.mul(centred, scale?.tensor() ?? 1), spread));
    const magnitudes = tf.add(scaled, tf.abs(offset?.tensor() ?? 0));
    return { absolute: tf.mul(magnitudes, 12 * ROUNDOFF).dataSync() };
  }

  test('agrees with the cpu backend for each channel', () => {
    forAll(
      inputs((shape) => shape.slice(-1)),
      (given) => expectSameAsCpu(tf.batchNorm, given, { tolerance: toleranceOf(given) }),
    );
  });

  // The cpu backend's kernel cycles through the parameters instead.
  test('broadcasts each parameter on its own', () => {
    const definition = (x, mean, variance, offset = 0, scale = 1) =>
      tf.add(tf.div(tf.mul(tf.sub(x, mean), scale), tf.sqrt(tf.add(variance, 0.001))), offset);
    const either = (...given) => (tf.getBackend() === 'cpu' ? definition : tf.batchNorm)(...given);
    forAll(
      inputs((shape) => fc.tuple(...shape.map((length) => arb.oneOf(length, 1)))),
      (given) => expectSameAsCpu(either, given, { tolerance: toleranceOf(given) }),
    );
  });

  test('keeps the digits of data far from zero', () => {
    const x = sample([9, 5], { min: 1e5, max: 1e5 + 1 });
    const run = (x) => tf.batchNorm(x, tf.fill([5], 1e5), tf.fill([5], 0.1));
    expectSameAsCpu(run, [x], { tolerance: { relative: 12 * ROUNDOFF } });
  });

  test('names a parameter that does not broadcast', () => {
    const run = () => tf.batchNorm(tf.ones([2, 4]), tf.ones([3]), tf.ones([4]));
    expect(run).toThrow(/FusedBatchNorm: mean_shape is \[3\]/);
  });
});

test('local response normalisation and its gradient agree with the cpu backend', () => {
  const inputs = {
    shape: arb.shape({ minRank: 4, large: false }),
    radius: arb.oneOf(0, 1, 2, 3, 5, 12, 2 ** 30),
    bias: arb.oneOf(0.5, 2),
    alpha: arb.oneOf(1e-4, 1),
    beta: arb.oneOf(0.5, 0.75, 0.3, 2),
  };
  const agrees = ({ shape, radius, bias, alpha, beta }) => {
    const run = (x, dy) => {
      const y = tf.localResponseNormalization(x, radius, bias, alpha, beta);
      const attrs = { depthRadius: radius, bias, alpha, beta };
      return [y, tf.engine().runKernel('LRNGrad', { x, y, dy }, attrs)];
    };
    // The roundings of a window's sum grow as the root of its width, and the power scales them.
    // Values and gradients are below 2, and the windows add about 2β times the direct term.
    const window = Math.min(2 * radius + 1, shape[3]);
    const roundings = 8 + (1 + beta) * Math.sqrt(window);
    const tolerance = { absolute: roundings * ROUNDOFF * 2 * bias ** -beta * (1 + 2 * beta) };
    expectSameAsCpu(run, [sample(shape), sample(shape, { seed: 2 })], { tolerance });
  };
  const threaded = { shape: [1, 20, 20, 33], radius: 2, bias: 1, alpha: 1, beta: 0.75 };
  forAll(inputs, agrees, {
    runs: 60,
    examples: [threaded, { ...threaded, shape: [1, 50, 60, 2] }],
  });
});

test('a NaN reaches only the windows of local response normalisation that hold it', () => {
  const x = () => tf.tensor([1, NaN, 2, 3, 4, 5, 6, 7, 8], [1, 1, 1, 9]);
  expectSameAsCpu(() => tf.localResponseNormalization(x(), 2), [], {
    tolerance: { relative: 8 * ROUNDOFF },
  });
});

testCases([
  {
    what: 'Batch normalisation reads an integer input as numbers.',
    run: (tf) => {
      const x = i32(tf, [10, 20, 30, 40], [2, 2]);
      return [tf.cast(tf.batchNorm(x, [2, 4], [3, 3], undefined, undefined, 1), 'float32')];
    },
  },
  {
    what: 'Softmax gives zero weight to logits masked with minus infinity.',
    run: (tf) => [tf.softmax(tf.tensor([0.5, -Infinity, -Infinity, 1, 2, -1e9], [2, 3]))],
  },
]);

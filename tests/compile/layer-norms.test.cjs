// The fusion of layer norms: each spelling, its error, and the look-alikes that it must leave alone.
const layers = require('@tensorflow/tfjs-layers');
const { arb, expectValues, forAll, sample, tf } = require('../support/index.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

const EPSILON = 2 ** -10;
const random = (shape, seed = 1) => sample(shape, { seed }).tensor();

/** Replays `fn`, and returns its result and the first name in each of its steps. */
function planned(fn, ...inputs) {
  const step = compiled(fn);
  const result = replay(step, ...inputs);
  const steps = step.describe().match(/(?<== )\w+/g);
  step.dispose();
  return { result, steps };
}

const times = (x, gain) => (gain ? tf.mul(x, gain) : x);
const plus = (x, offset) => (offset ? tf.add(x, offset) : x);
const rsqrt = (variance) => tf.rsqrt(tf.add(variance, EPSILON));
const sqrt = (variance) => tf.sqrt(tf.add(EPSILON, variance));

function moments(x, { axes = -1, gain, offset } = {}) {
  const { mean, variance } = tf.moments(x, axes, true);
  return plus(times(tf.mul(tf.sub(x, mean), rsqrt(variance)), gain), offset);
}

/** `finish` takes the centred values, the variance and the gain. */
const centring =
  (square, finish) =>
  (x, { axes, gain, offset }) => {
    const mean = tf.mean(x, axes, true);
    const centred = tf.sub(x, mean);
    return plus(finish(centred, tf.mean(square(centred, x, mean), axes, true), gain), offset);
  };
const dividing = (centred, variance, gain) => times(tf.div(centred, sqrt(variance)), gain);

/** `shift` takes the mean, the factor and the offset. */
const keras =
  (shift) =>
  (x, { axes, gain, offset }) => {
    const mean = tf.mean(x, axes, true);
    const factor = times(rsqrt(tf.mean(tf.squaredDifference(x, mean), axes, true)), gain);
    return tf.add(tf.mul(x, factor), shift(mean, factor, offset));
  };
const negated = (mean, factor, offset) => plus(tf.mul(tf.neg(mean), factor), offset);

const SPELLINGS = {
  moments,
  onnx: centring((d) => tf.pow(d, 2), dividing),
  'a product for the square': centring((d) => tf.mul(d, d), dividing),
  'the gain first': centring(
    (d) => tf.square(d),
    (d, variance, gain) => tf.div(times(d, gain), sqrt(variance)),
  ),
  'the gain in the factor': centring(
    (_, x, mean) => tf.squaredDifference(mean, x),
    (d, variance, gain) => tf.mul(times(tf.reciprocal(sqrt(variance)), gain), d),
  ),
  'one over the root': centring(
    (d) => tf.square(d),
    (d, variance, gain) => tf.mul(d, tf.div(gain ?? 1, sqrt(variance))),
  ),
  'batch norm': (x, { axes, gain, offset }) => {
    const { mean, variance } = tf.moments(x, axes, true);
    const ranked = (each) =>
      each &&
      tf.reshape(
        each,
        mean.shape.map((_, axis) => each.shape.at(axis - x.rank) ?? 1),
      );
    return tf.batchNorm(x, mean, variance, ranked(offset), ranked(gain), EPSILON);
  },
  reshapes: (x, { axes, gain, offset }) => {
    const rows = tf.reshape(x, [...x.shape.slice(0, axes[0]), -1]);
    const { mean, variance } = tf.moments(rows, -1);
    const centred = tf.sub(rows, tf.expandDims(mean, -1));
    const standard = tf.mul(centred, tf.expandDims(rsqrt(variance), -1));
    return plus(times(tf.reshape(standard, x.shape), gain), offset);
  },
  'keras 2': keras((mean, factor, offset) =>
    offset ? tf.sub(offset, tf.mul(mean, factor)) : negated(mean, factor),
  ),
  'keras 3': keras(negated),
};

/** Compares with float64, within the bound of docs/differences.md. */
function expectLayerNorm(actual, x, length, gain, offset) {
  const [values, absolute] = [[], []];
  const average = (list) => list.reduce((sum, value) => sum + value) / length;
  for (let first = 0; first < x.length; first += length) {
    const row = Array.from(x.subarray(first, first + length));
    const mean = average(row);
    const spread = Math.sqrt(average(row.map((value) => (value - mean) ** 2)) + EPSILON);
    const largest = row.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const roundings = (Math.min(length, 84) + 8) * (1 + largest / spread);
    row.forEach((value, i) => {
      const [z, factor, term] = [(value - mean) / spread, gain?.[i] ?? 1, offset?.[i] ?? 0];
      values.push(z * factor + term);
      absolute.push(ROUNDOFF * (roundings * Math.abs(factor) * (1 + Math.abs(z)) + Math.abs(term)));
    });
  }
  expectValues(actual, Float64Array.from(values), { tolerance: { absolute } });
}

describe.each(Object.entries(SPELLINGS))('a layer norm spelt with %s', (name, spell) => {
  test('is one step, within its bound', () => {
    const cases = {
      outer: arb.oneOf([1], [2], [7], [3, 5], [70]),
      inner: arb.oneOf([2], [3], [7], [16], [45], [384], [1100], [3, 5]),
      centre: arb.oneOf(0, 0, 30, -4000),
      hasGain: arb.oneOf(true, false),
      hasOffset: arb.oneOf(true, false),
      seed: arb.seed,
    };
    forAll(
      cases,
      ({ outer, inner, centre, hasGain, hasOffset, seed }) => {
        const x = sample([...outer, ...inner], { seed, min: centre - 2, max: centre + 2 });
        const [gain, offset] = [hasGain, hasOffset].map((has, i) =>
          has ? sample(inner, { seed: seed + i + 1 }) : undefined,
        );
        const axes = inner.map((_, axis) => outer.length + axis);
        const parameters = { axes, gain: gain?.tensor(), offset: offset?.tensor() };
        const { result, steps } = planned((input) => spell(input, parameters), x.tensor());
        expect(steps).toEqual(['LayerNorm']);
        expectLayerNorm(
          result,
          x.values,
          tf.util.sizeFromShape(inner),
          gain?.values,
          offset?.values,
        );
      },
      { runs: 12 },
    );
  });

  test.each([0, 1])('treats NaN, infinities and constant rows as eagerly, in case %i', (index) => {
    const rows = [
      [1, NaN, 3, 4],
      [1, 2, Infinity, 4],
      [-Infinity, 2, 3, Infinity],
      [0, 0, 0, 0],
      [8, 8, 8, 8],
      [1e30, -1e30, 1e30, -1e30],
    ];
    const parameters = [{}, { gain: tf.tensor([1, -2, 0, 4]), offset: tf.tensor([1, 2, 3, 4]) }];
    const fn = (x) => spell(x, { axes: [1], ...parameters[index] });
    const x = tf.tensor(rows);
    const { result, steps } = planned(fn, x);
    expect(steps).toEqual(['LayerNorm']);
    expectValues(result, fn(x), { tolerance: 0 });
  });
});

test.each([{}, { center: false }, { scale: false }, { axis: [1, 2] }])(
  'the layer of tf.layers is one step, given %j',
  (options) => {
    const x = sample([3, 5, 12]);
    const layer = layers.layers.layerNormalization({ epsilon: EPSILON, ...options });
    const model = layers.sequential({
      layers: [layers.layers.inputLayer({ inputShape: [5, 12] }), layer],
    });
    model.setWeights(model.weights.map(({ shape }, i) => random(shape, i + 2)));
    const { result, steps } = planned((input) => model.predict(input), x.tensor());
    expect(steps).toEqual(['LayerNorm']);
    const [gain, offset] = [layer.gamma, layer.beta].map((each) => each?.read().dataSync());
    expectLayerNorm(result, x.values, options.axis ? 60 : 12, gain, offset);
    model.dispose();
  },
);

test('the mean and variance have their eager bits, even where a constant row is far from its mean', () => {
  const cases = {
    rows: arb.int(1, 9),
    length: arb.oneOf(3, 11, 12, 100, 1024, 1025, 13_000, 32_768),
    spread: arb.oneOf(0, 1, 1e6),
    seed: arb.seed,
  };
  forAll(
    cases,
    ({ rows, length, spread, seed }) => {
      const x = sample([rows, length], { seed, min: 1e6 / 3 - spread, max: 1e6 / 3 + spread });
      const inputs = [x.tensor(), random([length], seed), random([], seed)];
      const fn = (input, gain, offset) => moments(input, { gain, offset });
      const { result, steps } = planned(fn, ...inputs);
      expect(steps).toEqual(['LayerNorm']);
      expectValues(result, fn(...inputs));
    },
    { runs: 25 },
  );
});

describe('on a square matrix, where any broadcast fits,', () => {
  const SIDE = 6;
  const mean = (x, axis = 1) => tf.mean(x, axis, true);
  const standard = (x, m = mean(x), variance = mean(tf.square(tf.sub(x, m)))) =>
    tf.mul(tf.sub(x, m), rsqrt(variance));
  const variance = (x) => mean(tf.square(tf.sub(x, mean(x))));
  const vector = (y) => tf.max(y, 0);

  function stepsOf(fn) {
    const inputs = [random([SIDE, SIDE], 1), random([SIDE, SIDE], 2)];
    const { result, steps } = planned(fn, ...inputs);
    const expected = [fn(...inputs)].flat();
    [result].flat().forEach((each, i) => expectValues(each, expected[i]));
    return steps;
  }

  test.each(
    Object.entries({
      'the other axis': (x) => moments(x, { axes: 0 }),
      'a mean that is read as a row': (x) => standard(x, tf.mean(x, 1)),
      'a mean of columns that is read as a column': (x) =>
        standard(x, tf.reshape(mean(x, 0), [SIDE, 1])),
      'a variance that is read as a row': (x) =>
        standard(x, mean(x), tf.reshape(variance(x), [SIDE])),
      'the variance of all': (x) => standard(x, mean(x), tf.mean(tf.square(tf.sub(x, mean(x))))),
      'the variance about another mean': (x) =>
        standard(x, mean(x), mean(tf.square(tf.sub(x, tf.mean(x))))),
      'the mean of another tensor': (x, y) => standard(x, mean(y)),
      'the variance of another tensor': (x, y) => standard(x, mean(x), variance(y)),
      'a sum for the mean': (x) => standard(x, tf.sum(x, 1, true)),
      'a fourth power': (x) => centring((d) => tf.pow(d, 4), dividing)(x, { axes: 1 }),
      'a power that is an input': (x, y) =>
        centring((d) => tf.pow(d, tf.ceil(tf.max(y))), dividing)(x, { axes: 1 }),
      'an epsilon for each row': (x, y) =>
        tf.div(tf.sub(x, mean(x)), tf.sqrt(tf.add(variance(x), mean(tf.abs(y))))),
      'the mean less x': (x) => tf.mul(tf.sub(mean(x), x), rsqrt(variance(x))),
      'a gain for each row, in the factor': (x, y) =>
        tf.mul(
          tf.sub(x, mean(x)),
          tf.reshape(tf.mul(tf.reshape(rsqrt(variance(x)), [SIDE]), vector(y)), [SIDE, 1]),
        ),
      "Keras's form with a gain on one side": (x, y) => {
        const inverse = rsqrt(variance(x));
        return tf.add(tf.mul(x, tf.mul(inverse, vector(y))), tf.sub(1, tf.mul(mean(x), inverse)));
      },
      "Keras's form with the gain on the other side": (x, y) => {
        const inverse = rsqrt(variance(x));
        return tf.add(tf.mul(x, inverse), tf.sub(1, tf.mul(mean(x), tf.mul(inverse, vector(y)))));
      },
      'a mean that is returned': (x) => ((m) => [standard(x, m), m])(mean(x)),
    }),
  )('%s is left alone', (_, fn) => {
    expect(stepsOf(fn)).not.toContain('LayerNorm');
  });

  test.each(
    Object.entries({
      'a gain for each row': (x, y) => moments(x, { gain: tf.reshape(vector(y), [SIDE, 1]) }),
      'a residual': (x, y) => moments(x, { offset: y }),
      'an offset that makes more rows': (x, y) =>
        moments(x, { offset: tf.reshape(y, [SIDE, 1, SIDE]) }),
    }),
  )('%s stays a step of its own', (_, fn) => {
    expect(stepsOf(fn).slice(-2)).toEqual(['LayerNorm', expect.stringMatching(/Add|Multiply/)]);
  });
});

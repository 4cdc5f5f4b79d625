// Scatters whose updates combine with what is there.
const { scatterReduce } = require('../support/entry-points.cjs');
const {
  arb,
  expectValues,
  fc,
  forAll,
  randomNumbers,
  sample,
  tf,
} = require('../support/index.cjs');

/** A typed array rounds or wraps what these give. */
const REDUCTIONS = {
  add: (a, b) => a + b,
  mul: (a, b, dtype) => (dtype === 'int32' ? Math.imul(a, b) : a * b),
  max: (a, b) => Math.max(a, b),
  min: (a, b) => Math.min(a, b),
};

test.each(Object.keys(REDUCTIONS))('%s takes the updates in their order', (reduction) => {
  const cases = {
    shape: fc.array(arb.int(1, 4), { maxLength: 3 }),
    count: arb.int(0, 20),
    width: arb.oneOf(0, 1, 3, 4, 9),
    dtype: arb.dtype('float32', 'int32'),
    kind: arb.oneOf('real', 'special'),
    seed: arb.seed,
  };
  const agrees = ({ shape, count, width, seed, ...options }) => {
    const x = sample([...shape, width], { seed, ...options });
    const updates = sample([count, width], { seed: seed + 1, ...options });
    const random = randomNumbers(seed);
    const places = Array.from({ length: count }, () =>
      shape.map((size) => Math.floor(random() * size)),
    );
    const expected = x.values.slice();
    updates.values.forEach((update, i) => {
      const row = places[Math.floor(i / width)].reduce((sum, at, k) => sum * shape[k] + at, 0);
      const target = row * width + (i % width);
      expected[target] = REDUCTIONS[reduction](expected[target], update, x.dtype);
    });
    const indices = tf.tensor(places.flat(), [count, shape.length], 'int32');
    expectValues(scatterReduce(x.tensor(), indices, updates.tensor(), reduction), expected);
  };
  const forThreads = { shape: [7, 9], count: 600, width: 301, dtype: 'float32', seed: 1 };
  forAll(cases, agrees, { runs: 60, examples: [forThreads] });
});

test.each([
  [0, 3],
  [2, 0],
  [-1, 0],
])('the coordinates %i and %i are refused', (...place) => {
  const indices = tf.tensor([place], [1, 2], 'int32');
  expect(() => scatterReduce(tf.ones([2, 3, 1]), indices, tf.ones([1, 1]), 'add')).toThrow(
    'indices',
  );
});

test('bool is refused', () => {
  const [x, indices] = [tf.ones([1, 1], 'bool'), tf.zeros([1, 1], 'int32')];
  expect(() => scatterReduce(x, indices, x, 'max')).toThrow('bool');
});

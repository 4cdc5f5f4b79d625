// The comparisons must be able to fail, and the arbitraries must reach the corners they promise.
const {
  arb,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  sample,
  testCases,
  tf,
  useBackend,
} = require('./index.cjs');

useBackend();

const onlyOnWasm = (value, otherwise) => (tf.getBackend() === 'wasm' ? value : otherwise);

describe('expectValues', () => {
  test.each([
    ['zeros of different signs', [0], [-0], {}],
    ['zeros of different signs, when asked', [0], [-0], { tolerance: 1, signedZeros: true }],
    ['a difference in the last place', [1], [1 + 2 ** -23], {}],
    ['NaN for a number', [NaN], [1], { tolerance: 1 }],
    ['a number for an infinity', [3e38], [Infinity], { tolerance: 1 }],
    ['an error above its own bound', [1, 1], [1.1, 1.1], { tolerance: { absolute: [1, 0.01] } }],
    ['another length', [1], [1, 1], {}],
    ['another shape', [1], { values: [1], shape: [1, 1] }, {}],
    ['another dtype', [1], { values: [1], dtype: 'int32' }, {}],
  ])('refuses %s', (_, actual, expected, options) => {
    expect(() => expectValues(tf.tensor(actual), expected, options)).toThrow(/^result: /);
  });

  test('gives integers no tolerance', () => {
    const actual = tf.tensor([100], [1], 'int32');
    expect(() => expectValues(actual, [101], { tolerance: 1 })).toThrow('100, not 101');
  });

  test('accepts NaN for NaN, and a float64 value rounded to float32', () => {
    expectValues(tf.tensor([NaN, 0.1, -0]), [NaN, 0.1, -0]);
  });
});

describe('expectSameAsCpu', () => {
  test('runs on both backends', () => {
    expect(() => expectSameAsCpu(() => tf.scalar(onlyOnWasm(1, 2)))).toThrow('1, not 2');
  });

  test('takes two refusals for agreement only when asked', () => {
    const refused = (x) => tf.reshape(x, [5]);
    expect(() => expectSameAsCpu(refused, [sample([2])])).toThrow('The cpu backend threw');
    expectSameAsCpu(refused, [sample([2])], { mayThrow: true });
  });

  test('never takes one refusal for agreement', () => {
    const run = (x) => tf.reshape(x, [onlyOnWasm(2, 5)]);
    expect(() => expectSameAsCpu(run, [sample([2])], { mayThrow: true })).toThrow();
  });
});

test('shapes are now and then empty, scalar, or large', () => {
  const sizes = fc.sample(arb.shape(), { seed: 1, numRuns: 200 }).map(tf.util.sizeFromShape);
  expect(sizes).toEqual(expect.arrayContaining([0, 1]));
  expect(Math.max(...sizes)).toBeGreaterThan(100_000);
});

test('pairs broadcast, and share a dtype', () => {
  forAll(arb.dataPair(arb.broadcastPair(), { dtype: arb.dtype() }), ([a, b]) => {
    tf.backend_util.assertAndGetBroadcastShape(a.shape, b.shape);
    expect(a.dtype).toBe(b.dtype);
  });
});

test('special samples hold the special values', () => {
  const floats = [...sample([1000], { kind: 'special' }).values];
  expect(floats).toEqual(expect.arrayContaining([NaN, Infinity, -Infinity, -0]));
  expect(sample([1000], { kind: 'special', dtype: 'int32' }).values).toContain(-(2 ** 31));
});

test('a failed property prints its sample as code', () => {
  const property = ({ x }) => expect(x.size).toBe(0);
  expect(() => forAll({ x: arb.data([2]) }, property)).toThrow(/sample\(\[2\], \{"seed":\d+\}\)/);
});

testCases([{ what: 'a case sees tfjs-layers', run: (tf) => [[tf.layers.reLU().name.length > 0]] }]);

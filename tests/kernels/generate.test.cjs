// Tensors made from a few numbers.
const {
  arb,
  builders: { iota },
  expectSameAsCpu,
  expectValues,
  forAll,
  testCases,
  tf,
} = require('../support/index.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');

test('Fill is identical to the cpu backend', () => {
  const value = arb.oneOf(0, -0, 1, -2.5, 2 ** 24 + 1, 2 ** 31, 1e40, NaN);
  forAll({ shape: arb.shape(), dtype: arb.dtype('float32', 'int32'), value }, (given) =>
    expectSameAsCpu(() => tf.fill(given.shape, given.value, given.dtype)),
  );
  expectSameAsCpu(() => [tf.fill([3, 7], true), tf.fill([5], 0, 'bool')]);
});

test('Fill makes strings and complex numbers', () => {
  expectValues(tf.fill([2], 'naïve'), { dtype: 'string', values: ['naïve', 'naïve'] });
  expectValues(tf.fill([3], 2, 'complex64'), [2, 0, 2, 0, 2, 0]);
});

test('ZerosLike and OnesLike are identical to the cpu backend', () => {
  const dtype = arb.dtype('float32', 'int32', 'bool', 'complex64');
  forAll(arb.data(arb.shape(), { dtype }), (x) =>
    expectSameAsCpu((x) => [tf.zerosLike(x), tf.onesLike(x)], [x]),
  );
});

test('Range is identical to the cpu backend where its sums are exact', () => {
  const step = arb.oneOf(1, -1, 3, -4);
  const dtype = arb.dtype('float32', 'int32');
  forAll(
    { start: arb.int(-40, 40), stop: arb.int(-40, 40), step, dtype },
    ({ start, stop, step, dtype }) => expectSameAsCpu(() => tf.range(start, stop, step, dtype)),
    { examples: [{ start: 2 ** 31 - 70_000, stop: 2 ** 31, step: 1, dtype: 'int32' }] },
  );
});

test('Range and LinSpace do not drift', () => {
  const tenths = iota(100_000).map((i) => i * 0.1);
  expectValues(tf.range(0, 10_000, 0.1), tenths);
  expectValues(tf.linspace(0, 9999.9, 100_000), tenths, { tolerance: 2 ** -23 });
});

test('a Range that steps away from its end is empty', () => {
  expect(tf.range(5, 0, 0.5).shape).toEqual([0]);
});

test('LinSpace agrees with the cpu backend', () => {
  forAll({ start: arb.int(-9, 9), stop: arb.int(-9, 9), num: arb.int(1, 20) }, (given) => {
    const { start, stop, num } = given;
    // The cpu backend rounds at every step.
    const absolute = num * ROUNDOFF * Math.max(Math.abs(start), Math.abs(stop));
    expectSameAsCpu(() => tf.linspace(start, stop, num), [], { tolerance: { absolute } });
  });
});

testCases([{ what: 'Fill infers its dtype from a number.', run: (tf) => [tf.fill([2, 2], 1.5)] }]);

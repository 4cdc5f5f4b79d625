// Plans store neither a broadcast nor a large map that its readers can compute, and keep its bits.
const { arb, expectValues, fc, forAll, pathsTaken, sample, tf } = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

const noise = (shape, seed = 1) => sample(shape, { seed }).tensor();

/** Checks a replay against the eager call, and returns the sizes of the plan's steps. */
function sizesOf(fn, ...shapes) {
  const step = compiled(fn);
  replay(step, ...shapes.map((shape) => noise(shape, 9)));
  const inputs = shapes.map((shape, i) => noise(shape, i + 1));
  const expected = [fn(...inputs)].flat();
  [replay(step, ...inputs)].flat().forEach((each, i) => expectValues(each, expected[i]));
  return Array.from(step.describe().matchAll(/\[(\d+)\] =/g), ([, size]) => Number(size));
}

const LARGE = [600, 40];
const SIZE = 24000;

describe('a large map', () => {
  test('is computed within a reduction, over any axes', () => {
    const shapes = arb.oneOf(
      [20011],
      [4100, 5],
      [4113, 31],
      [2, 263, 33],
      [1030, 17],
      [17, 1030],
      [700, 7, 4],
      [5, 9, 21, 19],
      [3, 6001],
    );
    const cases = {
      shape: shapes,
      axes: fc.subarray([0, 1, 2, 3], { minLength: 1 }),
      reduce: arb.oneOf('sum', 'mean', 'max', 'prod'),
    };
    const agrees = ({ shape, axes, reduce }) => {
      const within = [...new Set(axes.map((axis) => axis % shape.length))];
      const fn = (x, row) => tf[reduce](tf.add(tf.mul(tf.sub(x, row), 0.01), 1), within);
      expect(sizesOf(fn, shape, shape.slice(-1))).toHaveLength(1);
    };
    forAll(cases, agrees, { runs: 80 });
  });

  const eachWay = (d) => [tf.sum(tf.square(d), 0), tf.mean(d, 1), tf.mul(d, 3)];
  test.each([
    ['that is cheap is computed by each reader', (x) => eachWay(tf.sub(x, 1)), 1],
    ['that is costly is stored', (x) => eachWay(tf.tanh(x)), 2],
    ['of two large operands is stored', (x, y) => eachWay(tf.sub(x, y)), 2],
    ['that is returned is stored', (x) => ((d) => [d, tf.sum(d)])(tf.sub(x, 1)), 1],
    ['that a scan reads is stored', (x) => ((d) => [tf.cumsum(d), tf.sum(d)])(tf.neg(x)), 2],
    ['of integers is stored', (x) => tf.sum(tf.cast(tf.mul(x, 9), 'int32')), 1],
    [
      'that is broadcast further is stored',
      (x, y) => ((d) => [tf.sum(d), tf.add(d, tf.stack([x, y]))])(tf.neg(x)),
      1,
    ],
  ])('%s', (_, fn, stored) => {
    expect(sizesOf(fn, LARGE, LARGE).filter((size) => size === SIZE)).toHaveLength(stored);
  });

  test('is stored where a block of the reduction would not stay in cache', () => {
    expect(sizesOf((x) => tf.sum(tf.square(x), 0), [8, 40000])).toEqual([320000, 40000]);
  });

  test('is left for the epilogue of a product', () => {
    const fn = (a, b) => tf.mean(tf.relu(tf.matMul(tf.round(a), tf.round(b))), 0);
    expect(pathsTaken(() => sizesOf(fn, [600, 8], [8, 40]))).not.toContain('pass/inlining');
  });

  test("of a batch norm's gradient is never stored", () => {
    const normalize = (x, scale) => {
      const { mean, variance } = tf.moments(x, [0, 1, 2]);
      return tf.batchNorm(x, mean, variance, scale, scale);
    };
    const fn = (x, scale, dy) => tf.grads(normalize)([x, scale], dy);
    const shape = [2, 15, 20, 40];
    expect(sizesOf(fn, shape, [40], shape).filter((size) => size > 40)).toEqual([SIZE]);
  });
});

describe('a broadcast', () => {
  const spread = (row) => tf.div(tf.mul(row, tf.ones(LARGE)), 7);
  test.each([
    ['of a row is left to its reader', (x, row) => tf.add(x, spread(row)), [40, SIZE]],
    [
      'is left to a reader of another shape',
      (x, row) => tf.add(tf.reshape(x, [16, 1500]), tf.reshape(spread(row), [16, 1500])),
      [40, SIZE],
    ],
    [
      'of a number is left to its reader',
      (x) => tf.where(tf.less(x, 0), x, tf.onesLike(x)),
      [SIZE],
    ],
    ['that is returned is made', (_, row) => spread(row), [40, SIZE]],
    ['that a scan reads is made', (_, row) => tf.cumsum(spread(row)), [40, SIZE, SIZE]],
    [
      'of a row and a column is made',
      (x, row) => tf.add(x, tf.mul(row, tf.max(x, 1, true))),
      [600, SIZE],
    ],
  ])('%s', (_, fn, sizes) => {
    expect(sizesOf(fn, LARGE, [40])).toEqual(sizes);
  });

  test('keeps the sign of a zero, a NaN, and an upload that is nearly uniform', () => {
    const upload = (value, last) => tf.tensor(new Float32Array(SIZE).fill(value).fill(last, -1));
    const fn = (x) => [upload(-0, -0), upload(0, -0), upload(NaN, NaN)].map((c) => tf.div(x, c));
    expect(sizesOf(fn, [SIZE])).toEqual([SIZE, SIZE, SIZE]);
  });
});

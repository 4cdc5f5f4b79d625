// Reductions and scans.
const {
  arb,
  builders: { i32, iota },
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');

const shapes = fc.oneof(
  arb.shape({ empty: false, large: 30_000 }),
  arb.shape({ empty: false, large: false, maxRank: 6, maxDim: 3 }),
);

const overAxes = (options) =>
  shapes.chain((shape) =>
    fc.record({
      x: arb.data(shape, options),
      axes: fc.subarray(iota(shape.length)),
      keepDims: fc.boolean(),
    }),
  );

const alongAxis = (options) =>
  arb.shape({ minRank: 1, empty: false, large: 30_000 }).chain((shape) =>
    fc.record({
      x: arb.data(shape, options),
      axis: arb.int(0, shape.length - 1),
      exclusive: fc.boolean(),
      reverse: fc.boolean(),
    }),
  );

/** Folds the elements of each output in order, in float64 or as `combine` does. */
function fold({ shape, values }, axes, combine) {
  const results = [];
  values.forEach((value, flat) => {
    let [index, stride] = [0, 1];
    for (let axis = shape.length - 1; axis >= 0; flat = Math.floor(flat / shape[axis--])) {
      if (axes.includes(axis)) continue;
      index += (flat % shape[axis]) * stride;
      stride *= shape[axis];
    }
    results[index] = index in results ? combine(results[index], value) : value;
  });
  return results;
}

const add = (a, b) => a + b;

test.each([
  ['sum', { dtype: arb.dtype(), kind: 'exact' }],
  ['prod', { dtype: arb.dtype('int32', 'bool'), min: -1, max: 1 }],
  ['max', { dtype: arb.dtype(), kind: arb.oneOf('real', 'special') }],
  ['min', { dtype: arb.dtype(), kind: arb.oneOf('real', 'special') }],
  ['all', { dtype: 'bool' }],
  ['any', { dtype: 'bool' }],
])('%s agrees with the cpu backend (%#)', (op, options) => {
  forAll(overAxes(options), ({ x, axes, keepDims }) => {
    expectSameAsCpu((x) => tf[op](x, axes, keepDims), [x], { tolerance: 0 });
  });
});

/** A pass takes a term through at most 68 additions, and shortens a long axis 256 times. */
const additionsOf = (terms, axes) => Math.min(terms, 68 * (axes + Math.log2(terms) / 8));

test('a mean is within the rounding of its additions', () => {
  forAll(overAxes({ dtype: arb.dtype() }), ({ x, axes, keepDims }) => {
    const sums = fold(x, axes, add);
    const terms = x.size / sums.length;
    const magnitudes = fold({ ...x, values: x.values.map(Math.abs) }, axes, add);
    const roundings = additionsOf(terms, axes.length) + 1;
    const absolute = magnitudes.map((sum) => (roundings * ROUNDOFF * sum) / terms);
    const means = sums.map((sum) => sum / terms);
    expectValues(tf.mean(x.tensor(), axes, keepDims), means, { tolerance: { absolute } });
  });
});

test('a product is within a rounding for each factor', () => {
  forAll(overAxes({ min: 0.999, max: 1.001 }), ({ x, axes, keepDims }) => {
    const products = fold(x, axes, (a, b) => a * b);
    const tolerance = { relative: (x.size / products.length) * ROUNDOFF };
    expectValues(tf.prod(x.tensor(), axes, keepDims), products, { tolerance });
  });
});

test.each([
  ['sum', (a, b) => (a + b) | 0],
  ['prod', Math.imul],
])('%s of int32 is exact and wraps', (op, combine) => {
  forAll(overAxes({ dtype: 'int32', min: -2e9, max: 2e9 }), ({ x, axes }) => {
    // Even factors would soon make every product 0.
    const values = x.values.map((value) => value | 1);
    expectValues(tf[op](i32(tf, values, x.shape), axes), fold({ ...x, values }, axes, combine));
  });
});

test.each([
  ['long-rows', [70_001], [0]],
  ['long-rows', [3, 20_011], [1]],
  ['narrow-columns', [20_011, 3], [0]],
  ['narrow-columns', [2, 4500, 7], [1]],
  ['columns', [700, 97], [0]],
  ['columns', [9, 5003], [0]],
  ['rows', [30_001, 2], [1]],
  ['small-slabs', [7001, 3, 2], [1]],
  ['small-slabs', [2001, 5, 7], [1]],
  ['columns', [300, 5, 41], [0, 2]],
])('the path for %s reduces %j over %j across blocks and threads', (path, shape, axes) => {
  const x = sample(shape, { kind: 'exact' });
  const sum = () => expectValues(tf.sum(x.tensor(), axes), fold(x, axes, add), { tolerance: 0 });
  expect(pathsTaken(sum)).toContain(`reduce/${path}`);
  const y = sample(shape);
  expectValues(tf.max(y.tensor(), axes), fold(y, axes, Math.max));
});

test('short rows of every length are reduced and searched, however many there are', () => {
  for (let length = 1; length <= 18; length++) {
    const rows = [1, 2, 3, 261][length % 4];
    for (const dtype of ['float32', 'int32', 'bool']) {
      const along = (ops) => (x) => ops.map((op) => op(x, 1));
      const special = sample([rows, length], { dtype, kind: 'special', seed: length });
      expectSameAsCpu(along([tf.argMax, tf.argMin]), [special]);
      const exact = sample([rows, length], { dtype, kind: 'exact', seed: length });
      expectSameAsCpu(along([tf.sum, tf.max, tf.min]), [exact], { tolerance: 0 });
    }
  }
});

test('one element decides a long reduction, wherever it is', () => {
  forAll(
    { at: arb.int(0, 5002), columns: arb.oneOf(1, 3, 40) },
    ({ at, columns }) => {
      const marked = tf.equal(tf.reshape(tf.range(0, 5003 * columns), [-1, columns]), at * columns);
      const first = iota(columns).map((column) => Number(column === 0));
      const others = first.map((value) => 1 - value);
      expectValues(tf.any(marked, 0), first);
      expectValues(tf.all(tf.logicalNot(marked), 0), others);
      const withNaN = tf.sqrt(tf.sub(0, marked));
      for (const op of [tf.sum, tf.max, tf.min]) expectValues(tf.isNaN(op(withNaN, 0)), first);
      expectValues(
        tf.argMax(marked, 0),
        first.map((value) => value * at),
      );
    },
    { runs: 10 },
  );
});

test('long sums stay accurate along either axis', () => {
  const tenth = Math.fround(0.1);
  for (const columns of [1, 3, 32]) {
    const sums = tf.sum(tf.fill([100_000, columns], tenth), 0);
    expectValues(sums, Array(columns).fill(100_000 * tenth), {
      tolerance: { relative: additionsOf(100_000, 1) * ROUNDOFF },
    });
  }
});

test('+0 is the greater zero in either order', () => {
  const zeros = tf.tensor([0, -0, -0, 0], [2, 2]);
  expectValues(tf.max(zeros, 1), [0, 0]);
  expectValues(tf.min(zeros, 0), [-0, -0]);
});

test('reducing no elements gives the identity', () => {
  const of = (op, dtype) => op(tf.zeros([0, 2], dtype), 0);
  expectValues(of(tf.max), [-Infinity, -Infinity]);
  expectValues(of(tf.min, 'int32'), [2 ** 31 - 1, 2 ** 31 - 1]);
  expectValues(of(tf.all, 'bool'), [1, 1]);
  expectValues(of(tf.any, 'bool'), [0, 0]);
  expectValues(of(tf.mean), [NaN, NaN]);
  expectValues(of(tf.argMax), [0, 0]);
  expectValues(of(tf.cumsum), { shape: [0, 2], values: [] });
  expectValues(tf.sum(tf.zeros([0, 2]), 1), { shape: [0], values: [] });
});

test.each(['argMax', 'argMin'])('%s is identical to the cpu backend', (op) => {
  const inputs = alongAxis({ dtype: arb.dtype(), kind: arb.oneOf('real', 'exact', 'special') });
  forAll(inputs, ({ x, axis }) => expectSameAsCpu((x) => tf[op](x, axis), [x]), { runs: 80 });
});

test.each([
  ['cumsum', { dtype: arb.dtype(), kind: arb.oneOf('real', 'special') }],
  ['cumprod', { kind: arb.oneOf('real', 'special') }],
  ['cumprod', { dtype: arb.dtype('int32', 'bool') }],
])('%s is identical to the cpu backend (%#)', (op, options) => {
  forAll(alongAxis(options), ({ x, axis, exclusive, reverse }) => {
    expectSameAsCpu((x) => tf[op](x, axis, exclusive, reverse), [x]);
  });
});

test('cumprod of int32 is exact and wraps', () => {
  const big = 2 ** 31 - 1;
  expectValues(tf.cumprod(i32(tf, [big, big, 3]), -1), [big, 1, 3]);
});

test.each([
  ['scan/narrow', [7001, 2, 1]],
  ['scan/narrow', [301, 9, 7]],
  ['scan/strips', [3, 9, 1031]],
])('%s scans the middle axis of %j', (path, shape) => {
  const scans = (x) => [tf.cumsum(x, 1), tf.cumsum(x, 1, true, true)];
  expect(pathsTaken(() => expectSameAsCpu(scans, [sample(shape)]))).toContain(path);
});

testCases([
  {
    what: 'Integer sums, extremes and negation keep their values.',
    run: (tf) => {
      const x = i32(
        tf,
        iota(300).map((i) => ((i * 37) % 256) - 9),
      );
      return [tf.sum, tf.max, tf.min, tf.neg, tf.abs, tf.square].map((op) => op(x));
    },
  },
  {
    what: 'Ops on tensors with no elements give empty results or the identity value.',
    run: (tf) => {
      tf.dispose(iota(8).map(() => tf.fill([3], 9)));
      const none = tf.zeros([0, 3]);
      const joined = tf.concat([none, tf.ones([1, 3])]);
      return [tf.sum(none, 0), tf.prod(none, 0), joined, tf.transpose(none), tf.relu(none)];
    },
  },
  {
    what: 'The mean of four million equal values is that value.',
    run: (tf) => [tf.mean(tf.fill([1 << 22], 0.1))],
    expected: [[0.1]],
    tolerance: { relative: additionsOf(1 << 22, 1) * ROUNDOFF },
  },
]);

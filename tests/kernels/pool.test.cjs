const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  forcingPath,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { Sums } = require('../support/sums.cjs');

const { R } = builders;
const channels = arb.oneOf(1, 2, 3, 4, 5, 8, 17, 37);
const each = (rank, arbitrary) =>
  fc.array(fc.noBias(arbitrary), { minLength: rank, maxLength: rank });

/** Inputs of `rank` spatial axes, with windows that may reach far into the padding. */
function poolings(
  rank,
  options,
  { largest = rank === 2 ? 13 : 6, filters = rank === 2 ? 10 : 4 } = {},
) {
  const shape = fc
    .tuple(arb.int(1, 2), each(rank, arb.int(1, largest)), channels)
    .map((parts) => parts.flat());
  const infoOf = rank === 2 ? tf.backend_util.computePool2DInfo : tf.backend_util.computePool3DInfo;
  return fc
    .record({
      x: arb.data(shape, options),
      filter: each(rank, fc.oneof(arb.int(1, 3), arb.int(1, filters))),
      strides: each(rank, arb.oneOf(1, 1, 2, 2, 3, 5)),
      pad: arb.oneOf('same', 'same', 'valid', 0, 1, 3),
    })
    .map((p) => ({ ...p, out: infoOf(p.x.shape, p.filter, p.strides, 1, p.pad).outShape }))
    .filter(({ out }) => out.every((size) => size >= 0));
}

/** Enough for several tiles and threads, along each of the axes. */
const large = [
  [[1, 40, 701, 1], 2, 2],
  [[2, 31, 403, 3], 3, 3],
  [[1, 45, 47, 19], 3, 2],
  [[1, 33, 35, 18], 5, 1],
  [[1, 20001, 1, 1], [9, 1], 1],
  [[2, 5003, 3, 1], [3, 2], 2],
  [[3001, 3, 2, 3], 2, 1],
].map(([shape, filter, strides]) => ({
  x: sample(shape, { kind: 'exact' }),
  filter,
  strides,
  pad: 'same',
  out: tf.backend_util.computePool2DInfo(shape, filter, strides, 1, 'same').outShape,
}));

// tfjs-core's specs have a one-pixel window that keeps the shape pass its input on.
const moves = (p) => p.filter.some((side) => side > 1) || `${p.out}` !== `${p.x.shape}`;

const forward = (op, options) => (p) =>
  expectSameAsCpu((x) => op(x, p.filter, p.strides, p.pad), [p.x], options);

const backward = (op) => (p) =>
  expectSameAsCpu(
    (x, dy) => tf.grad((input) => op(input, p.filter, p.strides, p.pad))(x, dy),
    [p.x, sample(p.out, { kind: 'exact', seed: 7 })],
    // Sums of these do not round.
    { tolerance: 0 },
  );

/** Calls `visit(output, inputs)` with flat indices, for each window and its taps in the input. */
function forEachWindow({ x, filter, strides, pad, out }, visit) {
  const rank = x.shape.length - 2;
  const infoOf = rank === 2 ? tf.backend_util.computePool2DInfo : tf.backend_util.computePool3DInfo;
  const { front, top, left } = infoOf(x.shape, filter, strides, 1, pad).padInfo;
  const perAxis = (sizes, other) => [
    other,
    ...Array.from({ length: rank }, (_, i) => sizes[i] ?? sizes),
    other,
  ];
  const pads = perAxis([front, top, left].slice(-rank), 0);
  const [sides, steps] = [filter, strides].map((sizes) => perAxis(sizes, 1));
  (function descend(axis, output, inputs) {
    if (axis === out.length) return visit(output, inputs);
    const length = x.shape[axis];
    for (let i = 0; i < out[axis]; i++) {
      const first = i * steps[axis] - pads[axis];
      const taps = [];
      for (const outer of inputs) {
        const end = Math.min(first + sides[axis], length);
        for (let at = Math.max(first, 0); at < end; at++) taps.push(outer * length + at);
      }
      descend(axis + 1, output * out[axis] + i, taps);
    }
  })(0, 0, [0]);
}

/** Checks an average pool and its gradient. `empty` is the mean of a window without taps. */
const averages = (op, empty) => (p) => {
  const dy = sample(p.out, { seed: 7 });
  const [y, dx] = [dy, p.x].map(({ size }) => new Sums(size));
  forEachWindow(p, (output, inputs) => {
    if (inputs.length === 0) y.add(output, empty);
    for (const input of inputs) {
      y.add(output, p.x.values[input] / inputs.length);
      dx.add(input, dy.values[output] / inputs.length);
    }
  });
  const pool = (x) => op(x, p.filter, p.strides, p.pad);
  // Each of up to three passes rounds a share, and a product with it.
  y.expect(pool(p.x.tensor()), { roundings: 6 });
  dx.expect(tf.grad(pool)(p.x.tensor(), dy.tensor()), { roundings: 6 });
};

describe('follows the definition, and so does its gradient', () => {
  test('avgPool', () =>
    forAll(poolings(2).filter(moves), averages(tf.avgPool, NaN), { runs: 80, examples: large }));
  test('avgPool3d', () => forAll(poolings(3), averages(tf.avgPool3d, 0)));
});

const PATHS = ['pool/separable', 'pool/one-pass'];

test.each(PATHS)('%s serves maxima, averages and their gradients', (path) => {
  // A window of a single tap along an axis has nothing to separate.
  const hasTwoAxes = (p) => p.filter.every((side, axis) => Math.min(side, p.x.shape[axis + 1]) > 1);
  const cases = poolings(2).filter((p) => hasTwoAxes(p) && !p.out.includes(0));
  const checks = [forward(tf.maxPool), averages(tf.avgPool, NaN)];
  const holds = (p) => checks.forEach((check) => forcingPath(path, PATHS, () => check(p)));
  forAll(cases, holds, { runs: 25 });
});

test('the average of a whole large image does not drift', () => {
  const mean = tf.avgPool(tf.fill([1, 512, 512, 4], 0.1), 512, 1, 'valid');
  expectValues(mean, Array(4).fill(0.1), { tolerance: { relative: 2 ** -18 } });
});

test.each([
  ['pool/one-pass', 2, 2, 'same'],
  ['pool/separable', 7, 1, 'same'],
  ['pool/global', 12, 1, 'valid'],
])('an average takes the path %s', (path, filter, strides, pad) => {
  const x = sample([2, 12, 12, 3]);
  const out = tf.backend_util.computePool2DInfo(x.shape, filter, strides, 1, pad).outShape;
  const check = () => averages(tf.avgPool, NaN)({ x, filter, strides, pad, out });
  expect(pathsTaken(check)).toContain(path);
});

test('under a list of paddings, the padding takes its share of the gradient of avgPool', () => {
  const none = [0, 0];
  const pool = (x) => tf.avgPool(x, [1, 2], 1, [none, none, [1, 0], none]);
  expectValues(tf.grad(pool)(tf.ones([1, 1, 3, 1])), [1, 1, 0.5]);
});

describe('agrees with the cpu backend', () => {
  const special = { dtype: arb.dtype('float32', 'float32', 'int32', 'bool'), kind: 'special' };

  test('maxPool', () =>
    forAll(poolings(2, special), forward(tf.maxPool), { runs: 150, examples: large }));
  test('maxPool3d', () => forAll(poolings(3, { kind: 'special' }), forward(tf.maxPool3d)));

  test('maxPool, on which zero wins a tie', () => {
    const x = tf.tensor([-1, -0, -1, 0, -1, -1, -1, -1, -1], [1, 3, 3, 1]).arraySync();
    expectSameAsCpu(() => tf.maxPool(tf.tensor(x), 9, 1, 'same'));
  });

  test('avgPool, on values that are not finite', () => {
    const values = [1, NaN, 2, 3, Infinity, 4, -Infinity, Infinity, 5, 6];
    expectSameAsCpu(() => tf.avgPool(tf.tensor(values, [1, 10, 1]), [1, 2], 1, 'same'));
  });

  test.each([false, true])('maxPoolWithArgmax, includeBatchInIndex %s', (withBatch) => {
    const op = (...args) => tf.maxPoolWithArgmax(...args, withBatch);
    // The cpu backend keeps the indices in the dtype of `x`, which for bool is a byte.
    const numbers = { ...special, dtype: arb.dtype('float32', 'int32') };
    forAll(poolings(2, numbers), forward(op), { examples: large.slice(1, 2) });
  });

  test('the gradient of maxPool', () =>
    forAll(
      poolings(2, { kind: arb.oneOf('exact', 'special') }).filter(moves),
      backward(tf.maxPool),
      {
        examples: large.slice(1, 3),
      },
    ));

  // The cpu backend misplaces the gradient unless a window is as high as it is wide.
  test('the gradient of maxPool3d', () => {
    const square = poolings(3, { kind: arb.oneOf('exact', 'special') }).filter(
      (p) => p.filter[1] === p.filter[2],
    );
    forAll(square, backward(tf.maxPool3d));
  });
});

test('the gradient of maxPool3d goes to the maximum of an oblong window', () => {
  const x = tf.tensor([1, 2, 3, 4, 9, 6], [1, 1, 2, 3, 1]);
  expectValues(tf.grad((v) => tf.maxPool3d(v, [1, 2, 3], 1, 'valid'))(x), [0, 0, 0, 0, 1, 0]);
});

test('maxPoolWithArgmax of bools gives whole indices', () => {
  const x = tf.cast(tf.reshape(tf.oneHot(299, 300), [1, 1, 300, 1]), 'bool');
  expectValues(tf.maxPoolWithArgmax(x, [1, 300], 1, 'valid').indexes, [299]);
});

test('maxPool3d keeps int32 exact', () => {
  const x = tf.tensor([2 ** 24 + 1, 2 ** 24], [1, 2, 1, 1, 1], 'int32');
  expectValues(tf.maxPool3d(x, [2, 1, 1], 1, 'valid'), { values: [2 ** 24 + 1], dtype: 'int32' });
});

test('gradients include the partial window that ceil rounding adds', () => {
  const x = tf.tensor([1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 3, 3, 1]);
  const dy = tf.tensor([4, 8, 12, 16], [1, 2, 2, 1]);
  const gradient = (op) => tf.grad((v) => op(v, 2, 2, 0, 'ceil'))(x, dy);
  expectValues(gradient(tf.maxPool), [0, 0, 0, 0, 4, 8, 0, 12, 16]);
  expectValues(gradient(tf.avgPool), [1, 1, 4, 1, 1, 4, 6, 6, 16]);
});

test('a window of a billion pixels a side covers the image', () => {
  const x = tf.tensor([1, 2, 3, 6], [1, 2, 2, 1]);
  const pool = (op) => (v) => op(v, 1e9, 1, 'same');
  expectValues(pool(tf.maxPool)(x), [6, 6, 6, 6]);
  expectValues(pool(tf.avgPool)(x), [3, 3, 3, 3]);
  expectValues(tf.grad(pool(tf.maxPool))(x), [0, 0, 0, 4]);
  expectValues(tf.grad(pool(tf.avgPool))(x), [1, 1, 1, 1]);
});

test.each([[[0, 4, 4, 2]], [[1, 0, 4, 2]], [[1, 4, 4, 0]]])('the empty shape %j pools', (shape) => {
  for (const op of [tf.maxPool, tf.avgPool]) {
    const pool = (x) => op(x, 2, 1, 1);
    expectSameAsCpu((x) => [pool(x), tf.grad(pool)(x)], [sample(shape)]);
  }
});

test.each([0, -1, 1.5])('a stride or filter size of %d is refused by name', (size) => {
  const [image, volume] = [R(tf, [1, 4, 4, 1]), R(tf, [1, 4, 4, 4, 1])];
  const ops = [
    [tf.maxPool, image],
    [tf.avgPool, image],
    [tf.maxPoolWithArgmax, image],
    [tf.maxPool3d, volume],
    [tf.avgPool3d, volume],
  ];
  for (const [op, x] of ops) {
    expect(() => op(x, size, 1, 'same')).toThrow(/filterSize/);
    expect(() => op(x, 2, size, 'same')).toThrow(/stride/i);
  }
});

test.each([
  ['MaxPoolGrad', 4],
  ['AvgPoolGrad', 4],
  ['MaxPool3DGrad', 5],
  ['AvgPool3DGrad', 5],
])('%s refuses a dy of the wrong shape', (name, rank) => {
  const input = R(tf, Array(rank).fill(4));
  const attrs = { filterSize: 2, strides: 2, pad: 'valid' };
  expect(() => tf.engine().runKernel(name, { input, dy: input }, attrs)).toThrow(
    /dy has the shape/,
  );
});

testCases([
  {
    what: 'At the border, the gradient divides by as many pixels as the average did.',
    run: (tf) => [tf.grad((x) => tf.avgPool(x, [1, 3], 1, 'same'))(tf.ones([1, 1, 4, 1]))],
    expected: [[5 / 6, 7 / 6, 7 / 6, 5 / 6]],
  },
  {
    what: 'A one-pixel pooling window with a stride subsamples the image.',
    run: (tf) => [
      tf.maxPool(R(tf, [2, 5, 4, 3]), 1, [3, 2], 'same'),
      tf.avgPool(R(tf, [2, 4, 4, 2]), 1, 2, 'valid'),
    ],
  },
  {
    what: 'A one-pixel average pooling window honours numeric padding.',
    run: (tf) => [tf.avgPool(R(tf, [1, 3, 3, 1]), 1, 1, 1)],
  },
  {
    what: 'Pooling works when the stride is larger than the window.',
    run: (tf) => [tf.maxPool, tf.avgPool].map((op) => op(R(tf, [1, 8, 8, 2]), 2, 3, 'valid')),
  },
  {
    what: 'Max pooling with ceil rounding includes the partial last window.',
    run: (tf) => [tf.maxPool(R(tf, [1, 6, 6, 1]), 3, 2, 0, 'ceil')],
  },
  {
    what: 'A pooling window larger than the image gives an empty result.',
    run: (tf) => {
      const x = R(tf, [4, 1, 2]);
      return [tf.avgPool(x, 2, 1, 0, 'floor'), tf.maxPool(x, 2, 1, 0, 'floor'), x];
    },
  },
]);

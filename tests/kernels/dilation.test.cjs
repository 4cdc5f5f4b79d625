const {
  arb,
  builders,
  expectValues,
  fc,
  forAll,
  forcingPath,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { forEachWindow, outputSize, windowGeometry } = require('../support/windows.cjs');

const { R, dilate, i32 } = builders;
const LOWEST = { float32: -3.4028234663852886e38, int32: -(2 ** 31) };
const INTO_TYPE = { float32: Math.fround, int32: (value) => value | 0 };
const clamp = (value, length) => Math.min(Math.max(value, 0), length - 1);

/** The definition: the output, and the gradients of the input and the filter. */
function reference(geometry, dtype, x, filter, dy) {
  const { batch, size, channels } = geometry;
  const out = outputSize(geometry);
  const [y, dx, dFilter] = [dy, x, filter].map((like) => new Float64Array(like.length));
  const index = ([height, width], n, row, column, c) =>
    ((n * height + row) * width + column) * channels + c;
  forEachWindow(geometry, (i, j, taps, corner) => {
    for (let n = 0; n < batch; n++) {
      for (let c = 0; c < channels; c++) {
        let best = LOWEST[dtype];
        let winner = [0, clamp(corner[0], size[0]), clamp(corner[1], size[1])];
        for (const each of taps) {
          const input = x[index(size, n, each[1], each[2], c)];
          const sum = INTO_TYPE[dtype](input + filter[each[0] * channels + c]);
          if (sum > best) [best, winner] = [sum, each];
        }
        const at = index(out, n, i, j, c);
        y[at] = best;
        dx[index(size, n, winner[1], winner[2], c)] += dy[at];
        dFilter[winner[0] * channels + c] += dy[at];
      }
    }
  });
  return [y, dx, dFilter].map((values) => values.map(INTO_TYPE[dtype]));
}

function expectDefinition({ geometry, dtype, kind, seed, flat = false }) {
  const { batch, size, channels, strides, dilations, pad } = geometry;
  const x = sample([batch, ...size, channels], { dtype, kind, seed });
  const filter = sample([...geometry.filter, channels], { dtype, kind, seed: seed + 1 });
  if (flat) filter.values.forEach((_, i, values) => (values[i] = values[i % channels]));
  // Sums of these do not round, in any order; integer ones wrap.
  const dy = sample([batch, ...outputSize(geometry), channels], {
    dtype,
    kind: dtype === 'int32' ? kind : 'exact',
    seed: seed + 2,
  });
  const expected = reference(geometry, dtype, x.values, filter.values, dy.values);
  const inputs = { x: x.tensor(), filter: filter.tensor() };
  const run = (kernel, more) =>
    tf.engine().runKernel(kernel, { ...inputs, ...more }, { strides, dilations, pad });
  expectValues(run(tf.Dilation2D), { shape: dy.shape, dtype, values: expected[0] });
  [
    [tf.Dilation2DBackpropInput, x.shape],
    [tf.Dilation2DBackpropFilter, filter.shape],
  ].forEach(([label, shape], i) => {
    const gradient = run(label, { dy: dy.tensor() });
    expectValues(gradient, { shape, dtype, values: expected[i + 1] }, { label, tolerance: 0 });
  });
}

const values = {
  dtype: arb.dtype('float32', 'int32'),
  kind: arb.oneOf('real', 'exact', 'special'),
  seed: arb.seed,
};
const between = (min, max) => fc.noBias(arb.int(min, max));

test('dilation and its gradients follow the definition', () => {
  forAll({ geometry: windowGeometry(), ...values }, expectDefinition, { runs: 60 });
});

const PATHS = ['dilation/flat', 'dilation/walked', 'dilation/staged'];

test.each(PATHS)('so they do through %s', (path) => {
  const flat = path === 'dilation/flat';
  const largeFilters = {
    size: fc.tuple(between(1, 30), between(1, 30)),
    channels: between(1, 5),
    filter: fc.tuple(between(1, 12), between(1, 12)),
  };
  const geometry = windowGeometry({ batch: between(1, 2), ...(flat && largeFilters) }).filter(
    (each) => !outputSize(each).includes(0),
  );
  const holds = (each) => forcingPath(path, PATHS, () => expectDefinition({ ...each, flat }));
  forAll({ geometry, ...values }, holds, { runs: 120 });
});

test('so do images large enough to be shared among threads', () => {
  const geometry = windowGeometry({
    size: fc.tuple(between(60, 90), between(60, 90)),
    channels: between(3, 9),
    filter: fc.tuple(between(3, 5), between(3, 5)),
  });
  forAll({ geometry, flat: fc.boolean(), ...values }, expectDefinition, { runs: 8 });
});

test('the first of two zeros wins, also under a flat filter', () => {
  const zeros = Float32Array.from({ length: 400 }, (_, i) => (i % 7 < 3 ? -0 : i % 2 ? 0 : -1));
  const geometry = { batch: 1, size: [20, 20], channels: 1, filter: [7, 7] };
  Object.assign(geometry, { strides: [1, 1], dilations: [1, 1], pad: 'same' });
  const filter = new Float32Array(49).fill(-0);
  const [expected] = reference(geometry, 'float32', zeros, filter, zeros);
  const y = tf.dilation2d(tf.tensor(zeros, [20, 20, 1]), tf.tensor(filter, [7, 7, 1]), 1, 'same');
  expectValues(y, expected);
});

test('strides and dilations far beyond the image cost nothing', () => {
  const geometry = { batch: 1, size: [5, 6], channels: 2, filter: [3, 3], pad: 'same' };
  for (const [stride, dilation] of [
    [2 ** 29, 1],
    [1, 2 ** 28],
    [2 ** 20, 2 ** 20],
  ]) {
    Object.assign(geometry, { strides: [stride, stride], dilations: [dilation, dilation] });
    for (const flat of [false, true]) {
      expectDefinition({ geometry, dtype: 'float32', kind: 'real', seed: 1, flat });
    }
  }
});

test('an input and a filter of different dtypes are refused', () => {
  const filter = i32(tf, [1], [1, 1, 1]);
  expect(() => tf.dilation2d(R(tf, [2, 2, 1]), filter, 1, 'same')).toThrow(/Dilation2D.*dtype/);
});

test.each([
  ['dilation/staged', 1, [9, 41], [3, 3], false],
  ['dilation/staged', 2, [3001, 1], [5, 1], false],
  ['dilation/walked', 1, [3001, 2], [3, 2], false],
  ['dilation/walked', 1501, [2, 3], [2, 2], false],
  ['dilation/flat', 1, [31, 61], [9, 9], true],
  ['dilation/flat', 1, [3001, 1], [33, 1], true],
])('%s takes %i of %j under a filter of %j', (path, batch, size, filter, flat) => {
  const geometry = {
    batch,
    size,
    channels: 3,
    filter,
    strides: [1, 1],
    dilations: [1, 1],
    pad: 'same',
  };
  for (const dtype of ['float32', 'int32']) {
    const check = () => expectDefinition({ geometry, dtype, kind: 'special', seed: 1, flat });
    expect(pathsTaken(check)).toContain(path);
  }
});

testCases([
  {
    what: 'Dilation of all-negative data stays negative.',
    run: (tf) => [dilate(tf, [-5, -2, -7, -3], [0, 0], 'valid')[0]],
  },
  {
    what: 'Among equal maxima the first tap in row-major order takes the gradient.',
    run: (tf) =>
      tf.grads((x, f) => tf.dilation2d(x, f, 1, 'valid'))([
        tf.ones([1, 3, 3, 1]),
        tf.zeros([2, 2, 1]),
      ]),
  },
  {
    what: 'Same padding works with several channels and a tall filter.',
    run: (tf) => [tf.dilation2d(tf.add(R(tf, [2, 2, 4, 3]), 5), R(tf, [3, 1, 3], 2), 1, 'same')],
  },
  {
    what: 'A NaN tap never wins, wherever it sits in the window.',
    run: (tf) => dilate(tf, [4, NaN, 1, 2], [0, 0], 'valid'),
  },
  // In the rest the cpu backend departs from TensorFlow: it starts from -(2^53 - 1) and adds in float64.
  {
    what: 'Very negative inputs pass through and get their gradient.',
    run: (tf) => dilate(tf, [-3e20, -1e20], [0, 0], 'valid'),
    expected: [[-1e20], [0, 1], [0, 1]],
  },
  {
    what: 'A window of only padding gives the lowest float, and credits its corner and tap 0.',
    run: (tf) => dilate(tf, [7], [1, 1], 'same', 2),
    expected: [[LOWEST.float32], [1], [1, 0]],
  },
  {
    what: 'Windows of only minus infinity or NaN give the lowest float.',
    run: (tf) => [dilate(tf, [-Infinity, -Infinity, NaN, NaN], [0, 0], 'valid')[0]],
    expected: [Array(3).fill(LOWEST.float32)],
  },
  {
    what: 'Sums that are equal in float32 count as a tie.',
    run: (tf) => dilate(tf, [1, 1], [0, 1e-9], 'valid'),
    expected: [[1], [1, 0], [1, 0]],
  },
  {
    what: 'An integer window of only padding gives the lowest integer.',
    run: (tf) => [
      tf.dilation2d(i32(tf, [7], [1, 1, 1, 1]), i32(tf, [1, 1], [1, 2, 1]), 1, 'same', [1, 2]),
    ],
    expected: [[LOWEST.int32]],
  },
]);

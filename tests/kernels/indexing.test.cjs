// Gathers, scatters and histograms, against the cpu backend.
const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const { R, i32, iota, seq } = builders;

const INT32_EXTREMES = [-(2 ** 31), 2 ** 31 - 1];
const filled = arb.shape({ minRank: 1, empty: false, large: 10_000 });
const special = (shape, dtype, seed) => sample(shape, { dtype, seed, kind: 'special' });
const integers = (shape, min, max, seed) => sample(shape, { dtype: 'int32', min, max, seed });

/** `count` rows of coordinates into `shape`, made on whichever backend is active. */
function coordinates(count, shape, seed) {
  const random = integers([count, shape.length], 0, 2 ** 20, seed).values;
  const values = random.map((value, i) => value % shape[i % shape.length]);
  return tf.tensor(values, [count, shape.length], 'int32');
}

describe('gather', () => {
  test('agrees with the cpu backend', () => {
    const geometry = {
      shape: filled,
      choices: fc.tuple(fc.nat(), fc.nat()),
      picks: fc.array(arb.int(0, 4), { maxLength: 2 }),
      dtype: arb.dtype(),
      seed: arb.seed,
    };
    const property = ({ shape, choices, picks, dtype, seed }) => {
      const axis = choices[0] % shape.length;
      const batchDims = choices[1] % (axis + 1);
      const indices = integers([...shape.slice(0, batchDims), ...picks], 0, shape[axis] - 1, seed);
      expectSameAsCpu(tf.gather, [special(shape, dtype, seed), indices, axis, batchDims]);
    };
    forAll(geometry, property, { runs: 80 });
  });

  test('is right where threads share the tables of a batch', () => {
    expectSameAsCpu(tf.gather, [sample([3, 7, 50, 2]), integers([3, 1001], 0, 49), 2, 1]);
  });

  test('the kernel takes strings, which the op does not', () => {
    const run = (x, indices) =>
      tf.engine().runKernel('GatherV2', { x, indices }, { axis: 2, batchDims: 1 });
    const x = sample([2, 3, 5, 2], { dtype: 'string' });
    const indices = integers([2, 4], 0, 4);
    const positions = run(seq(tf, x.shape), indices.tensor());
    const values = Array.from(positions.dataSync(), (at) => x.values[at]);
    expectValues(run(x.tensor(), indices.tensor()), { shape: positions.shape, values });
  });

  test.each([-1, 3, ...INT32_EXTREMES])('refuses the index %d', (index) => {
    for (const x of [tf.ones([3]), tf.fill([3], 'word')]) {
      expect(() =>
        tf.engine().runKernel('GatherV2', { x, indices: i32(tf, [0, index]) }, { axis: 0 }),
      ).toThrow(`GatherV2: the index value ${index} is not in [0, 2]`);
    }
  });
});

describe('slices at coordinates', () => {
  const slices = (...dtypes) =>
    fc
      .record({
        shape: filled,
        choice: fc.nat(),
        count: arb.int(0, 12),
        dtype: arb.dtype(...dtypes),
        seed: arb.seed,
      })
      .map(({ shape, choice, count, dtype, seed }) => {
        const depth = 1 + (choice % shape.length);
        return {
          x: special(shape, dtype, seed),
          updates: special([count, ...shape.slice(depth)], dtype, seed + 1),
          indices: () => coordinates(count, shape.slice(0, depth), seed),
        };
      });

  test('gatherND agrees with the cpu backend', () => {
    forAll(slices('float32', 'int32', 'bool', 'string'), ({ x, indices }) =>
      expectSameAsCpu((params) => tf.gatherND(params, indices()), [x]),
    );
  });

  test('scatterND agrees with the cpu backend', () => {
    forAll(slices('float32', 'int32'), ({ x, updates, indices }) =>
      expectSameAsCpu((values) => tf.scatterND(indices(), values, x.shape), [updates]),
    );
  });

  test.each([[0, 3], [1, -1], [2, -3], ...INT32_EXTREMES.map((extreme) => [extreme, extreme])])(
    '[%i, %i] is refused in 2×3, wherever it is in the list',
    (...bad) => {
      for (const [count, at] of [
        [1, 0],
        [7, 2],
        [7, 6],
        [2500, 2201],
      ]) {
        const indices = i32(
          tf,
          iota(count).flatMap((i) => (i === at ? bad : [1, 2])),
          [count, 2],
        );
        const [x, updates] = [tf.ones([2, 3]), tf.ones([count])];
        const calls = [
          () => tf.gatherND(x, indices),
          () => tf.gatherND(tf.fill([2, 3], 'word'), indices),
          () => tf.scatterND(indices, updates, [2, 3]),
          () => tf.tensorScatterUpdate(x, indices, updates),
          () => tf.sparseToDense(indices, updates, [2, 3]),
          () => tf.sparse.sparseReshape(indices, i32(tf, [2, 3]), i32(tf, [6])),
        ];
        const message = new RegExp(`\\[${bad.join(', ?')}\\] does not index into \\[2, ?3\\]`);
        for (const call of calls) expect(call).toThrow(message);
      }
    },
  );

  test('scatterND of bool saturates', () => {
    const updates = tf.tensor([true, true, false], [3], 'bool');
    expectValues(tf.scatterND(i32(tf, [1, 1, 2]), updates, [3]), [0, 1, 0]);
  });

  test('tensorScatterUpdate agrees with the cpu backend, and leaves its input alone', () => {
    forAll(slices(), ({ x, updates, indices }) =>
      expectSameAsCpu((a, b) => tf.tensorScatterUpdate(a, indices(), b), [x, updates]),
    );
  });

  test('threads keep the order of updates to one row', () => {
    const [indices, updates] = [integers([500, 1], 0, 6), sample([500, 301])];
    expectSameAsCpu(
      (at, rows) => [
        tf.scatterND(at, rows, [7, 301]),
        tf.tensorScatterUpdate(tf.ones([7, 301]), at, rows),
      ],
      [indices, updates],
    );
  });

  test('sparseToDense agrees with the cpu backend', () => {
    const dtype = arb.dtype('float32', 'int32', 'bool', 'string');
    const geometry = {
      shape: filled,
      count: arb.int(0, 9),
      one: fc.boolean(),
      dtype,
      seed: arb.seed,
    };
    forAll(geometry, ({ shape, count, one, dtype, seed }) =>
      expectSameAsCpu(
        (values, fallback) =>
          tf.sparseToDense(coordinates(count, shape, seed), values, shape, fallback),
        [special(one ? [] : [count], dtype, seed), special([], dtype, seed + 1)],
      ),
    );
  });
});

describe('unsortedSegmentSum', () => {
  test('agrees with the cpu backend', () => {
    const x = arb.data(arb.shape({ minRank: 1, empty: false, large: 20_000 }), {
      kind: 'exact',
      dtype: arb.dtype('float32', 'bool'),
    });
    forAll({ x, segments: arb.int(1, 5) }, ({ x, segments }) => {
      const ids = integers([x.shape[0]], -1, segments);
      expectSameAsCpu(tf.unsortedSegmentSum, [x, ids, segments], { tolerance: 0 });
    });
  });

  test('keeps int32 exact, and a NaN in its own segment', () => {
    const ids = i32(tf, [0, 0, 1]);
    const sums = tf.unsortedSegmentSum(i32(tf, [2 ** 24, 1, 5]), ids, 2);
    expectValues(sums, { dtype: 'int32', values: [2 ** 24 + 1, 5] });
    expectValues(tf.unsortedSegmentSum(tf.tensor([1, 2, NaN]), ids, 2), [3, NaN]);
  });

  test('does not drift over a million terms', () => {
    const count = 2 ** 20;
    const x = tf.tensor(new Float32Array(count).fill(0.1));
    expectValues(tf.unsortedSegmentSum(x, tf.zeros([count], 'int32'), 1), [0.1 * count]);
  });
});

test('oneHot agrees with the cpu backend', () => {
  const indices = arb.data(arb.shape({ large: 5000 }), {
    dtype: 'int32',
    kind: 'special',
    min: -1,
    max: 9,
  });
  const values = arb.oneOf(
    [1, 0, 'int32'],
    [7, -3, 'int32'],
    [1, 0, 'bool'],
    [0, 1, 'bool'],
    [NaN, -0, 'float32'],
    [0.9, 0.1, 'float32'],
  );
  forAll({ indices, depth: arb.int(2, 40), values }, ({ indices, depth, values }) =>
    expectSameAsCpu(tf.oneHot, [indices, depth, ...values]),
  );
});

test('diag agrees with the cpu backend', () => {
  const x = arb.data(arb.shape({ maxRank: 2, large: 300 }), {
    dtype: arb.dtype(),
    kind: 'special',
  });
  forAll(x, (each) => expectSameAsCpu(tf.diag, [each]));
});

describe('bincount', () => {
  const histograms = (minRank, maxRank) =>
    fc
      .record({
        shape: arb.shape({ minRank, maxRank, large: 20_000 }),
        size: arb.int(0, 12),
        weighted: fc.boolean(),
        dtype: arb.dtype('float32', 'int32'),
        seed: arb.seed,
      })
      .map(({ shape, size, weighted, dtype, seed }) => [
        integers(shape, 0, 10, seed),
        special(weighted ? shape : [0], dtype, seed),
        size,
      ]);

  test('agrees with the cpu backend', () => {
    forAll(histograms(1, 3), (inputs) => expectSameAsCpu(tf.bincount, inputs));
    forAll(histograms(1, 2), (inputs) => expectSameAsCpu(tf.denseBincount, inputs));
    forAll(histograms(2, 2), (inputs) => expectSameAsCpu(tf.denseBincount, [...inputs, true]));
  });

  test('gives a binary output for a vector too', () => {
    expectValues(tf.denseBincount(i32(tf, [2, 2, 0]), [], 4, true), [1, 0, 1, 0]);
  });

  test('refuses a negative value', () => {
    expect(() => tf.bincount(i32(tf, [1, -4]), [], 3)).toThrow(/must be non-negative/);
  });
});

test('empty tensors give empty results', () => {
  const none = i32(tf, [], [0]);
  expectValues(tf.gather(tf.ones([0, 3]), i32(tf, [], [0, 2]), 1, 1), {
    shape: [0, 2],
    values: [],
  });
  expectValues(tf.gather(tf.ones([0, 3]), none), { shape: [0, 3], values: [] });
  expectValues(tf.unsortedSegmentSum(tf.ones([0, 2]), none, 2), iota(4).fill(0));
  expectValues(tf.scatterND(none, tf.ones([0]), [0]), []);
});

testCases([
  {
    what: 'Rows are summed into the segments their ids name.',
    run: (tf) => [tf.unsortedSegmentSum(R(tf, [5, 2]), i32(tf, [2, 0, 2, 1, 0]), 4)],
  },
  {
    what: 'Each row is gathered with its own indices.',
    run: (tf) => [
      tf.gather(seq(tf, [3, 5]), i32(tf, [4, 0, 2], [3, 1]), 1, 1),
      tf.gather(seq(tf, [2, 4]), i32(tf, [3, 1, 0, 2, 2, 1], [2, 3]), 1, 1),
    ],
  },
]);

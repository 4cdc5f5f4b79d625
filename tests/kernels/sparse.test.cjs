// Sparse and ragged kernels, against the cpu backend.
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

const { i32, seq } = builders;

const special = (shape, dtype, seed) => sample(shape, { dtype, seed, kind: 'special' });
const integers = (shape, min, max, seed) => sample(shape, { dtype: 'int32', min, max, seed });
const itemShape = fc.array(arb.int(1, 6), { maxLength: 2 });

test('sparseFillEmptyRows agrees with the cpu backend', () => {
  const geometry = {
    entries: arb.int(0, 12),
    rank: arb.int(1, 3),
    rows: arb.int(0, 12),
    dtype: arb.dtype(),
    seed: arb.seed,
  };
  forAll(geometry, ({ entries, rank, rows, dtype, seed }) =>
    expectSameAsCpu(
      (indices, values, fallback) =>
        tf.sparse.sparseFillEmptyRows(indices, values, [rows, 6, 6].slice(0, rank), fallback),
      [integers([entries, rank], 0, 5, seed), special([entries], dtype, seed), special([], dtype)],
      { mayThrow: rows < 6 },
    ),
  );
});

test('sparseReshape agrees with the cpu backend', () => {
  const size = fc.oneof(arb.int(1, 6), fc.constant(1000));
  const geometry = {
    shape: fc.array(size, { minLength: 2, maxLength: 4 }),
    entries: arb.int(0, 9),
    open: fc.boolean(),
    seed: arb.seed,
  };
  forAll(geometry, ({ shape, entries, open, seed }) => {
    const [first, second, ...rest] = shape;
    const wanted = [...rest, open ? -1 : first * second];
    const drawn = integers([entries, shape.length], 0, 999, seed);
    const indices = drawn.values.map((index, i) => index % shape[i % shape.length]);
    expectSameAsCpu(() => tf.sparse.sparseReshape(i32(tf, indices, drawn.shape), shape, wanted));
  });
});

test.each(['sparseSegmentSum', 'sparseSegmentMean'])('%s agrees with the cpu backend', (name) => {
  const geometry = {
    item: itemShape,
    ids: fc.array(arb.int(0, 6), { maxLength: 12 }),
    sorted: arb.oneOf(true, true, true, false),
    dtype: arb.dtype('float32', 'int32'),
    seed: arb.seed,
  };
  const examples = [
    {
      item: [3001],
      ids: Array.from({ length: 90 }, (_, i) => i % 7),
      sorted: true,
      dtype: 'float32',
      seed: 1,
    },
  ];
  const property = ({ item, ids, sorted, dtype, seed }) => {
    const inputs = [special([5, ...item], dtype, seed), integers([ids.length], 0, 4, seed)];
    const segments = sorted ? [...ids].sort() : ids;
    expectSameAsCpu((data, indices) => tf.sparse[name](data, indices, i32(tf, segments)), inputs, {
      mayThrow: !sorted,
    });
  };
  forAll(geometry, property, { examples });
});

test.each([1, 16])('the sum of a lone row of %d values of -0 is 0', (width) => {
  const sums = tf.sparse.sparseSegmentSum(tf.fill([1, width], -0), [0], [0]);
  expect([...sums.dataSync()]).toEqual(Array(width).fill(0));
});

test('a huge segment id is out of memory', () => {
  expect(() => tf.sparse.sparseSegmentSum(tf.ones([1, 4]), [0], [2 ** 31 - 1])).toThrow(
    /out of memory/,
  );
});

/** The length of each row, for each of `depth` nested ragged dimensions. */
const rowLengths = (depth, rows) =>
  depth === 0
    ? fc.constant([])
    : fc
        .array(arb.int(0, 3), { minLength: rows, maxLength: rows })
        .chain((lengths) =>
          rowLengths(depth - 1, total(lengths)).map((inner) => [lengths, ...inner]),
        );

const total = (lengths) => lengths.reduce((a, b) => a + b, 0);
const splitsOf = (lengths) => [0, ...lengths.map((_, row) => total(lengths.slice(0, row + 1)))];
const rowIdsOf = (lengths) => lengths.flatMap((length, row) => Array(length).fill(row));

const ragged = {
  levels: fc.tuple(arb.int(1, 3), arb.int(1, 5)).chain(([depth, rows]) => rowLengths(depth, rows)),
  item: itemShape,
  dtype: arb.dtype(),
  seed: arb.seed,
};

test('raggedGather agrees with the cpu backend', () => {
  const picks = fc.array(arb.int(0, 3), { maxLength: 3 });
  forAll({ ...ragged, picks }, ({ levels, item, dtype, seed, picks }) => {
    const gather = (values, indices) => {
      const splits = levels.map((lengths) => i32(tf, splitsOf(lengths)));
      const result = tf.raggedGather(splits, values, indices, levels.length + picks.length - 1);
      return [...result.outputNestedSplits, result.outputDenseValues];
    };
    expectSameAsCpu(gather, [
      special([total(levels.at(-1)), ...item], dtype, seed),
      integers(picks, 0, levels[0].length - 1, seed),
    ]);
  });
});

test('raggedRange agrees with the cpu backend', () => {
  const geometry = {
    rows: arb.int(0, 6),
    scalars: fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()),
    dtype: arb.dtype('float32', 'int32'),
    seed: arb.seed,
  };
  forAll(geometry, ({ rows, scalars, dtype, seed }) => {
    const inputs = scalars.map((scalar, i) => {
      const reach = i < 2 ? 30 : 4;
      return sample(scalar ? [] : [rows], { dtype, seed: seed + i, min: -reach, max: reach });
    });
    expectSameAsCpu(tf.raggedRange, inputs, { mayThrow: inputs[2].values.includes(0) });
  });
});

describe('raggedTensorToTensor', () => {
  const forEachLevel = (arbitrary) => fc.array(arbitrary, { minLength: 4, maxLength: 4 });
  const geometry = {
    ...ragged,
    byIds: forEachLevel(fc.boolean()),
    sizes: forEachLevel(arb.int(-1, 4)),
  };
  const operands = ({ levels, dtype, seed }, item) => [
    special([total(levels.at(-1)), ...item], dtype, seed),
    special([], dtype, seed + 1),
  ];

  function toTensor({ levels, byIds, sizes }, values, fallback) {
    const types = levels.map((_, level) => (byIds[level] ? 'VALUE_ROWIDS' : 'ROW_SPLITS'));
    const partitions = levels.map((lengths, level) =>
      (byIds[level] ? rowIdsOf : splitsOf)(lengths),
    );
    if (byIds[0]) {
      types.unshift('FIRST_DIM_SIZE');
      partitions.unshift(levels[0].length);
    }
    const shape = [...sizes.slice(0, levels.length + 1), ...values.shape.slice(1)];
    return tf.raggedTensorToTensor(
      shape,
      values,
      fallback,
      partitions.map((each) => i32(tf, each)),
      types,
    );
  }

  test('agrees with the cpu backend', () => {
    forAll(
      geometry,
      (p) => expectSameAsCpu((...inputs) => toTensor(p, ...inputs), operands(p, [])),
      { runs: 80 },
    );
  });

  // The cpu backend compares the shape of an item with the wrong axes, and refuses valid ones.
  test('places each element of an item alike', () => {
    forAll({ ...geometry, width: arb.int(1, 9) }, (p) => {
      const [values, fallback] = operands(p, [p.width]).map((each) => each.tensor());
      const columns = tf.unstack(values, 1).map((column) => toTensor(p, column, fallback));
      expectValues(toTensor(p, values, fallback), tf.stack(columns, columns[0].rank));
    });
  });

  test('broadcasts the default value to an item, and works out an unknown shape', () => {
    const dense = tf.raggedTensorToTensor(
      -1,
      seq(tf, [1, 2, 2]),
      [[8], [9]],
      [[0, 0, 1]],
      ['ROW_SPLITS'],
    );
    expectValues(dense, { shape: [2, 1, 2, 2], values: [8, 8, 9, 9, 0, 1, 2, 3] });
  });

  test.each([
    [[[0, 2, 1]], ['ROW_SPLITS'], /sorted/],
    [[[1, 2]], ['ROW_SPLITS'], /start at 0/],
    [[[0, 9]], ['ROW_SPLITS'], /too few/],
    [[2, [0, 2]], ['FIRST_DIM_SIZE', 'VALUE_ROWIDS'], /row id 2/],
    [[2, [-1, 0]], ['FIRST_DIM_SIZE', 'VALUE_ROWIDS'], /row id -1/],
    [[[1, 1]], ['ROW_LENGTHS'], /rowPartitionTypes/],
  ])('refuses the partitions %j of %j', (partitions, types, message) => {
    expect(() => tf.raggedTensorToTensor([2, 2], [1, 2], 0, partitions, types)).toThrow(message);
  });
});

testCases([
  {
    what: 'Ragged ranges of different lengths are produced.',
    run: (tf) => tf.raggedRange(i32(tf, [0, 4]), i32(tf, [3, 9]), i32(tf, [1, 2])),
  },
]);

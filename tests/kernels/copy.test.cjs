// Kernels that rearrange one tensor, against the cpu backend.
const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const { R, iota, seq } = builders;

const shapes = arb.shape({ minRank: 1, maxRank: 5, large: 40_000 });

/** Data with special values, and for each axis what `choose(length)` gives. */
const withEachAxis = (choose, dtype = arb.dtype()) =>
  arb
    .data(shapes, { dtype, kind: 'special' })
    .chain((x) => fc.tuple(fc.constant(x), fc.tuple(...x.shape.map(choose))));

const anyDType = arb.dtype('float32', 'int32', 'bool', 'string');
const pair = (low, high) => fc.tuple(arb.int(low, high), arb.int(low, high));

describe('transpose', () => {
  test('agrees with the cpu backend', () => {
    forAll(
      withEachAxis(() => fc.noBias(fc.nat())),
      ([x, keys]) => {
        const perm = iota(keys.length).sort((a, b) => keys[a] - keys[b]);
        expectSameAsCpu(tf.transpose, [x, perm]);
      },
      { runs: 80 },
    );
  });

  test('turns matrices on either side of each vector and tile size', () => {
    const lengths = [2, 3, 4, 5, 9, 33, 131, 2049];
    for (const rows of lengths) {
      for (const columns of lengths.filter((length) => length * rows < 20_000)) {
        const turned = (i) => (i % rows) * columns + Math.floor(i / rows);
        expectValues(tf.transpose(seq(tf, [rows, columns])), iota(rows * columns).map(turned));
      }
    }
  });

  test('has no limit on the rank', () => {
    const shape = iota(40).map((axis) => (axis % 4 === 0 ? 2 : 1));
    expectSameAsCpu(tf.transpose, [sample(shape)]);
  });

  test('refuses a repeated axis', () => {
    expect(() => tf.transpose(tf.ones([2, 2]), [1, 1])).toThrow(/Transpose: perm is \[1, 1\]/);
    expect(() => tf.transpose(tf.ones([1, 1]), [1, 1])).toThrow(/Transpose: perm is \[1, 1\]/);
  });
});

describe('slice', () => {
  test('agrees with the cpu backend', () => {
    const range = (length) => fc.oneof(fc.constant([0, length]), pair(0, length));
    forAll(withEachAxis(range, anyDType), ([x, ranges]) => {
      const begin = ranges.map((ends) => Math.min(...ends));
      const size = ranges.map(([a, b]) => Math.abs(a - b));
      expectSameAsCpu(tf.slice, [x, begin, size]);
    });
  });

  test('copies runs of every length in bytes', () => {
    const x = sample([5, 600], { dtype: 'bool' });
    for (const length of [...iota(140), 511, 512, 513]) {
      const expected = iota(5).flatMap((row) => [
        ...x.values.slice(row * 600 + 3).slice(0, length),
      ]);
      expectValues(tf.slice(x.tensor(), [0, 3], [5, length]), expected);
    }
  });

  test('refuses a negative or fractional start', () => {
    expect(() => tf.slice(tf.ones([4]), [-2], [1])).toThrow(/Slice: begin -2/);
    expect(() => tf.slice(tf.ones([4]), [0.5], [1])).toThrow(/Slice: begin is \[0.5\]/);
  });
});

test('stridedSlice agrees with the cpu backend', () => {
  const stride = arb.oneOf(1, 1, 2, 3, -1, -2);
  const range = (length) =>
    fc.tuple(arb.int(0, length >> 1), arb.int(length >> 1, length + 1), stride);
  forAll(
    { data: withEachAxis(range, anyDType), masks: pair(0, 31) },
    ({ data: [x, ranges], masks }) => {
      const begin = ranges.map(([low, high, step]) => (step > 0 ? low : high));
      const end = ranges.map(([low, high, step]) => (step > 0 ? high : low));
      const strides = ranges.map((each) => each[2]);
      expectSameAsCpu(tf.stridedSlice, [x, begin, end, strides, ...masks]);
    },
  );
});

test('reverse agrees with the cpu backend', () => {
  forAll(
    withEachAxis(() => fc.boolean()),
    ([x, chosen]) =>
      expectSameAsCpu(tf.reverse, [x, iota(chosen.length).filter((axis) => chosen[axis])]),
  );
});

test('flipLeftRight agrees with the cpu backend', () => {
  const images = arb.data(arb.shape({ minRank: 4, maxRank: 4 }), { kind: 'special' });
  forAll(images, (x) => expectSameAsCpu(tf.image.flipLeftRight, [x]));
});

test('tile agrees with the cpu backend', () => {
  const repeats = (length) => (length === 1 ? arb.int(1, 9) : arb.int(1, 2));
  forAll(withEachAxis(repeats, anyDType), ([x, reps]) => {
    fc.pre(x.size * tf.util.sizeFromShape(reps) < 100_000);
    expectSameAsCpu(tf.tile, [x, reps]);
  });
});

describe('pad', () => {
  test('agrees with the cpu backend', () => {
    const border = () => fc.oneof(fc.constant([0, 0]), pair(0, 2), pair(0, 5));
    const value = arb.oneOf(0, -0, 1, -2.5, NaN, -Infinity);
    forAll({ data: withEachAxis(border), value }, ({ data: [x, paddings], value }) => {
      const constant = x.dtype === 'bool' ? Number(value === 1) : value;
      expectSameAsCpu(tf.pad, [x, paddings, constant]);
    });
  });

  test.each(['reflect', 'symmetric'])('in %s mode agrees with the cpu backend', (mode) => {
    const widest = (length) => Math.min(mode === 'reflect' ? length - 1 : length, 6);
    forAll(
      withEachAxis((length) => pair(0, Math.max(widest(length), 0))),
      ([x, paddings]) => {
        fc.pre(x.size > 0 && x.size < 2000);
        expectSameAsCpu(tf.mirrorPad, [x, paddings, mode]);
      },
    );
  });

  test('refuses a negative border', () => {
    expect(() => tf.pad(tf.ones([3]), [[-1, 1]])).toThrow(/paddings is \[\[-1,1\]\]/);
  });
});

describe('space and batch', () => {
  const axis = fc.record({ block: arb.int(1, 4), count: arb.int(1, 5), ends: pair(0, 5) });
  const geometry = {
    batch: arb.int(1, 3),
    axes: fc
      .array(axis, { minLength: 1, maxLength: 3 })
      .filter((axes) => axes.every(({ block, count, ends }) => block * count >= ends[0] + ends[1])),
    rest: fc.array(arb.int(1, 6), { maxLength: 2 }),
    dtype: arb.dtype(),
  };
  const attributes = (axes) => [axes.map(({ block }) => block), axes.map(({ ends }) => ends)];

  test('spaceToBatchND agrees with the cpu backend', () => {
    forAll(geometry, ({ batch, axes, rest, dtype }) => {
      const space = axes.map(({ block, count, ends }) => block * count - ends[0] - ends[1]);
      const x = sample([batch, ...space, ...rest], { dtype, kind: 'special' });
      expectSameAsCpu(tf.spaceToBatchND, [x, ...attributes(axes)]);
    });
  });

  test('batchToSpaceND agrees with the cpu backend', () => {
    forAll(geometry, ({ batch, axes, rest, dtype }) => {
      const [blocks, crops] = attributes(axes);
      const shape = [batch * tf.util.sizeFromShape(blocks), ...axes.map(({ count }) => count)];
      const x = sample([...shape, ...rest], { dtype, kind: 'special' });
      expectSameAsCpu(tf.batchToSpaceND, [x, blocks, crops]);
    });
  });
});

test('broadcastArgs agrees with the cpu backend', () => {
  forAll(arb.broadcastPair(), (both) =>
    expectSameAsCpu(() => tf.broadcastArgs(...both.map((shape) => tf.tensor1d(shape, 'int32')))),
  );
});

test('a copy that moves nothing shares its buffer', () => {
  const x = tf.ones([1, 3, 1, 2]);
  const none = x.shape.map(() => [0, 0]);
  const results = [
    tf.transpose(x, [2, 1, 3, 0]),
    tf.slice(x, 0),
    tf.stridedSlice(x, [0], [1], [1]),
    tf.reverse(x, [0, 2]),
    tf.tile(x, [1, 1, 1, 1]),
    tf.pad(x, none),
    tf.mirrorPad(x, none, 'reflect'),
    tf.concat([x, tf.ones([0, 3, 1, 2])]),
    tf.stack([x]),
    ...tf.unstack(x),
    ...tf.split(x, 1),
  ];
  for (const result of results) expect(result.dataId).toBe(x.dataId);
});

test.each([
  ['copy/cells', [5003, 2, 2], (x) => tf.transpose(x, [0, 2, 1])],
  ['copy/cells', [701, 3, 2, 3, 2], (x) => tf.transpose(x, [0, 2, 1, 4, 3])],
  ['copy/rows', [2, 5003], (x) => tf.slice(x, [0, 1])],
  ['copy/repeat-bytes', [3, 1], (x) => tf.tile(tf.greater(x, 0), [1, 41])],
  ['copy/repeat-words', [3, 1], (x) => tf.tile(x, [1, 41])],
  ['copy/reverse', [3, 41], (x) => tf.reverse(x, 1)],
  ['copy/transpose', [37, 41], (x) => tf.transpose(x)],
  ['copy/interleave', [3, 41], (x) => tf.transpose(x)],
  ['copy/deinterleave', [41, 3], (x) => tf.transpose(x)],
  ['join/bands', [901, 6], (x) => tf.concat(tf.split(x, [1, 0, 5], 1).toReversed(), 1)],
  ...[2, 3, 7].map((pieces) => [
    'join/columns',
    [5003, pieces],
    (x) => tf.stack(tf.unstack(x, 1).toReversed(), 1),
  ]),
  ['join/stretches', [7, 9001], (x) => tf.concat(tf.split(x, [1, 0, 9000], 1).toReversed(), 1)],
])('%s moves the shape %j', (path, shape, run) => {
  expect(pathsTaken(() => expectSameAsCpu(run, [sample(shape)]))).toContain(path);
});

test.each([
  [[-1], [2]],
  [[0.5], [2]],
  [[0], [1.5]],
])('a slice of strings at %j of size %j is refused', (begin, size) => {
  const x = tf.tensor(['a', 'b', 'c']);
  expect(() => tf.engine().runKernel('Slice', { x }, { begin, size })).toThrow(/begin/);
});

testCases([
  {
    what: 'A string tensor can be repeated.',
    run: (tf) => [tf.tile(tf.tensor(['ant', 'bee', 'cat']), [2])],
  },
  {
    what: 'Tensors with no elements can be joined and transposed.',
    run: (tf) => [tf.concat([tf.zeros([0, 3]), R(tf, [1, 3])]), tf.transpose(tf.zeros([0, 3]))],
  },
]);

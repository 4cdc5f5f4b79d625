const {
  arb,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  randomNumbers,
  sample,
  tf,
} = require('../support/index.cjs');

describe('topk', () => {
  const shapes = fc.oneof(
    arb.shape({ minRank: 1, maxRank: 7, maxDim: 3, large: false }),
    fc.tuple(arb.int(1, 30), arb.int(100, 900)),
  );
  const share = arb.oneOf(0, 0.01, 0.1, 0.5, 1);
  const kOf = (x, share) => Math.ceil(x.shape.at(-1) * share);

  test('agrees with the cpu backend', () => {
    const x = arb
      .data(shapes, { dtype: arb.dtype(), kind: arb.oneOf('real', 'exact') })
      .filter(({ shape }) => shape.at(-1) > 0);
    forAll({ x, share }, ({ x, share }) => expectSameAsCpu((v) => tf.topk(v, kOf(x, share)), [x]));
  });

  // The cpu backend's order is undefined among NaNs and among equal infinities.
  test('puts NaN first, and equal values in their order', () => {
    const x = arb.data(fc.tuple(arb.int(0, 700)), {
      dtype: arb.dtype('float32', 'int32'),
      kind: 'special',
    });
    forAll({ x, share }, ({ x, share }) => {
      const above = (i, j) =>
        x.values[i] > x.values[j] || (isNaN(x.values[i]) && !isNaN(x.values[j]));
      const order = [...x.values.keys()]
        .sort((i, j) => above(j, i) - above(i, j))
        .slice(0, kOf(x, share));
      const { values, indices } = tf.topk(x.tensor(), order.length);
      expectValues(indices, order);
      expectValues(
        values,
        order.map((i) => x.values[i]),
      );
    });
  });

  test('refuses a fractional k', () => expect(() => tf.topk([1, 2, 3], 1.5)).toThrow(/k is 1.5/));
});

describe('unique', () => {
  test('agrees with the cpu backend', () => {
    const dtype = arb.dtype('float32', 'int32', 'bool', 'string');
    const x = arb.data(arb.shape({ minRank: 1, maxRank: 7, maxDim: 2, large: 3000 }), {
      dtype,
      kind: arb.oneOf('exact', 'special'),
      min: 0,
      max: 1,
    });
    forAll(
      { x, axis: fc.nat() },
      ({ x, axis }) => {
        const rank = x.shape.length;
        expectSameAsCpu((v) => tf.unique(v, (axis % (2 * rank)) - rank), [x]);
      },
      { runs: 150, examples: [{ x: sample([5000], { kind: 'special' }), axis: 0 }] },
    );
  });

  test('tells apart slices of strings whose bytes run together alike', () => {
    expectValues(
      tf.unique([
        ['a,b', 'c'],
        ['a', 'b,c'],
      ]).indices,
      [0, 1],
    );
  });
});

describe('searchSorted', () => {
  const searches = {
    rows: arb.int(1, 3),
    size: arb.int(1, 70),
    queries: arb.oneOf(1, 3, 4, 9, 3001),
    side: arb.oneOf('left', 'right'),
    seed: arb.seed,
  };

  test('agrees with the cpu backend', () => {
    forAll(
      { ...searches, dtypes: fc.tuple(arb.dtype(), arb.dtype()) },
      ({ rows, size, queries, side, seed, dtypes }) => {
        const [sorted, values] = [size, queries].map((length, i) =>
          sample([rows, length], {
            dtype: dtypes[i],
            kind: 'exact',
            min: -3,
            max: 3,
            seed: seed + i,
          }),
        );
        for (let row = 0; row < rows; row++)
          sorted.values.subarray(row * size, (row + 1) * size).sort();
        expectSameAsCpu(tf.searchSorted, [sorted, values, side]);
      },
    );
  });

  test('agrees with it on special values in any order', () => {
    forAll(
      { ...searches, dtype: arb.dtype('float32', 'int32') },
      ({ rows, size, queries, side, seed, dtype }) => {
        const inputs = [size, queries].map((length, i) =>
          sample([rows, length], { dtype, kind: 'special', seed: seed + i }),
        );
        expectSameAsCpu(tf.searchSorted, [...inputs, side]);
      },
    );
  });
});

describe('multinomial', () => {
  test("draws the cpu backend's first row from the same seed", () => {
    const logits = arb.data(fc.tuple(arb.int(2, 20)), { min: 0, max: 0.2 });
    forAll(
      { logits, count: arb.int(0, 9), seed: arb.seed, normalized: fc.boolean() },
      ({ logits, count, seed, normalized }) =>
        expectSameAsCpu(tf.multinomial, [logits, count, seed, normalized]),
    );
  });

  // The cpu backend uses the same random numbers for every row.
  test('draws each row independently, in proportion, and never an impossible class', () => {
    const shares = [0, 0.5, 0, 0.3, 0.2, 0];
    const rows = 4000;
    const draws = tf
      .multinomial(Array(rows).fill(shares.map((share) => Math.log(share) + 100)), 1, 5)
      .dataSync();
    const observed = shares.map((_, i) => draws.filter((draw) => draw === i).length / rows);
    const fourDeviations = shares.map((share) => 4 * Math.sqrt((share * (1 - share)) / rows));
    expectValues(observed, shares, { tolerance: { absolute: fourDeviations } });
  });

  test('draws a class whatever the logits are', () => {
    const draws = tf.multinomial(sample([200, 5], { kind: 'special' }).tensor(), 7, 1).dataSync();
    expect(draws.every((draw) => draw >= 0 && draw < 5)).toBe(true);
  });
});

describe('non-maximum suppression', () => {
  /** On a grid, so that edges touch and overlaps tie. Some are flipped, and some have no area. */
  function boxesOf(count, seed) {
    const random = randomNumbers(seed);
    const upTo = (limit) => Math.floor(random() * limit);
    const box = () => {
      const [y, x] = [upTo(3 * Math.sqrt(count)), upTo(3 * Math.sqrt(count))];
      return [y, x, y + upTo(12) - 4, x + upTo(12) - 4];
    };
    return Array.from({ length: count }, box).flat();
  }
  const problems = {
    count: fc.oneof(arb.int(0, 40), arb.int(300, 500)),
    seed: arb.seed,
    kind: arb.oneOf('real', 'exact', 'special'),
    limit: arb.oneOf(0, 3, 100, Infinity, Infinity),
    iou: arb.oneOf(0, 0.1, 0.25, 0.5, 1),
    threshold: arb.oneOf(-Infinity, 0, 0.5),
  };
  const agrees =
    (op, options) =>
    ({ count, seed, kind, limit, iou, threshold, last }) => {
      const run = (scores) =>
        op(tf.tensor(boxesOf(count, seed), [count, 4]), scores, limit, iou, threshold, last);
      expectSameAsCpu(run, [sample([count], { seed, kind })], options);
    };

  test('agrees with the cpu backend', () => forAll(problems, agrees(tf.image.nonMaxSuppression)));

  test('agrees with it when padded', () =>
    forAll({ ...problems, last: fc.boolean() }, agrees(tf.image.nonMaxSuppressionPadded), {
      runs: 20,
    }));

  test('agrees with it when soft', () => {
    const soft = { ...problems, kind: fc.constant('real'), last: arb.oneOf(0, 0.3, 1) };
    forAll(soft, agrees(tf.image.nonMaxSuppressionWithScore, { tolerance: 2 ** -20 }));
  });

  test('a box that is not finite overlaps nothing', () => {
    const boxes = Array(200)
      .fill([
        [0, 0, NaN, 1],
        [-Infinity, 0, Infinity, 1],
        [0, 0, 1, 1],
      ])
      .flat();
    const picked = tf.image.nonMaxSuppression(boxes, Array(600).fill(1), 600);
    expectValues(
      picked,
      [...boxes.keys()].filter((i) => i < 3 || i % 3 < 2),
    );
  });
});

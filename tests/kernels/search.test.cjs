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

  test.each([
    ['rising', (i) => i],
    ['falling', (i) => -i],
    ['constant', () => 7],
    ['rising in steps', (i) => i >> 7],
    ['peaked', (i) => -Math.abs(i - 3000)],
    ['rising among zeros', (i) => (i % 2) * i],
    ['reaching the greatest int32', (i) => Math.min(i * 2 ** 19, 2 ** 31 - 1)],
  ])('takes values that are %s', (_, valueAt) => {
    const values = Array.from({ length: 5003 }, (_, i) => valueAt(i));
    const order = [...values.keys()].sort((i, j) => values[j] - values[i]);
    for (const dtype of ['float32', 'int32']) {
      for (const k of [1, 7, 300, 5003]) {
        expectValues(tf.topk(tf.tensor1d(values, dtype), k).indices, order.slice(0, k));
      }
    }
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
    rows: arb.oneOf(1, 2, 3, 7),
    size: arb.int(1, 70),
    queries: arb.oneOf(1, 2, 3, 4, 9, 1501),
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
    iou: arb.oneOf(0, 0.1, 0.25, 0.5, 0.999),
    threshold: arb.oneOf(-Infinity, 0, 0.5),
  };
  const agrees =
    (op, options) =>
    ({ count, seed, kind, limit, iou, threshold, last }) => {
      // The cpu backend also drops a box whose overlap equals the threshold, as only soft
      // suppression should. No overlap on this grid is within 2^-30 of a threshold otherwise.
      const isHard = op !== tf.image.nonMaxSuppressionWithScore || last === 0;
      const run = (scores) => {
        const bar = isHard && tf.getBackend() === 'cpu' ? iou + 2 ** -30 : iou;
        return op(tf.tensor(boxesOf(count, seed), [count, 4]), scores, limit, bar, threshold, last);
      };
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

  test('only an overlap above the threshold drops a box', () => {
    const boxes = [
      [0, 0, 1, 1],
      [0, 5, 1, 6],
      [0, 0.5, 1, 1.5],
      [4, 4, 5, 5],
    ];
    expectValues(tf.image.nonMaxSuppression(boxes, [0.9, 0.8, 0.7, 0.6], 4, 0), [0, 1, 3]);
    const kept = (width, iou) =>
      tf.image.nonMaxSuppression(
        [
          [0, 0, 1, 10],
          [0, 0, 1, width],
        ],
        [2, 1],
        2,
        iou,
      ).size;
    expect([kept(10, 1), kept(7, 0.7), kept(7, Math.fround(0.7)), kept(7, 0.6999)]).toEqual([
      2, 2, 2, 1,
    ]);
  });

  test.each([
    ['nested', (random) => ((side) => [-side, -side, side, side])(2 ** (40 * random()))],
    [
      'long and thin',
      (random, i) => ((at) => (i % 2 ? [at, 0, at + 0.003, 1] : [0, at, 1, at + 0.003]))(random()),
    ],
    ['clustered', (random, i) => [0, 0, 1, 1].map((edge) => edge + (i % 5) * 100 + random())],
  ])('agrees with it on %s boxes', (_, boxAt) => {
    const random = randomNumbers(1);
    const boxes = Array.from({ length: 700 }, (_, i) => boxAt(random, i));
    for (const iou of [0.3, 0.8]) {
      expectSameAsCpu(
        (scores) => tf.image.nonMaxSuppression(boxes, scores, 700, iou),
        [sample([700])],
      );
    }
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

// The fusion of attention: each spelling, its error and memory, and what it must leave alone.
const { arb, expectValues, forAll, sample, tf } = require('../support/index.cjs');
const { withoutPaths } = require('../support/paths.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');
const { compiled, expectClose, replay, times, useCompiler } = require('./support.cjs');

useCompiler({ threads: 2 });

const random = (shape, seed = 1) => sample(shape, { seed }).tensor();
const scoresOf = (q, k) => tf.matMul(q, k, false, true);
const mix = (logits, v) => tf.matMul(tf.softmax(logits), v);
const swapped = (x) =>
  tf.transpose(
    x,
    [...x.shape.keys()].map((i) => (i < x.rank - 2 ? i : 2 * x.rank - 3 - i)),
  );

/** Replays `fn`, and returns its result, the first name in each of its steps, and its bytes. */
function planned(fn, ...inputs) {
  const step = compiled(fn);
  const result = replay(step, ...inputs);
  const plan = { result, steps: step.describe().match(/(?<== )\w+/g), bytes: step.info().bytes };
  step.dispose();
  return plan;
}

/** Gives the rows of a sample of [batch, heads, rows, columns], which broadcasts. */
const rowsOf =
  ({ shape, values }) =>
  (batch, head, row) => {
    const index = ((batch % shape[0]) * shape[1] + (head % shape[1])) * shape[2] + (row % shape[2]);
    return values.subarray(index * shape[3], (index + 1) * shape[3]);
  };

/** One row of the output in float64, and its bound in docs/differences.md. */
function attend(query, keys, values, mask, scale) {
  let largest = 0;
  const logits = keys.map((key, j) => {
    let [sum, magnitude] = [0, 0];
    for (let i = 0; i < key.length; i++) {
      sum += query[i] * key[i];
      magnitude += Math.abs(query[i] * key[i]);
    }
    if (mask[j] > -Infinity) largest = Math.max(largest, scale * magnitude + Math.abs(mask[j]));
    return scale * sum + mask[j];
  });
  const greatest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - greatest));
  const total = weights.reduce((sum, weight) => sum + weight);
  const roundings = 2 * (query.length + 4) * largest + keys.length + 80;
  return Array.from(values[0], (_, i) => ({
    value: values.reduce((sum, row, j) => sum + weights[j] * row[i], 0) / total,
    bound: ROUNDOFF * roundings * values.reduce((most, row) => Math.max(most, Math.abs(row[i])), 0),
  }));
}

const SCALE = 1 / 8;

/** Each takes the same tensors, and names the steps that stay beside the attention. */
const SPELLINGS = [
  [(q, k, v, mask) => mix(tf.add(tf.mul(scoresOf(q, k), SCALE), mask), v), []],
  [(q, k, v, mask) => mix(tf.add(mask, tf.div(tf.matMul(q, swapped(k)), 1 / SCALE)), v), []],
  [(q, k, v, mask) => mix(tf.add(scoresOf(tf.mul(q, SCALE), k), mask), v), ['Multiply']],
];

test('attention is one step, within its bound', () => {
  const cases = {
    // Queries, keys, depth and the width of the values, for each way to multiply.
    sizes: arb.oneOf(
      [1, 40, 32, 32],
      [2, 33, 17, 19],
      [3, 21, 16, 5],
      [1, 700, 8, 1],
      [7, 9, 24, 9],
      [13, 50, 7, 12],
      [53, 37, 5, 8],
      [5, 20, 650, 3],
      [4, 1300, 30, 60],
    ),
    // Which of the queries, keys, values and mask have each axis of the batch.
    batches: arb.oneOf(
      [
        [2, 4],
        [2, 4],
        [2, 4],
      ],
      [
        [1, 4],
        [2, 4],
        [2, 1],
      ],
      [
        [2, 1],
        [2, 4],
        [1, 4],
      ],
      [
        [8, 3],
        [8, 1],
        [8, 1],
      ],
      [
        [2, 8],
        [1, 8],
        [1, 1],
      ],
    ),
    maskAxes: arb.oneOf([1, 1, 1], [1, 0, 0], [0, 0, 1], [0, 1, 0], [0, 0, 0]),
    storedSwapped: arb.oneOf(false, false, true),
    spelling: arb.int(0, SPELLINGS.length - 1),
    seed: arb.seed,
  };
  const withinBound = ({ sizes, batches, maskAxes, storedSwapped, spelling, seed }) => {
    const [queries, keys, depth, width] = sizes;
    const outer = [0, 1].map((axis) => Math.max(batches[0][axis], batches[1][axis]));
    const maskShape = [
      ...[...outer, queries].map((size, axis) => (maskAxes[axis] ? size : 1)),
      keys,
    ];
    const shapes = [
      [...batches[0], queries, depth],
      [...batches[1], keys, depth],
      [...batches[2], keys, width],
      maskShape,
    ];
    const samples = shapes.map((shape, i) => sample(shape, { seed: seed + i }));
    samples[3].values.forEach((value, i, all) => (all[i] = value < -1 ? -Infinity : value));
    const inputs = samples.map((each) => each.tensor());
    let [fn, others] = SPELLINGS[spelling];
    if (storedSwapped) {
      [inputs[1], inputs[2], others] = [swapped(inputs[1]), swapped(inputs[2]), []];
      fn = (q, k, v, mask) =>
        tf.matMul(tf.softmax(tf.add(tf.mul(tf.matMul(q, k), SCALE), mask)), v, false, true);
    }
    const { result, steps } = planned(fn, ...inputs);
    expect(steps).toEqual([...others, 'Attention']);

    const [q, k, v, mask] = samples.map(rowsOf);
    const expected = [];
    for (let matrix = 0; matrix < outer[0] * outer[1]; matrix++) {
      const at = [Math.floor(matrix / outer[1]), matrix % outer[1]];
      const [allKeys, allValues] = [k, v].map((rows) =>
        Array.from({ length: keys }, (_, j) => rows(...at, j)),
      );
      for (let row = 0; row < queries; row++) {
        expected.push(...attend(q(...at, row), allKeys, allValues, mask(...at, row), SCALE));
      }
    }
    expectValues(
      result,
      Float64Array.from(expected, ({ value }) => value),
      { tolerance: { absolute: expected.map(({ bound }) => bound) } },
    );
  };
  forAll(cases, withinBound, { runs: 60 });
});

describe('of 3 heads, 20 queries and 20 keys,', () => {
  const SHAPE = [3, 20, 20];
  const causal = () => tf.greaterEqual(tf.reshape(tf.range(0, 20), [20, 1]), tf.range(0, 20));

  /** Compares with the eager results, and returns the steps. */
  function stepsOf(fn, inputs = [1, 2, 3].map((seed) => random(SHAPE, seed))) {
    const { result, steps } = planned(fn, ...inputs);
    const expected = [fn(...inputs)].flat();
    [result].flat().forEach((each, i) => expectClose(each, expected[i], 2 ** -18));
    return steps;
  }

  test.each(
    Object.entries({
      'nothing between': (scores) => scores,
      'tf.where': (scores) => tf.where(causal(), tf.div(scores, 3), -Infinity),
      'a bias, a cap and a mask': (scores, bias) =>
        tf.where(tf.logicalNot(causal()), -1e9, tf.mul(tf.tanh(tf.add(bias, scores)), 5)),
      'scores that are read twice': (scores) => tf.maximum(scores, tf.mul(scores, 0.5)),
      reshapes: (scores) => tf.reshape(tf.mul(tf.reshape(scores, [-1]), 0.3), SHAPE),
    }),
  )('%s makes one step', (_, between) => {
    expect(stepsOf((q, k, v) => mix(between(scoresOf(q, k), v), v))).toEqual(['Attention']);
  });

  test('rows that are masked whole, NaN and infinities fare as they do eagerly', () => {
    const [q, k, v, mask] = [1, 2, 3, 4].map((seed) => sample(SHAPE, { seed }));
    mask.values.fill(-Infinity, 0, 39).fill(-1e9, 40, 60).fill(Infinity, 60, 61);
    q.values[100] = k.values[500] = NaN;
    v.values[900] = Infinity;
    const inputs = [q, k, v, mask].map((each) => each.tensor());
    expect(stepsOf(SPELLINGS[0][0], inputs)).toEqual(['Attention']);
  });

  test.each(
    Object.entries({
      'weights that are returned': (q, k, v) =>
        ((p) => [tf.matMul(p, v), p])(tf.softmax(scoresOf(q, k))),
      'scores that are returned': (q, k, v) =>
        ((scores) => [mix(scores, v), scores])(scoresOf(q, k)),
      'weights on the right': (q, k, v) => tf.matMul(v, tf.softmax(scoresOf(q, k))),
      'weights on both sides': (q, k) => ((p) => tf.matMul(p, p))(tf.softmax(scoresOf(q, k))),
      'transposed weights': (q, k, v) => tf.matMul(tf.softmax(scoresOf(q, k)), v, true),
      'transposed queries': (q, k, v) => mix(tf.matMul(q, k, true), v),
      'a softmax over two rows': (q, k, v) =>
        tf.matMul(tf.reshape(tf.softmax(tf.reshape(scoresOf(q, k), [-1, 40])), SHAPE), v),
      'weights that are cut into other rows': (q, k, v) =>
        tf.matMul(tf.reshape(tf.softmax(scoresOf(q, k)), [3, 10, 40]), tf.reshape(v, [3, 40, 10])),
      'a mask that makes more scores': (q, k, v) =>
        mix(tf.add(scoresOf(q, k), tf.reshape(v, [3, 1, 20, 20])), v),
      'weights that meet several values': (q, k, v) =>
        mix(scoresOf(q, k), tf.reshape(v, [3, 1, 20, 20])),
      'a product of integers': (q, k, v) =>
        mix(tf.cast(scoresOf(tf.cast(q, 'int32'), tf.cast(k, 'int32')), 'float32'), v),
      'a product with an activation': (q, k, v) =>
        mix(tf.fused.matMul({ a: q, b: k, activation: 'relu' }), v),
    }),
  )('%s is left alone', (_, fn) => {
    expect(stepsOf(fn)).not.toContain('Attention');
  });

  test.each(
    Object.entries({
      'moves the heads': (k) => tf.transpose(tf.reshape(k, [20, 3, 20]), [1, 2, 0]),
      'is reshaped': (k) => tf.reshape(swapped(tf.reshape(k, [3, 10, 40])), SHAPE),
    }),
  )('a transpose of the keys that %s stays', (_, transpose) => {
    expect(stepsOf((q, k, v) => mix(tf.matMul(q, transpose(k)), v))).toEqual([
      'Transpose',
      'Attention',
    ]);
  });

  test('it is left alone where plain products are faster', () => {
    const fn = (q, k) => mix(scoresOf(q, k), k);
    const weights = random([20, 20]);
    expect(stepsOf((q) => fn(q, weights))).not.toContain('Attention');
    expect(stepsOf(fn, [random([50, 4, 8]), random([50, 4, 8])])).not.toContain('Attention');
    expect(stepsOf(fn, [random([1, 64]), random([2000, 64])])).not.toContain('Attention');
  });
});

describe("a decoder's attention", () => {
  /** Repeats each head for a group of queries, as exporters spell it. */
  function repeated(x, group) {
    const [batch, heads, ...matrix] = x.shape;
    const copies = tf.tile(tf.expandDims(x, 2), [1, 1, group, 1, 1]);
    return tf.reshape(copies, [batch, heads * group, ...matrix]);
  }
  const cleaned = (weights, instead = 0) => tf.where(tf.isNaN(weights), instead, weights);

  /** Each gives the scaled scores, and names the steps that stay beside the attention. */
  const SCORES = [
    [(q, k) => tf.matMul(q, tf.mul(swapped(k), SCALE)), []],
    [(q, k) => tf.matMul(tf.mul(q, 0.5), tf.mul(2 * SCALE, swapped(k))), ['Multiply']],
    [(q, k) => tf.mul(tf.matMul(q, swapped(k)), SCALE), []],
    [(q, k) => tf.mul(scoresOf(q, k), SCALE), []],
  ];

  test('copies no keys or values, and stays within its bound', () => {
    const cases = {
      batch: arb.int(1, 2),
      heads: arb.int(1, 3),
      group: arb.int(2, 4),
      queries: arb.oneOf(1, 1, 2, 5, 19),
      keys: arb.oneOf(1, 2, 7, 33, 70),
      depth: arb.oneOf(1, 3, 16),
      width: arb.oneOf(1, 5, 16),
      masksEachHead: arb.oneOf(false, true),
      cleans: arb.oneOf(false, true),
      spelling: arb.int(0, SCORES.length - 1),
      seed: arb.seed,
    };
    const withinBound = ({ batch, heads, group, queries, keys, depth, width, ...options }) => {
      const samples = [
        [batch, heads * group, queries, depth],
        [batch, heads, keys, depth],
        [batch, heads, keys, width],
        [batch, options.masksEachHead ? heads * group : 1, queries, keys],
      ].map((shape, i) => sample(shape, { seed: options.seed + i }));
      samples[3].values.forEach((value, i, all) => (all[i] = value < -1 ? -Infinity : value));
      // The first query sees no key.
      samples[3].values.fill(-Infinity, 0, keys);
      const [scores, others] = SCORES[options.spelling];
      const fn = (q, k, v, mask) => {
        const weights = tf.softmax(tf.add(scores(q, repeated(k, group)), mask));
        return tf.matMul(options.cleans ? cleaned(weights) : weights, repeated(v, group));
      };
      const { result, steps } = planned(fn, ...samples.map((each) => each.tensor()));
      // A row or a column needs no transpose, and its scale then takes in the tile.
      if (Math.min(keys, depth) > 1) expect(steps).toEqual([...others, 'Attention']);

      const [q, k, v, mask] = samples.map(rowsOf);
      const expected = times(batch * heads * group, (matrix) => {
        const [image, head] = [Math.floor(matrix / heads / group), matrix % (heads * group)];
        const shared = [k, v].map((rows) =>
          times(keys, (j) => rows(image, Math.floor(head / group), j)),
        );
        return times(queries, (row) =>
          attend(q(image, head, row), ...shared, mask(image, head, row), SCALE),
        );
      }).flat(2);
      expectValues(
        result,
        expected.map(({ value }) => (options.cleans ? value || 0 : value)),
        { tolerance: { absolute: expected.map(({ bound }) => bound) } },
      );
    };
    forAll(cases, withinBound, { runs: 80 });
  });

  /** Of 6 heads of queries, and 2 of keys and values. Compares with the eager results. */
  function stepsOf(fn) {
    const inputs = [6, 2, 2].map((heads, i) => random([2, heads, 20, 20], 1 + i));
    inputs[0] = tf.where(tf.greater(inputs[0], 1.99), NaN, inputs[0]);
    const { result, steps } = planned(fn, ...inputs);
    const expected = [fn(...inputs)].flat();
    [result].flat().forEach((each, i) => expectClose(each, expected[i], 2 ** -16));
    return steps;
  }
  const thrice = (x) => repeated(x, 3);
  const inTurn = (x) => tf.tile(x, [1, 3, 1, 1]);
  const weightsOf = (q, k) => tf.softmax(scoresOf(q, thrice(k)));

  test.each([
    [
      'keys that are its values too',
      (q, k) => ((both) => mix(scoresOf(q, both), both))(thrice(k)),
      ['Attention'],
    ],
    [
      'keys and values that are stored transposed',
      (q, k, v) => tf.matMul(tf.softmax(tf.matMul(q, thrice(k))), thrice(v), false, true),
      ['Attention'],
    ],
    [
      'a scale that is an input',
      (q, k, v) => mix(tf.matMul(q, tf.mul(swapped(thrice(k)), tf.mean(v))), thrice(v)),
      ['Mean', 'Attention'],
    ],
    [
      'keys whose heads repeat in turn',
      (q, k, v) => mix(scoresOf(q, inTurn(k)), thrice(v)),
      ['Tile', 'Attention'],
    ],
    [
      'values whose heads repeat in turn',
      (q, k, v) => tf.matMul(weightsOf(q, k), inTurn(v)),
      ['Tile', 'Attention'],
    ],
    [
      'keys that are scaled as they are repeated',
      (q, k, v) => mix(scoresOf(q, tf.mul(thrice(k), SCALE)), thrice(v)),
      ['Multiply', 'Attention'],
    ],
    [
      'keys with a scale for each column',
      (q, k, v) => mix(tf.matMul(q, tf.mul(swapped(thrice(k)), tf.linspace(0, 1, 20))), thrice(v)),
      ['Tile', 'Transpose', 'Multiply', 'Attention'],
    ],
    [
      'repeated keys that are returned',
      (q, k, v) => ((keys) => [mix(scoresOf(q, keys), thrice(v)), keys])(thrice(k)),
      ['Tile', 'Attention'],
    ],
    [
      'repeated rows',
      (q, k, v) => {
        const rows = (x) => tf.reshape(tf.tile(tf.expandDims(x, 3), [1, 1, 1, 3, 1]), q.shape);
        return mix(scoresOf(q, rows(k)), rows(v));
      },
      ['Tile', 'Tile', 'Attention'],
    ],
  ])('of %s keeps only the steps that it needs', (_, fn, steps) => {
    expect(stepsOf(fn)).toEqual(steps);
  });

  test.each(
    Object.entries({
      'NaN becomes another number': (weights) => cleaned(weights, 0.5),
      'NaN becomes an input': (weights, v) => cleaned(weights, tf.mul(tf.mean(v), 0.5)),
      'all but NaN becomes zero': (weights) => tf.where(tf.isNaN(weights), weights, 0),
      'infinities become zero': (weights) => tf.where(tf.isInf(weights), 0, weights),
      'the weights are scaled too': (weights) => tf.mul(cleaned(weights), 2),
    }),
  )('is left alone where %s', (_, after) => {
    const fn = (q, k, v) => tf.matMul(after(weightsOf(q, k), v), thrice(v));
    expect(stepsOf(fn)).not.toContain('Attention');
  });

  test.each(
    Object.entries({
      'the mask reads the transposed keys': (q, k, v) =>
        ((keys) => mix(tf.add(tf.matMul(q, keys), keys), thrice(v)))(swapped(thrice(k))),
      'one batch of queries meets all the keys': (q, k, v) =>
        mix(scoresOf(tf.slice(q, 0, 1), thrice(k)), thrice(v)),
      'one batch of keys meets all the queries': (q, k, v) =>
        tf.matMul(weightsOf(q, tf.slice(k, 0, 1)), thrice(v)),
      'one batch of values meets all the weights': (q, k, v) =>
        tf.matMul(weightsOf(q, k), thrice(tf.slice(v, 0, 1))),
    }),
  )('keeps its copies where %s', (_, fn) => {
    expect(stepsOf(fn)).toContain('Tile');
  });
});

describe('over long sequences, attention', () => {
  const LENGTH = 700;
  const fn = (q, k, v, keeps) => mix(tf.where(keeps, tf.mul(scoresOf(q, k), SCALE), -1e9), v);
  const inputs = () => [
    ...[1, 2, 3].map((seed) => random([3, LENGTH, 56], seed)),
    sample([LENGTH], { dtype: 'bool' }).tensor(),
  ];

  test('holds a small part of its scores', () => {
    const scoreBytes = 4 * 3 * LENGTH ** 2;
    const fused = planned(fn, ...inputs());
    const plain = withoutPaths(['pass/attention'], () => planned(fn, ...inputs()));
    expect(plain.bytes).toBeGreaterThan(scoreBytes);
    expect(fused.bytes).toBeLessThan(scoreBytes / 4);
    expectClose(fused.result, plain.result, 2 ** -18);
  });

  // Threads cut three heads at other rows than they do one.
  test('gives the same bits wherever its rows are cut', () => {
    const [q, k, v, keeps] = inputs();
    const last = (x) => tf.slice(x, 2);
    const { result, steps } = planned(fn, last(q), last(k), last(v), keeps);
    expect(steps).toEqual(['Attention']);
    expectValues(result, last(planned(fn, q, k, v, keeps).result));
  });
});

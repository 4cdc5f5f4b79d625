const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  forcingPath,
  isBuilt,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { withinUlps } = require('../support/sums.cjs');

const { R, i32 } = builders;
const int = (min, max) => fc.noBias(arb.int(min, max));

/** The index of the matrix of `batch` that broadcasts to matrix `index` of `outBatch`. */
function broadcastIndex(index, outBatch, batch) {
  let result = 0;
  for (let axis = 1, stride = 1; axis <= batch.length; axis++) {
    if (batch.at(-axis) > 1) result += (index % outBatch.at(-axis)) * stride;
    index = Math.floor(index / outBatch.at(-axis));
    stride *= batch.at(-axis);
  }
  return result;
}

/** The product from its definition, with the most that any order of float32 sums can be off by. */
function reference({ a, b, rows, depth, columns, transposeA, transposeB }) {
  const batches = [a, b].map(({ shape }) => shape.slice(0, -2));
  const outBatch = tf.backend_util.assertAndGetBroadcastShape(...batches);
  const shape = [...outBatch, rows, columns];
  const integer = a.dtype === 'int32';
  const values = new (integer ? Int32Array : Float64Array)(tf.util.sizeFromShape(shape));
  const bounds = new Float64Array(values.length);
  const [left, right] = [a.values, b.values];
  for (let batch = 0, at = 0; at < values.length; batch++) {
    const [inA, inB] = batches.map((each) => broadcastIndex(batch, outBatch, each) * depth);
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++, at++) {
        for (let k = 0; k < depth; k++) {
          const x = left[inA * rows + (transposeA ? k * rows + i : i * depth + k)];
          const y = right[inB * columns + (transposeB ? j * depth + k : k * columns + j)];
          const term = integer ? Math.imul(x, y) : x * y;
          values[at] += term;
          bounds[at] += (term < 0 ? -term : term) * (depth + 1) * 2 ** -24;
        }
      }
    }
  }
  return { shape, dtype: a.dtype, values, bounds };
}

function products(sizes, options) {
  const flags = { transposeA: fc.boolean(), transposeB: fc.boolean() };
  const batches = arb.broadcastPair({ maxRank: 3, maxDim: 3, large: false });
  return fc.record({ batches, ...flags, seed: arb.seed, ...sizes }).map((each) => {
    const { rows, depth, columns, transposeA, transposeB, seed } = each;
    const shapes = [
      transposeA ? [depth, rows] : [rows, depth],
      transposeB ? [columns, depth] : [depth, columns],
    ];
    const [a, b] = shapes.map((shape, i) =>
      sample([...each.batches[i], ...shape], { ...options, seed: seed + i }),
    );
    return { ...each, a, b };
  });
}

function expectProduct(product) {
  const { a, b, transposeA, transposeB } = product;
  const expected = reference(product);
  const actual = tf.matMul(a.tensor(), b.tensor(), transposeA, transposeB);
  expectValues(actual, expected, { tolerance: { absolute: expected.bounds } });
}

const SMALL = { rows: int(0, 14), depth: int(0, 14), columns: int(0, 20) };
const few = arb.oneOf([[], []], [[2], []], [[], [2]], [[2], [2]]);
const many = arb.oneOf([[700], [700]], [[], [700]], [[3, 1], [300]], [[300, 1], [2]]);

test.each([
  ['small, with batches that broadcast', SMALL, 60],
  [
    'a vector times a matrix',
    { rows: int(1, 2), depth: int(1, 40), columns: int(1, 4500), batches: few },
    12,
  ],
  [
    'a matrix times a vector',
    { rows: int(1, 300), depth: int(1, 300), columns: int(1, 2), batches: few },
    12,
  ],
  [
    'several blocks of rows',
    { rows: int(40, 130), depth: int(1, 50), columns: int(1, 90), batches: few },
    12,
  ],
  [
    'several blocks of columns',
    { rows: int(2, 9), depth: int(900, 1300), columns: int(33, 90), batches: few },
    8,
  ],
  [
    'several blocks of depth',
    { rows: int(1, 9), depth: int(1500, 2500), columns: int(1, 12), batches: few },
    12,
  ],
  [
    'many tiny matrices',
    { rows: int(1, 5), depth: int(1, 5), columns: int(1, 5), batches: many },
    12,
  ],
])('matMul follows its definition: %s', (_, sizes, runs) => {
  forAll(products(sizes), expectProduct, { runs });
});

const SOME = { rows: int(1, 14), depth: int(1, 30), columns: int(1, 30), batches: few };
const never = fc.constant(false);

/** Each path, and sizes that it serves, though it may not be cheapest. */
const CANDIDATES = {
  'matmul/few rows': {
    ...SOME,
    rows: int(1, 2),
    columns: int(16, 300),
    transposeA: never,
    transposeB: never,
    batches: arb.oneOf([[], []], [[2], [2]]),
  },
  'matmul/strided': SOME,
  'matmul/gemm': SOME,
};

test.each(Object.keys(CANDIDATES))('matMul follows its definition through %s', (path) => {
  const holds = (product) =>
    forcingPath(path, Object.keys(CANDIDATES), () => expectProduct(product));
  forAll(products(CANDIDATES[path]), holds, { runs: 25 });
});

test.each([
  ['gemm/packed', [9, 30], [30, 20]],
  ['gemm/packed by blocks', [2, 9, 30], [2, 30, 20]],
  ['gemm/columns in place', [1, 300], [20, 300], true],
  ['matmul/few rows', [2, 30], [30, 43]],
  ['matmul/few rows', [2, 30], [30, 301]],
  ['matmul/strided', [50, 3, 3], [50, 3, 3]],
])('%s is chosen for a product', (path, aShape, bShape, transposeB = false) => {
  const [a, b] = [aShape, bShape].map((shape, seed) => sample(shape, { seed }));
  const [rows, depth] = aShape.slice(-2);
  const product = { a, b, rows, depth, columns: bShape.at(transposeB ? -2 : -1), transposeB };
  expect(pathsTaken(() => expectProduct(product))).toContain(path);
});

/** Clears the values at which `isZero(row, column)` holds. */
function withZeros(matrix, isZero) {
  const width = matrix.shape.at(-1);
  matrix.values.forEach((_, i) => {
    if (isZero(Math.floor(i / width), i % width)) matrix.values[i] = i % 2 ? 0 : -0;
  });
}

const SPARSE = {
  'gemm/sparse weights': ({ b }) =>
    withZeros(b, (row, column) => (row * row + 3 * column) % 11 > 0),
  // Neighbouring rows share most of their zeros, as pixels do after a ReLU.
  'gemm/skipped zeros': ({ a }) =>
    withZeros(a, (row, column) => column % 3 > 0 && (row + column) % 59 > 0),
};

describe.each(Object.entries(SPARSE))('%s', (path, clear) => {
  const sizes = {
    rows: int(24, 120),
    depth: fc.oneof(int(60, 160), int(640, 700)),
    columns: int(52, 140),
    transposeA: fc.constant(false),
    batches: fc.constant([[], []]),
  };
  const sparse = products(sizes).map((product) => (clear(product), product));

  test('follows the definition', () => {
    const holds = (product) => {
      const paths = pathsTaken(() => expectProduct(product));
      if (isBuilt(path)) expect(paths).toContain(path);
    };
    forAll(sparse, holds, { runs: 8 });
  });

  test('gives NaN where a zero meets an infinity or a NaN', () => {
    const spoils = { value: arb.oneOf(Infinity, NaN), at: fc.nat() };
    const holds = ({ product, value, at }) => {
      for (const side of [product.a, product.b]) {
        const kept = side.values[at % side.size];
        side.values[at % side.size] = value;
        expectProduct(product);
        side.values[at % side.size] = kept;
      }
    };
    forAll({ product: sparse, ...spoils }, holds, { runs: 3 });
  });
});

test('int32 is exact, and wraps round', () => {
  forAll(products(SMALL, { dtype: 'int32', kind: 'special' }), expectProduct);
});

test('an infinity or a NaN reaches only its own row or column', () => {
  const sizes = { rows: int(1, 8), depth: int(1, 11), columns: int(1, 12), batches: few };
  const spoils = {
    value: arb.oneOf(Infinity, -Infinity, NaN),
    side: arb.oneOf('a', 'b'),
    at: fc.nat(),
  };
  forAll({ product: products(sizes), ...spoils }, ({ product, value, side, at }) => {
    product[side].values[at % product[side].size] = value;
    expectProduct(product);
  });
});

test.each(['linear', 'relu', 'relu6', 'prelu', 'leakyrelu', 'sigmoid', 'elu'])(
  'fused.matMul with %s agrees with the cpu backend',
  (activation) => {
    const sizes = { rows: arb.oneOf(1, 2, 7), depth: int(1, 9), columns: int(1, 20), batches: few };
    const withOperands = products(sizes, { kind: 'exact' }).chain((product) => {
      const operand = arb.data(arb.broadcastingTo([product.rows, product.columns]), {
        kind: 'exact',
      });
      return fc.tuple(fc.constant(product), fc.option(operand, { nil: undefined }), operand);
    });
    const holds = ([{ a, b, transposeA, transposeB }, bias, slopes]) => {
      const run = (a, b, bias, preluActivationWeights) =>
        tf.fused.matMul({ a, b, bias, preluActivationWeights, transposeA, transposeB, activation });
      // The sums are exact, which leaves the activation's own error.
      expectSameAsCpu(run, [a, b, bias, slopes], { tolerance: withinUlps(3) });
    };
    forAll(withOperands, holds, { runs: 12 });
  },
);

testCases([
  {
    what: 'The same weights viewed under two shapes give two correct products.',
    run: (tf) => {
      const w = R(tf, [4, 6]);
      return [tf.matMul(R(tf, [2, 4], 2), w), tf.matMul(R(tf, [2, 6], 3), tf.reshape(w, [6, 4]))];
    },
  },
  {
    what: 'The same weights serve as they are and transposed.',
    run: (tf) => {
      const w = R(tf, [9, 9]);
      return [tf.matMul(w, w), tf.matMul(w, w, false, true)];
    },
  },
  {
    what: 'A fused product with a transposed operand adds the bias to every row.',
    run: (tf) => [
      tf.fused.matMul({
        a: R(tf, [3, 4]),
        b: R(tf, [5, 4], 2),
        transposeB: true,
        bias: R(tf, [5], 3),
      }),
    ],
  },
  {
    what: 'Batch axes are broadcast from both operands of a product.',
    run: (tf) => [
      tf.matMul(tf.tensor([1, 2], [2, 1, 1, 1]), tf.tensor([10, 20, 30], [1, 3, 1, 1])),
    ],
    expected: [[10, 20, 30, 20, 40, 60]],
  },
  {
    what: 'Integer matrices multiply to integer values.',
    run: (tf) => [tf.matMul(i32(tf, [1, 2, 3, 4], [2, 2]), i32(tf, [5, 6, 7, 8], [2, 2]))],
  },
  {
    what: 'A fused product of integers stays whole under the activations that allow it.',
    run: (tf) => {
      const [a, b] = [i32(tf, [1, -2, 3, 4], [2, 2]), i32(tf, [5, 6, 7, -8], [2, 2])];
      return ['linear', 'relu', 'relu6'].flatMap((activation) =>
        [undefined, i32(tf, [11, -1])].map((bias) => tf.fused.matMul({ a, b, bias, activation })),
      );
    },
  },
  {
    what: 'A fused product of integers is not truncated after a float bias or a sigmoid.',
    run: (tf) => {
      const [a, b] = [i32(tf, [1, -2], [1, 2]), i32(tf, [4, 2], [2, 1])];
      return [
        tf.fused.matMul({ a, b, bias: tf.tensor([0.25]) }),
        tf.fused.matMul({ a, b, activation: 'sigmoid' }),
      ];
    },
    expected: [[0.25], [0.5]],
  },
  {
    what: 'A product of bools is true where any pair is.',
    run: (tf) => {
      const x = tf.tensor([1, 1, 0, 0], [2, 2], 'bool');
      return [tf.matMul(x, x, false, true)];
    },
    expected: [[1, 0, 0, 0]],
  },
]);

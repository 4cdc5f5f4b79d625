// The ops that a plan joins to a product give the bits that they give eagerly, on every path.
const {
  expectValues,
  isBuilt,
  pathCounts,
  pathsTaken,
  sample,
  tf,
} = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

const matMul = (transposeB) => (a, b) => tf.matMul(a, b, false, transposeB);
const conv = (stride, format) => (x, filter) => tf.conv2d(x, filter, stride, 'same', format);
const depthwise = (format) => (x, filter) => tf.depthwiseConv2d(x, filter, 1, 'same', format);
const transposed = (shape, stride) => (y, filter) =>
  tf.conv2dTranspose(y, filter, shape, stride, 'same');

/** The path, the product, the shapes of its input and weights, and what sets the case apart. */
// prettier-ignore
const PRODUCTS = [
  ['gemm/packed', matMul(), [13, 30], [30, 24], { what: 'whole panels' }],
  ['gemm/packed', matMul(), [13, 5], [5, 15], { what: 'a narrow panel' }],
  ['gemm/packed', matMul(), [13, 90], [90, 11], { what: 'contiguous columns' }],
  ['gemm/packed', matMul(), [13, 1400], [1400, 11], { what: 'passes over contiguous columns' }],
  ['gemm/packed', matMul(), [13, 1400], [1400, 16], { what: 'passes over whole panels' }],
  ['gemm/packed', matMul(), [13, 1400], [1400, 14], { what: 'passes over a narrow panel' }],
  ['gemm/packed by blocks', matMul(), [2, 9, 30], [2, 30, 20]],
  ['gemm/columns in place', matMul(true), [2, 300], [21, 300]],
  ['gemm/sparse weights', matMul(), [50, 200], [200, 70], { zeroWeight: (i) => i % 11 > 0 }],
  ['gemm/skipped zeros', matMul(), [30, 96], [96, 64], { zeroInput: (i) => i % 3 > 0 }],
  ['matmul/few rows', matMul(), [2, 30], [30, 301]],
  ['matmul/strided', matMul(), [50, 3, 3], [50, 3, 3]],
  ['conv/pointwise', conv(1), [1, 5, 5, 9], [1, 1, 9, 17]],
  ['conv/indirect', conv(2), [1, 19, 19, 3], [3, 3, 3, 37]],
  ['conv/indirect', conv(2, 'NCHW'), [2, 3, 19, 19], [3, 3, 3, 21], { what: 'channels first' }],
  ['conv/winograd', conv(1), [1, 18, 17, 19], [3, 3, 19, 21]],
  ['conv/winograd', conv(1), [1, 18, 17, 19], [3, 3, 19, 21], { what: 'empty windows', zeroInput: (i) => i < 2000 }],
  ['conv/winograd redid outputs', conv(1), [1, 18, 17, 19], [3, 3, 19, 21], { marked: 2345 }],
  ['conv/winograd on lines', conv(1), [1, 19, 170, 5], [3, 13, 5, 7]],
  ['conv/direct', conv(2), [1, 90, 3, 2], [5, 2, 2, 7]],
  ['depthwise/direct', depthwise(), [1, 90, 2, 7], [3, 3, 7, 1]],
  ['conv/col2im', transposed([1, 90, 3, 3], 2), [1, 45, 2, 2], [3, 3, 3, 2]],
  ['conv/transposed', transposed([1, 5, 190, 21], 2), [1, 3, 95, 5], [3, 3, 21, 5]],
  ['depthwise/sliding', depthwise(), [1, 9, 19, 10], [3, 3, 10, 1]],
  ['depthwise/staged', depthwise(), [1, 9, 40, 5], [3, 3, 5, 2]],
  ['depthwise/staged', depthwise('NCHW'), [1, 3, 9, 40], [3, 3, 3, 1], { what: 'channels first' }],
];

/** Of the product, a bias for each channel, and a tensor of the product's shape. */
const EPILOGUES = {
  bias: (y, bias) => tf.add(y, bias),
  'bias, addend': (y, bias, addend) => tf.add(addend, tf.add(y, bias)),
  'addend, bias': (y, bias, addend) => tf.add(tf.add(y, addend), bias),
  'bias, addend, relu': (y, bias, addend) => tf.relu(tf.add(tf.add(bias, y), addend)),
  'relu6, bias': (y, bias) => tf.add(tf.relu6(y), bias),
  'bias, clip, maximum': (y, bias) => tf.maximum(tf.clipByValue(tf.add(y, bias), -700, 800), -600),
  'bias, bounds that cross': (y, bias) => tf.minimum(tf.maximum(tf.add(y, bias), 5), 3),
  'bias, product, sum': (y, bias, addend) => tf.add(tf.mul(tf.add(y, bias), addend), addend),
};

const LARGE = { min: -1000, max: 1000 };

function withZeros(data, isZero = () => false) {
  data.values.forEach((_, i, values) => isZero(i) && (values[i] = 0));
  return data;
}

describe.each(
  PRODUCTS.filter(([path]) => isBuilt(path)).map(
    ([path, product, xShape, weightsShape, options = {}]) => ({
      title: [path, options.what].filter(Boolean).join(', '),
      ...{ path, product, xShape, weightsShape, ...options },
    }),
  ),
)('$title', ({ path, product, xShape, weightsShape, what, zeroInput, zeroWeight, marked }) => {
  test.each(Object.entries(EPILOGUES))('%s', (_, epilogue) => {
    const input = withZeros(sample(xShape, { seed: 1 }), zeroInput);
    if (marked) input.values[marked] = -9999;
    const weights = withZeros(sample(weightsShape, { seed: 2 }), zeroWeight).tensor();
    const { shape } = product(input.tensor(), weights);
    const biasShape = what === 'channels first' ? [shape[1], 1, 1] : shape.slice(-1);
    const bias = sample(biasShape, { seed: 3, ...LARGE }).tensor();
    const eager = (x, addend) => epilogue(product(x, weights), bias, addend);
    const plan = compiled(eager);

    const expectSameBits = (x, addend) =>
      expectValues(replay(plan, x, addend), eager(x, addend), { tolerance: 0 });
    const paths = pathsTaken(() =>
      expectSameBits(input.tensor(), sample(shape, { seed: 4, ...LARGE }).tensor()),
    );
    expect(paths).toContain(path);
    expect(plan.info().steps).toBe(1);

    [NaN, Infinity, -Infinity].forEach((value, i) => {
      input.values[Math.floor(((i + 0.5) * input.size) / 3)] = value;
    });
    expectSameBits(input.tensor(), sample(shape, { seed: 5, kind: 'special' }).tensor());
  });
});

// One rounding in place of two would show in about a quarter of these.
test.each([
  ['a * b + c', (a, b, c) => tf.add(tf.mul(a, b), c)],
  ['c + a * b', (a, b, c) => tf.add(c, tf.mul(a, b))],
  ['a * b * c', (a, b, c) => tf.mul(c, tf.mul(a, b))],
  ['(a + b) * c', (a, b, c) => tf.mul(tf.add(a, b), c)],
  ['(a - b) * c', (a, b, c) => tf.mul(tf.sub(a, b), c)],
  ['a hard swish', (a, b, c) => tf.mul(a, tf.mul(tf.relu6(tf.add(a, b)), c))],
])('%s is one instruction that rounds as its ops do', (_, eager) => {
  const inputs = [1, 2, 3].map((seed) => sample([999], { seed, kind: 'special' }).tensor());
  const paths = pathsTaken(() =>
    expectValues(replay(compiled(eager), ...inputs), eager(...inputs)),
  );
  expect(paths.includes('elementwise/combined')).toBe(isBuilt('elementwise/combined'));
});

test.each([
  ['(a - b) * c * a', 2, (a, b, c) => tf.mul(a, tf.mul(tf.sub(a, b), c))],
  ['a * b * c + b', 2, (a, b, c) => tf.add(b, tf.mul(tf.mul(a, b), c))],
  ['the square of a difference', 1, (a, b) => tf.square(tf.sub(a, b))],
  ['a step times b', 1, (a, b) => tf.mul(b, tf.step(a, 0.5))],
  ['a <= b, and a truth', 1, (a, b, c) => tf.logicalAnd(tf.isFinite(c), tf.lessEqual(a, b))],
  ['b <= a <= c', 2, (a, b, c) => tf.logicalAnd(tf.greaterEqual(a, b), tf.lessEqual(a, c))],
])('%s, as in a gradient, joins %i pairs and keeps its bits', (_, pairs, eager) => {
  const inputs = [1, 2, 3].map((seed) => sample([999], { seed, kind: 'special' }).tensor());
  const paths = pathCounts(() =>
    expectValues(replay(compiled(eager), ...inputs), eager(...inputs)),
  );
  expect(paths['elementwise/combined']).toBe(isBuilt('elementwise/combined') ? pairs : undefined);
});

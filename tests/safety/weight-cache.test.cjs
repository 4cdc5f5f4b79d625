// What the cache of packed weights keeps and gives up, and products that need little memory.
const { expectValues, pathCounts, sample, tf, useBackend } = require('../support/index.cjs');
const { DTYPES } = require('./raw/tensors.cjs');

const MIB = 2 ** 20;
const BUDGET = 512 * MIB;

useBackend({ threads: 8 });

const wasm = () => tf.backend().wasm;
const misses = (run) => pathCounts(run)['cache/miss'] ?? 0;

/** The most bytes that `run` adds to those in use. */
function peakOf(run) {
  const before = wasm()._memory_in_use();
  wasm()._memory_peak();
  run();
  return wasm()._memory_peak() - before;
}

/** A new tensor each time, made within the module. */
const tiled = (shape, repeats) => tf.tile(sample(shape, { min: -0.1, max: 0.1 }).tensor(), repeats);

test('one filter is packed once for any number of biases', () => {
  const [x, filter] = [
    [1, 5, 5, 32],
    [4, 4, 32, 16],
  ].map((shape) => sample(shape).tensor());
  const biases = [1, 2].map((seed) => sample([16], { seed }).tensor());
  const convolve = (bias) => tf.fused.conv2d({ x, filter, bias, strides: 1, pad: 'same' });
  const paths = pathCounts(() => [...biases, ...biases].forEach(convolve));
  expect(paths).toMatchObject({ 'conv/indirect': 4, 'cache/miss': 1 });
});

test('a tensor that meets many shapes keeps its four latest copies', () => {
  const weights = sample([2 ** 12]).tensor();
  const multiply = (depth) => tf.matMul(tf.ones([16, depth]), tf.reshape(weights, [depth, -1]));
  expect(misses(() => [8, 16, 32, 64, 128].forEach(multiply))).toBe(5);
  expect(misses(() => [16, 32, 64, 128].forEach(multiply))).toBe(0);
  expect(misses(() => multiply(8))).toBe(1);
});

test('a network beyond the budget keeps what fits, and takes a leaner path for the rest', () => {
  const x = sample([1, 8, 8, 512]).tensor();
  const filters = Array.from({ length: 16 }, () => tiled([3, 3, 4, 512], [1, 1, 128, 1]));
  let outputs;
  const run = () => (outputs = filters.map((filter) => tf.conv2d(x, filter, 1, 'same')));
  expect(peakOf(run)).toBeLessThan(BUDGET + 16 * MIB);
  const paths = pathCounts(run);
  expect(paths).toMatchObject({ 'conv/winograd': 14 });
  expect(paths['cache/miss']).toBeUndefined();
  const tolerance =
    2 ** -18 * tf.max(tf.conv2d(tf.abs(x), tf.abs(filters[0]), 1, 'same')).arraySync();
  expectValues(outputs[15], outputs[0], { tolerance: { absolute: tolerance } });
}, 60_000);

describe('a request that does not fit', () => {
  /** Returns a product whose weights have a packed copy of 64 MiB. */
  function packedProduct() {
    const [a, b] = [tf.ones([6, 4096]), tiled([4, 4096], [1024, 1])];
    const multiply = () => tf.matMul(a, b);
    expect(misses(multiply)).toBe(1);
    return multiply;
  }

  /** Asks for a tensor that is never touched, and so costs no RAM. Returns its id, or 0. */
  const request = (bytes) => wasm()._create_tensor(DTYPES.float32, bytes / 4);

  test('leaves the cache alone if it never could', () => {
    const multiply = packedProduct();
    expect(request(4090 * MIB)).toBe(0);
    expect(misses(multiply)).toBe(0);
  });

  test('takes the place of packed weights if that makes room, and their product still runs', () => {
    const multiply = packedProduct();
    const expected = multiply();
    const spare = request(8 * MIB);
    const ids = [];
    for (let id; (id = request(32 * MIB));) ids.push(id);
    wasm()._dispose_tensor(spare);
    const paths = pathCounts(() => expectValues(multiply(), expected));
    ids.forEach((id) => wasm()._dispose_tensor(id));
    expect(paths).toHaveProperty(['gemm/packed by blocks']);
  });
});

test.each([
  ['a long sum of transposed rows', [2 ** 21, 8], [2 ** 21, 1], true],
  ['two rows times a large matrix', [2, 2 ** 11], [2 ** 11, 2 ** 13], false],
  ['a batch of large matrices', [2, 7, 2 ** 11], [2, 2 ** 11, 2 ** 12], false],
])('%s takes little memory beyond its operands', (_, aShape, bShape, transposeA) => {
  const [a, b] = [tf.ones(aShape), tf.ones(bShape)];
  // Each of the eight threads may pack a block of 256 KiB, where the operands take 64 MiB or more.
  let product;
  const peak = peakOf(() => (product = tf.matMul(a, b, transposeA)));
  expect(peak - 4 * product.size).toBeLessThan(8 * 0.26 * MIB);
  expectValues(product, tf.fill(product.shape, bShape.at(-2)));
});

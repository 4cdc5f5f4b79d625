// The whole 4 GiB: tensors at high addresses, one above 2 GiB in size, and running out.
const { expectValues, sample, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { SIZES, fingerprints, programNames, runProgram } = require('./programs/index.cjs');
const { DTYPES } = require('./raw/tensors.cjs');

const MIB = 2 ** 20;
const GIB = 2 ** 30;
const OUT_OF_MEMORY = /out of memory.* \d+ bytes.* \d+ in use/;

let wasm;
beforeEach(async () => {
  await startBackend();
  ({ wasm } = tf.backend());
});
afterEach(stopBackend);

/** Takes up all the heap below `limit` with tensors, which are never touched and so cost no RAM. */
function occupyUpTo(limit) {
  const ids = [];
  for (let bytes = GIB; bytes >= 16; bytes /= 4) {
    for (;;) {
      const id = wasm._create_tensor(DTYPES.bool, bytes);
      if (id === 0) break;
      if ((wasm._tensor_data(id) >>> 0) + bytes > limit) {
        wasm._dispose_tensor(id);
        break;
      }
      ids.push(id);
    }
  }
  return ids;
}

/** Fills the heap but for one block of `bytes`, and returns a function that empties it again. */
function leaveOnly(bytes) {
  const spare = wasm._create_tensor(DTYPES.bool, bytes);
  const ids = occupyUpTo(Infinity);
  wasm._dispose_tensor(spare);
  return () => ids.forEach((id) => wasm._dispose_tensor(id));
}

test('every program gives the same bits across the 2 GiB address, and near the top', () => {
  const run = () => [SIZES.tiny, SIZES.deep, SIZES.large].map(fingerprints);
  const expected = run();
  for (const limit of [2 * GIB - 1024, 4 * GIB - 300 * MIB]) {
    occupyUpTo(limit);
    const probe = tf.zeros([1000]);
    expect(tf.backend().getMemoryOffset(probe.dataId)).toBeGreaterThan(limit - 1024);
    probe.dispose();
    expect(run()).toEqual(expected);
  }
}, 300_000);

test('a tensor of more than 2 GiB is read to its end', () => {
  const [rows, columns] = [2 ** 15 + 8, 2 ** 14];
  const last = sample([1, columns], { kind: 'exact', min: 1, max: 3 });
  tf.tidy(() => {
    const x = tf.pad(last.tensor(), [
      [rows - 1, 0],
      [0, 0],
    ]);
    const images = tf.reshape(x, [rows, 1, columns, 1]);
    const tall = tf.reshape(x, [1, rows, columns / 4, 4]);
    const stride = [rows - 1, 1];
    const lastOf = (y) => tf.slice(tf.reshape(y, [-1]), y.size - columns);
    for (const result of [
      tf.slice(x, [rows - 1, 0]),
      tf.gather(x, [rows - 1]),
      tf.gatherND(x, [[rows - 1]]),
      tf.max(x, 0),
      tf.sum(x, 0),
      tf.matMul(tf.ones([1, rows]), x),
      tf.maxPool(tall, 1, stride, 'valid'),
      tf.dilation2d(tall, tf.zeros([1, 1, 4]), stride, 'valid'),
      tf.depthwiseConv2d(tall, tf.ones([1, 1, 4, 1]), stride, 'valid'),
      tf.conv2d(tall, tf.reshape(tf.eye(4), [1, 1, 4, 4]), stride, 'valid'),
      tf.image.resizeNearestNeighbor(tall, [2, columns / 4], true),
      tf.image.cropAndResize(images, [[0, 0, 1, 1]], [rows - 1], [1, columns], 'nearest'),
    ]) {
      expectValues(lastOf(result), last.values);
    }
    expectValues(
      lastOf(tf.greater(x, 2)),
      last.values.map((value) => value > 2),
    );
  });
}, 300_000);

test('a request beyond the heap is an error that gives the bytes, and the backend goes on', () => {
  const x = tf.tensor([1, 2, 3]);
  const inUse = wasm._memory_in_use();
  for (const request of [
    () => tf.fill([2 ** 30], 1),
    () => tf.fill([2 ** 30 + 4], 1),
    () => tf.fill([2 ** 16, 2 ** 16], 1),
    () => tf.tile(x, [2 ** 29]),
    () => tf.range(0, 2 ** 30),
    () => tf.oneHot([0, 1], 2 ** 29),
    () => tf.image.resizeBilinear(tf.reshape(x, [1, 1, 3]), [2 ** 15, 2 ** 15]),
  ]) {
    expect(() => tf.tidy(request)).toThrow(OUT_OF_MEMORY);
    expect(wasm._memory_in_use()).toBe(inUse);
  }
  expectValues(tf.add(x, x), [2, 4, 6]);
});

test('in a nearly full heap, each program is right or runs out of memory', () => {
  const expected = fingerprints(SIZES.deep);
  const outcomes = new Set();
  for (const bytes of [64, 128, 256].map((kib) => kib * 1024)) {
    const release = leaveOnly(bytes);
    for (const name of programNames) {
      let outcome;
      try {
        outcome = runProgram(name, SIZES.deep) === expected[name] ? 'right' : `${name} is wrong`;
      } catch (error) {
        outcome = OUT_OF_MEMORY.test(error.message) ? 'out of memory' : `${name}: ${error.message}`;
      }
      outcomes.add(outcome);
    }
    release();
  }
  expect([...outcomes].sort()).toEqual(['out of memory', 'right']);
  expect(fingerprints(SIZES.deep)).toEqual(expected);
});

test('packed weights are given up before a request is refused', () => {
  const [x, weights] = [sample([1, 4, 4, 512]).tensor(), sample([1, 1, 512, 2048]).tensor()];
  const convolve = () => tf.tidy(() => tf.conv2d(x, weights, 1, 'same').dataSync());
  const beforePacking = wasm._memory_in_use();
  // Ballast first, since making it would empty the cache too.
  const release = leaveOnly(6 * MIB);
  const expected = [convolve(), convolve()][1];
  const whilePacked = wasm._memory_in_use();
  tf.fill([MIB], 1).dispose();
  expect(whilePacked - wasm._memory_in_use()).toBeGreaterThanOrEqual(4 * MIB);
  release();
  expect(wasm._memory_in_use() - beforePacking).toBeLessThan(MIB);
  expectValues(convolve(), expected);
});

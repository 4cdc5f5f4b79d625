// The life of the backend's buffers.
const { builders, testCases, tf, useBackend } = require('../support/index.cjs');
const { SIZES, programNames, runProgram } = require('./programs/index.cjs');

const { R, seq } = builders;

useBackend();

testCases([
  {
    what: 'Slicing and cloning work while their allocations enlarge the heap.',
    run(tf) {
      const x = tf.fill([6, 1 << 20], 2);
      const lastTwo = (each) => tf.slice(tf.reshape(each, [-1]), each.size - 2, 2);
      return [...tf.unstack(x), tf.clone(x)].map(lastTwo);
    },
  },
  {
    what: 'A tensor made on the cpu backend is usable after switching back.',
    async run(tf) {
      const name = tf.getBackend();
      await tf.setBackend('cpu');
      const x = seq(tf, [3, 3], 'int32');
      await tf.setBackend(name);
      return [tf.clone(x), tf.add(x, x)];
    },
  },
]);

/** The buffers and the bytes that `run` leaves behind. */
function leftBy(run) {
  const backend = tf.backend();
  const [buffers, bytes] = [backend.numDataIds(), backend.wasm._memory_in_use()];
  tf.tidy(() => void run());
  return [backend.numDataIds() - buffers, backend.wasm._memory_in_use() - bytes];
}

test('no program leaves a buffer or a byte behind', () => {
  const leaks = (name) => leftBy(() => runProgram(name, SIZES.deep)).some((left) => left !== 0);
  expect(programNames.filter(leaks)).toEqual([]);
});

const x = () => R(tf, [4, 2, 2, 2]);
const NOTHING = [
  [0, 0],
  [0, 0],
];
const dense = (a) => tf.fused.matMul({ a, b: R(tf, [3, 2]), bias: R(tf, [2]), activation: 'relu' });

test.each([
  ['batchToSpaceND', () => tf.batchToSpaceND(x(), [2, 2], NOTHING)],
  ['spaceToBatchND', () => tf.spaceToBatchND(x(), [2, 2], NOTHING)],
  ['the gradient of a fused product', () => tf.grad(dense)(R(tf, [2, 3]))],
  ['a mean of integers', () => tf.mean(seq(tf, [2, 3], 'int32'), 0)],
  ['cumsum', () => tf.cumsum(x(), 1)],
  ['argMax', () => tf.argMax(x(), 1)],
  ['reverse', () => tf.reverse(x(), 1)],
  ['stridedSlice', () => tf.stridedSlice(x(), [0], [4], [2])],
  ['gather', () => tf.gather(x(), [1, 0], 1)],
  ['stack', () => tf.stack([x(), x()], 1)],
  ['a sum over two axes', () => tf.sum(x(), [0, 2])],
])('%s leaves nothing behind', (_, run) => {
  expect(leftBy(run)).toEqual([0, 0]);
});

test('clipping with ever-changing bounds keeps nothing', () => {
  const values = R(tf, [4]);
  const clipOften = () => {
    for (let i = 0; i < 40_000; i++) tf.clipByValue(values, -1, 1 + i / 1024).dispose();
  };
  expect(leftBy(clipOften)).toEqual([0, 0]);
});

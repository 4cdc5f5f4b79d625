// Kernels that join tensors or cut them up, against the cpu backend.
const { arb, expectSameAsCpu, fc, forAll, sample, testCases, tf } = require('../support/index.cjs');

const layout = {
  shape: arb.shape({ minRank: 1, large: 20_000 }),
  choice: fc.nat(),
  dtype: arb.dtype('float32', 'int32', 'bool', 'string'),
};
const sizes = fc.array(arb.int(0, 6), { minLength: 1, maxLength: 4 });
const resized = (shape, axis, size) => shape.map((length, i) => (i === axis ? size : length));

test('concat agrees with the cpu backend', () => {
  const dtype = arb.dtype('float32', 'int32', 'bool', 'string', 'complex64');
  forAll({ ...layout, dtype, sizes }, ({ shape, choice, dtype, sizes }) => {
    const axis = choice % shape.length;
    const pieces = [shape[axis], ...sizes].map((size, seed) =>
      sample(resized(shape, axis, size), { dtype, seed, kind: 'special' }),
    );
    // The cpu backend cannot read the empty complex tensor that it returns.
    fc.pre(dtype !== 'complex64' || pieces.some((piece) => piece.size > 0));
    expectSameAsCpu((...tensors) => tf.concat(tensors, axis), pieces);
  });
});

test('concat converts to the dtype of the first tensor', () => {
  const [floats, integers] = [sample([2, 3]), sample([2, 2], { dtype: 'int32' })];
  expectSameAsCpu((a, b) => [tf.concat([a, b], 1), tf.concat([b, a], 1)], [floats, integers]);
  expect(() => tf.concat([tf.tensor(['a']), tf.tensor([1])])).toThrow(/dtype/);
});

test('stack agrees with the cpu backend', () => {
  forAll({ ...layout, count: arb.int(1, 5) }, ({ shape, choice, dtype, count }) => {
    const pieces = Array.from({ length: count }, (_, seed) =>
      sample(shape.slice(1), { dtype, seed, kind: 'special' }),
    );
    expectSameAsCpu((...tensors) => tf.stack(tensors, choice % shape.length), pieces);
  });
});

test('split agrees with the cpu backend', () => {
  forAll({ ...layout, sizes }, ({ shape, choice, dtype, sizes }) => {
    const axis = choice % shape.length;
    const all = [shape[axis], ...sizes];
    const total = all.reduce((a, b) => a + b);
    const options = { dtype: dtype === 'string' ? 'float32' : dtype, kind: 'special' };
    expectSameAsCpu(tf.split, [sample(resized(shape, axis, total), options), all, axis]);
  });
});

test('unstack agrees with the cpu backend', () => {
  forAll(layout, ({ shape, choice, dtype }) => {
    const axis = choice % shape.length;
    fc.pre(shape[axis] > 0 && shape[axis] < 100);
    expectSameAsCpu(tf.unstack, [sample(shape, { dtype, kind: 'special' }), axis]);
  });
});

test('rows longer than a tile are joined and cut', () => {
  const [a, b] = [sample([3, 30_001]), sample([3, 2], { seed: 2 })];
  expectSameAsCpu((x, y) => [tf.concat([x, y, x], 1), ...tf.split(x, [5, -1], 1)], [a, b]);
});

test('a thousand tensors are stacked and unstacked', () => {
  expectSameAsCpu((x) => tf.stack(tf.unstack(x), 1), [sample([1000, 3])]);
});

testCases([
  {
    what: 'Slicing and cloning work while their allocations enlarge the heap.',
    run: (tf) => {
      const x = tf.tile(tf.tensor([[2]]), [6, 1 << 20]);
      return [...tf.unstack(x), tf.clone(x)].map((t) =>
        tf.slice(tf.reshape(t, [-1]), t.size - 2, 2),
      );
    },
    expected: Array(7).fill([2, 2]),
  },
]);

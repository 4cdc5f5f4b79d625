// DepthToSpace, against its definition.
const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  forAll,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const { i32, seq } = builders;

// The op takes only float32; the kernel takes any dtype.
const depthToSpace = (x, blockSize, dataFormat = 'NHWC') =>
  tf.engine().runKernel('DepthToSpace', { x }, { blockSize, dataFormat });

const shapeIn = (format, n, h, w, c) => (format === 'NHWC' ? [n, h, w, c] : [n, c, h, w]);

function reference(x, { batch, height, width, depth, block, format }) {
  const shape = shapeIn(format, batch, height * block, width * block, depth);
  const offset = (dims, ...position) =>
    shapeIn(format, ...position).reduce((sum, index, axis) => sum * dims[axis] + index);
  const parts = x.dtype === 'complex64' ? 2 : 1;
  const values = x.values.slice().fill(0);
  for (let n = 0; n < batch; n++) {
    for (let h = 0; h < height * block; h++) {
      for (let w = 0; w < width * block; w++) {
        for (let c = 0; c < depth; c++) {
          const channel = ((h % block) * block + (w % block)) * depth + c;
          const from = offset(x.shape, n, Math.floor(h / block), Math.floor(w / block), channel);
          const to = offset(shape, n, h, w, c);
          for (let i = 0; i < parts; i++) values[to * parts + i] = x.values[from * parts + i];
        }
      }
    }
  }
  return { shape, values, dtype: x.dtype };
}

test.each(['NHWC', 'NCHW'])('%s follows the definition', (format) => {
  const geometries = {
    batch: arb.int(1, 2),
    height: arb.int(1, 4),
    width: arb.int(0, 13),
    depth: arb.oneOf(1, 1, 2, 3, 4, 5, 17),
    block: arb.int(1, 5),
    dtype: arb.dtype('float32', 'int32', 'bool', 'complex64'),
  };
  const examples = [
    { batch: 1, height: 9, width: 701, depth: 3, block: 2, dtype: 'float32' },
    { batch: 1, height: 1, width: 1501, depth: 1, block: 3, dtype: 'float32' },
    { batch: 2, height: 2, width: 3, depth: 130, block: 2, dtype: 'int32' },
  ];
  const property = (geometry) => {
    const { batch, height, width, depth, block, dtype } = geometry;
    const shape = shapeIn(format, batch, height, width, depth * block * block);
    const x = sample(shape, { dtype, kind: 'special' });
    expectValues(depthToSpace(x.tensor(), block, format), reference(x, { ...geometry, format }));
  };
  forAll(geometries, property, { runs: 80, examples });
});

test('agrees with the cpu backend', () => {
  forAll({ block: arb.int(2, 4), depth: arb.int(1, 9) }, ({ block, depth }) => {
    const x = sample([2, 3, 5, depth * block * block], { kind: 'special' });
    expectSameAsCpu(tf.depthToSpace, [x, block]);
  });
});

test.each([0, -2, 1.5, 3, 2 ** 16, 2 ** 31, NaN])('refuses a block of %d by name', (block) => {
  expect(() => depthToSpace(tf.ones([1, 2, 2, 4]), block)).toThrow(/DepthToSpace: blockSize/);
});

test.each([2 ** 16, 2 ** 31])('refuses a block of %d that divides a depth of 0', (block) => {
  expect(() => tf.depthToSpace(tf.ones([1, 2, 2, 0]), block)).toThrow(/DepthToSpace: blockSize/);
});

testCases([
  {
    what: 'Channels are rearranged into blocks of two and of three.',
    run: (tf) => [
      tf.depthToSpace(seq(tf, [2, 2, 3, 8]), 2),
      tf.depthToSpace(seq(tf, [1, 1, 2, 18]), 3),
    ],
  },
  {
    what: 'Channels-first depthToSpace uses the same channel order as channels-last.',
    run: (tf) => [tf.depthToSpace(seq(tf, [1, 8, 1, 2]), 2, 'NCHW')],
    expected: [[0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15]],
  },
  {
    what: 'The DepthToSpace kernel moves integers without changing them.',
    run: (tf) => [depthToSpace(i32(tf, [1, -2, 16777217, 4], [1, 1, 1, 4]), 2)],
    expected: [[1, -2, 16777217, 4]],
  },
]);

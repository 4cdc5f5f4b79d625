// Programs for the kernels that copy, index, sort and count.
const tf = require('@tensorflow/tfjs-core');

const int32 = (values, shape) => tf.tensor(values, shape, 'int32');
const tabulate = (length, valueAt) => Int32Array.from({ length }, (_, i) => valueAt(i));
const PADDINGS = [0, 1, 2, 0].map((amount) => [amount, amount]);

/** The row and column of each of `count` entries, two in every other row. */
const sparseIndices = (count) =>
  int32(
    tabulate(2 * count, (i) => (i % 2 ? (i >> 1) % 2 : (i >> 2) * 2)),
    [count, 2],
  );

/** Row splits for rows of two values each. */
const splits = (rows) => int32(tabulate(rows + 1, (i) => 2 * i));

const sparseSegments =
  (op) =>
  ({ matrix, indices, rows }) =>
    op(
      matrix(),
      indices([rows], rows),
      int32(
        tabulate(rows, (i) => i >> 1),
        [rows],
      ),
    );

module.exports = {
  transpose: ({ image, bools, matrix }) => [
    tf.transpose(image(), [0, 3, 1, 2]),
    tf.transpose(bools(), [2, 1, 0, 3]),
    tf.transpose(matrix()),
  ],
  reshape: ({ image }) => tf.expandDims(tf.reshape(tf.clone(image()), [-1])),
  slice: ({ image }) => tf.slice(image(), [0, 0, 1, 1]),
  stridedSlice: ({ image, n, c }) =>
    tf.stridedSlice(image(), [0, 0, n, 0], [2, n, 0, c], [1, 2, -1, 1]),
  pad: ({ image }) => tf.pad(image(), PADDINGS, 3),
  mirrorPad: ({ image }) =>
    ['reflect', 'symmetric'].map((mode) => tf.mirrorPad(image(), PADDINGS, mode)),
  tile: ({ image }) => tf.tile(image(), [1, 2, 1, 2]),
  reverse: ({ image }) => tf.reverse(image(), [1, 3]),
  concat: ({ image }) => [0, 3].map((axis) => tf.concat([image(), image()], axis)),
  stack: ({ image }) => tf.stack([image(), image()], 2),
  unstack: ({ image }) => tf.unstack(image(), 3),
  split: ({ image, n }) => tf.split(image(), [1, n, 1], 2),
  spaceToBatchND: ({ image, n }) =>
    tf.spaceToBatchND(
      image(),
      [2, 2],
      [
        [0, n % 2],
        [1, 1 + (n % 2)],
      ],
    ),
  batchToSpaceND: ({ image }) =>
    tf.batchToSpaceND(
      image(),
      [1, 2],
      [
        [0, 0],
        [1, 0],
      ],
    ),
  depthToSpace: ({ floats, n, c }) => [
    tf.depthToSpace(floats([1, n, n + 1, 4 * c]), 2),
    tf.depthToSpace(floats([1, 9 * c, n, n + 1]), 3, 'NCHW'),
  ],
  broadcastArgs: ({ n }) => tf.broadcastArgs(int32([n, 1]), int32([3, 1, 2])),
  diag: ({ floats, n }) => tf.diag(floats([6 * n])),
  oneHot: ({ indices, rows, columns }) => tf.oneHot(indices([rows], columns), columns),

  gather: ({ matrix, indices, rows, columns }) => [
    tf.gather(matrix(), indices([rows], rows)),
    tf.gather(matrix(), indices([rows, 3], columns), 1, 1),
  ],
  gatherND: ({ image, indices, rows }) => tf.gatherND(image(), indices([rows, 2], 2)),
  scatterND: ({ matrix, indices, rows, columns }) =>
    tf.scatterND(indices([rows, 1], 7), matrix(), [7, columns]),
  tensorScatterUpdate: ({ matrix, indices, rows }) =>
    tf.tensorScatterUpdate(matrix(), indices([rows, 1], rows), matrix()),
  unsortedSegmentSum: ({ matrix, indices, rows }) =>
    tf.unsortedSegmentSum(matrix(), indices([rows], 9), 9),
  bincount: ({ indices, floats, rows, columns }) => [
    tf.bincount(indices([rows * columns], 11), floats([rows * columns]), 9),
    tf.denseBincount(indices([rows, columns], 11), floats([0]), 9, true),
  ],
  searchSorted: ({ matrix }) => tf.searchSorted(tf.cumsum(matrix({ min: 0 }), 1), matrix()),
  topk: ({ matrix, vector, columns }) => [
    ...Object.values(tf.topk(matrix(), 2)),
    ...Object.values(tf.topk(matrix({ dtype: 'int32' }), columns)),
    ...Object.values(tf.topk(vector(), columns)),
  ],
  unique: ({ vector, ints, rows }) => [
    ...Object.values(tf.unique(vector({ kind: 'exact' }))),
    ...Object.values(tf.unique(ints([rows, 2], 0, 2))),
  ],
  multinomial: ({ matrix }) => tf.multinomial(matrix(), 3, 7),

  sparseToDense: ({ floats, rows }) =>
    tf.sparseToDense(sparseIndices(rows), floats([rows]), [rows + 1, 3], 0.5),
  sparseFillEmptyRows: ({ floats, rows }) =>
    tf.sparse.sparseFillEmptyRows(sparseIndices(rows), floats([rows]), int32([rows + 1, 3]), 0.5),
  sparseReshape: ({ rows }) =>
    tf.sparse.sparseReshape(sparseIndices(rows), int32([rows + 2, 3]), int32([2, -1])),
  sparseSegmentSum: sparseSegments(tf.sparse.sparseSegmentSum),
  sparseSegmentMean: sparseSegments(tf.sparse.sparseSegmentMean),
  raggedRange: ({ ints, rows }) =>
    tf.raggedRange(ints([rows], 0, 3), ints([rows], 2, 9), ints([rows], 1, 2)),
  raggedGather: ({ matrix, indices, rows }) =>
    Object.values(
      tf.raggedGather([splits(rows / 2)], matrix(), indices([rows], rows / 2), 1),
    ).flat(),
  raggedTensorToTensor: ({ matrix, rows, columns }) =>
    tf.raggedTensorToTensor(
      int32([-1, 3, columns]),
      matrix(),
      tf.scalar(0.5),
      [splits(rows / 2)],
      ['ROW_SPLITS'],
    ),

  strings: ({ floats, n }) => {
    const words = floats([2 * n], { dtype: 'string' });
    return [
      tf.string.staticRegexReplace(words, 'e+', '-'),
      tf.string.stringToHashBucketFast(words, 100),
      ...Object.values(tf.string.stringSplit(words, ' ')),
      ...Object.values(tf.string.stringNGrams(words, splits(n), ' ', [2], '<', '>', -1, false)),
      tf.tile(words, [2]),
      tf.equal(words, 'bee'),
    ];
  },
};

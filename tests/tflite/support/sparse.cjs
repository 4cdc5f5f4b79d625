// Packs a tensor as the converter does one that has been pruned.
const { named, sizeOf, table, tensor } = require('./files.cjs');

/** Its last level but for the blocks' is the sparse one. `blocks` has the size of a block on some axes. */
function sparse({ dtype, shape, data }, { blocks = {}, indexType = 'Int32' } = {}) {
  const blocked = Object.keys(blocks).map(Number);
  const sizes = [
    ...shape.map((size, axis) => size / (blocks[axis] ?? 1)),
    ...Object.values(blocks),
  ];
  const valueAt = (position) => {
    const indices = sizes.map(
      (size, level) => Math.floor(position / sizeOf(sizes.slice(level + 1))) % size,
    );
    const inner = (axis) => indices[shape.length + blocked.indexOf(axis)];
    const along = (axis) =>
      axis in blocks ? indices[axis] * blocks[axis] + inner(axis) : indices[axis];
    return data[shape.reduce((offset, size, axis) => offset * size + along(axis), 0)];
  };
  const level = shape.length - 1;
  const width = sizeOf(Object.values(blocks));
  const [starts, indices, values] = [[0], [], []];
  for (let block = 0; block < data.length / width; block++) {
    const own = Array.from({ length: width }, (_, i) => valueAt(block * width + i));
    if (own.some(Boolean)) {
      indices.push(block % sizes[level]);
      values.push(...own);
    }
    if ((block + 1) % sizes[level] === 0) starts.push(indices.length);
  }
  const vector = (field, list) => ({
    [`${field}Type`]: named('SparseIndexVector', `${indexType}Vector`),
    [field]: table(`${indexType}Vector`, { values: list }),
  });
  const listed = {
    format: 1,
    ...vector('arraySegments', starts),
    ...vector('arrayIndices', indices),
  };
  const sparsity = table('SparsityParameters', {
    traversalOrder: sizes.map((_, i) => i),
    blockMap: blocked,
    dimMetadata: sizes.map((denseSize, i) =>
      table('DimensionMetadata', i === level ? listed : { denseSize }),
    ),
  });
  return { ...tensor(dtype, shape, values), sparsity };
}

/** Keeps about one element in `every`. */
const pruned = (dense, every) => ({
  ...dense,
  data: dense.data.map((x, i) => ((i * i + (i >> 3)) % every === 0 ? x : 0)),
});

module.exports = { pruned, sparse };

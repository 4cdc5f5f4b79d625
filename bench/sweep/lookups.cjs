// Draws for the kernels that read or write at positions which they work out or are given.
const { kernel, op } = require('./calls.cjs');
const { Input, product } = require('./draw.cjs');

/** An image, and a size to take it to. */
function resizing(d) {
  const shape = d.shape(4, d.size / 2);
  const scale = () => d.oneOf(0.3, 0.5, 1, 1.7, 2);
  const size = shape.slice(1, 3).map((extent) => Math.ceil(extent * scale()));
  const alignCorners = d.oneOf(false, false, true);
  return { images: d.data(shape), size, alignCorners, halfPixelCenters: !alignCorners && d.flag() };
}

const resize = (name) => (d) => {
  const { images, ...attributes } = resizing(d);
  return kernel(name, { images }, attributes);
};

const resizeGradient = (name) => (d) => {
  const { images, size, alignCorners } = resizing(d);
  const dy = d.weights(images.shape.toSpliced(1, 2, ...size));
  return kernel(name, { images, dy }, { alignCorners });
};

/** A shape, the coordinates of some of its slices, and the values of those slices. */
function slices(d) {
  const shape = d.shape();
  const depth = d.int(1, shape.length);
  const count = Math.ceil(product(shape.slice(0, depth)) * d.oneOf(0.1, 1));
  const indices = d.coordinates(count, shape.slice(0, depth));
  return { shape, indices, updates: d.data([count, ...shape.slice(depth)]) };
}

/** `call` gets boxes, scores and how many to keep. */
const suppression = (call) => (d) => {
  const count = d.size >> 5;
  const side = d.oneOf(0.01, 0.1, 1);
  const corner = [];
  const valueAt = (i) => (i % 4 < 2 ? (corner[i % 2] = d.random()) : corner[i % 2] + side);
  const boxes = new Input([count, 4], 'float32', `side ${side}`, valueAt);
  return call(boxes, d.data([count], { min: 0 }), d.upTo(200));
};

const sparseSegment = (name) => (d) => {
  const shape = d.shape();
  const [rows] = shape;
  return op(
    name,
    d.data(shape),
    d.indices([rows], rows),
    d.indices([rows], d.upTo(rows), 'ascending'),
  );
};

/** Counts below `bins`, with weights or without. */
const counting = (name, d, shape, bins) =>
  op(name, d.indices(shape, bins), d.weights(d.oneOf([0], shape)), bins);

const list = (values, dtype = 'int32') =>
  new Input([values.length], dtype, `${values}`, (i) => values[i]);
const words = (d, rank) => d.strings(d.shape(rank, d.size >> 5));

// prettier-ignore
module.exports = {
  image: {
    ResizeBilinear: resize('ResizeBilinear'),
    ResizeNearestNeighbor: resize('ResizeNearestNeighbor'),
    ResizeBilinearGrad: resizeGradient('ResizeBilinearGrad'),
    ResizeNearestNeighborGrad: resizeGradient('ResizeNearestNeighborGrad'),
    CropAndResize(d) {
      const { images, size } = resizing(d);
      const [count] = images.shape;
      const boxes = d.data([count, 4], { min: 0, order: 'random' });
      return op('image.cropAndResize', images, boxes, d.indices([count], count), size, d.oneOf('bilinear', 'nearest'));
    },
    RotateWithOffset: (d) => op('image.rotateWithOffset', d.data(d.shape(4)), d.oneOf(0.1, 1, 3)),
    Transform: (d) => op('image.transform', d.data(d.shape(4)), [[0.9, 0.1, 1, -0.1, 1.1, 0, 0, 0]],
      d.oneOf('bilinear', 'nearest'), d.oneOf('constant', 'reflect', 'wrap', 'nearest')),
  },
  indexing: {
    GatherV2(d) {
      const shape = d.shape();
      const axis = d.axisOf(shape);
      const count = Math.ceil(shape[axis] * d.oneOf(0.1, 1, 2));
      return op('gather', d.anyData(shape), d.indices([count], shape[axis]), axis);
    },
    GatherNd(d) {
      const { shape, indices } = slices(d);
      return op('gatherND', d.data(shape), indices);
    },
    ScatterNd(d) {
      const { shape, indices, updates } = slices(d);
      return op('scatterND', indices, updates, shape);
    },
    TensorScatterUpdate(d) {
      const { shape, indices, updates } = slices(d);
      return op('tensorScatterUpdate', d.data(shape), indices, updates);
    },
    OneHot(d) {
      const [count, depth] = d.shape(2);
      return op('oneHot', d.indices([count], depth), depth + 1);
    },
    Diag: (d) => op('diag', d.data([Math.round(Math.sqrt(d.size))])),
    Bincount: (d) => counting('bincount', d, [d.size], d.upTo(d.size)),
    DenseBincount(d) {
      const shape = d.shape(d.int(1, 2));
      return counting('denseBincount', d, shape, d.upTo(shape.at(-1)));
    },
  },
  sparse: {
    SparseToDense(d) {
      const shape = d.shape();
      const count = d.size >> d.int(0, 4);
      return op('sparseToDense', d.coordinates(count, shape), d.data(d.oneOf([], [count])), shape);
    },
    SparseFillEmptyRows(d) {
      const shape = d.shape(d.int(2, 3));
      const count = d.size >> d.int(2, 5);
      return op('sparse.sparseFillEmptyRows', d.coordinates(count, shape), d.data([count]), list(shape), 0);
    },
    SparseReshape(d) {
      const shape = d.shape();
      return op('sparse.sparseReshape', d.coordinates(d.size >> 2, shape), list(shape), list(shape.toReversed()));
    },
    SparseSegmentMean: sparseSegment('sparse.sparseSegmentMean'),
    SparseSegmentSum: sparseSegment('sparse.sparseSegmentSum'),
  },
  search: {
    TopK(d) {
      const shape = d.shape();
      return op('topk', d.data(shape), d.upTo(shape.at(-1)));
    },
    Unique(d) {
      const shape = d.shape(d.oneOf(1, 1, 2), d.size >> 3);
      return op('unique', d.indices(shape, d.upTo(d.size)), d.axisOf(shape));
    },
    SearchSorted(d) {
      const [batch, length, count] = d.shape(3);
      const sorted = d.data([batch, length], { order: 'ascending' });
      return op('searchSorted', sorted, d.data([batch, count]), d.oneOf('left', 'right'));
    },
    NonMaxSuppressionV3: suppression((...args) => op('image.nonMaxSuppression', ...args)),
    NonMaxSuppressionV4: suppression((...args) => op('image.nonMaxSuppressionPadded', ...args)),
    NonMaxSuppressionV5: suppression((...args) => op('image.nonMaxSuppressionWithScore', ...args, 0.5, 0.1, 0.5)),
  },
  string: {
    StringSplit: (d) => op('string.stringSplit', words(d, 1), d.oneOf(' ', 'o ', '')),
    StringToHashBucketFast: (d) => op('string.stringToHashBucketFast', words(d), 1000),
    StringNGrams(d) {
      const data = words(d, 1);
      const splits = list([0, d.int(0, data.shape[0]), data.shape[0]]);
      return op('string.stringNGrams', data, splits, ' ', [d.int(1, 3)], '<', '>', d.int(-1, 1), false);
    },
    Slice(d) {
      const x = words(d);
      return op('slice', x, 0, x.shape.map((extent) => d.upTo(extent)));
    },
    Concat(d) {
      const x = words(d);
      return op('concat', [x, x], d.axisOf(x.shape));
    },
  },
};

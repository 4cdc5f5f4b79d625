// Every gradient, against finite differences of what the forward kernel computes.
const { arb, forAll, randomNumbers, tf } = require('../support/index.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');

// tfjs-core's gradient of Prod calls this method, which only the full package installs.
tf.Tensor.prototype.reshape = function (shape) {
  return tf.reshape(this, shape);
};

/** Random geometry and data from a seed. */
class Draw {
  constructor(seed) {
    this.random = randomNumbers(seed);
    this.grids = 0;
  }

  int = (min, max) => min + Math.floor(this.random() * (max - min + 1));
  ints = (length, min, max) => Array.from({ length }, () => this.int(min, max));
  oneOf = (...choices) => choices[this.int(0, choices.length - 1)];
  flag = () => this.oneOf(false, true);
  shape = (rank = this.int(1, 4)) => this.ints(rank, 1, 4);
  axisOf = ({ rank }) => this.int(0, rank - 1);
  axesOf = ({ shape }) => this.permutation(shape.length).slice(0, this.int(1, shape.length));

  permutation(length) {
    const order = [];
    for (let i = 0; i < length; i++) order.splice(this.int(0, i), 0, i);
    return order;
  }

  /** Values between `min` and `max`. */
  values(shape = this.shape(), min = -1, max = 1) {
    const length = tf.util.sizeFromShape(shape);
    return tf.tensor(
      Float32Array.from({ length }, () => min + (max - min) * this.random()),
      shape,
    );
  }

  /**
   * Values for functions with corners. No step carries one past a whole number, another of the
   * tensor, or one of the next such tensor.
   */
  apart(shape = this.shape()) {
    const length = tf.util.sizeFromShape(shape);
    const offset = (1 + 2 * (this.grids++ % 2)) / 16;
    return tf.tensor(
      this.permutation(length).map((i) => (i - (length >> 1)) / 4 + offset),
      shape,
    );
  }

  /** An input of `rank` spatial axes that a window of `filter` fits, with a way to pad it. */
  window(rank, pads = ['same', 'valid', 'number', 'list']) {
    const [filter, strides] = [this.ints(rank, 1, 4), this.ints(rank, 1, 3)];
    // With a number for padding, tfjs-core sizes every axis by the filter's first.
    const shape = [
      this.int(1, 2),
      ...filter.map(() => Math.max(...filter) + this.int(0, 5 - rank)),
      this.int(1, 5),
    ];
    const kind = this.oneOf(...pads);
    const sides = () => [[0, 0], ...filter.map((side) => this.ints(2, 0, side - 1)), [0, 0]];
    const pad = { number: this.int(0, Math.min(...filter) - 1), list: sides() }[kind] ?? kind;
    const rounding = typeof pad === 'string' ? undefined : this.oneOf('floor', 'round', 'ceil');
    return { shape, filter, strides, pad, rounding };
  }
}

// Twice this is less than the gaps that Draw.apart leaves.
const STEP = 2 ** -7;

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** Compares the derivatives of `f` along a random direction in each input. */
function expectGradient(d, f, ...inputs) {
  // A window of padding alone gives NaN or an infinity, whatever the input.
  const finite = (y) => y.dataSync().map((value) => (Number.isFinite(value) ? value : 0));
  const y = f(...inputs);
  const dy = d.values(y.shape);
  const weights = dy.dataSync();
  const gradients = tf.grads(f)(inputs, dy);
  inputs.forEach((x, i) => {
    expect(gradients[i].shape).toEqual(x.shape);
    const direction = d.values(x.shape);
    const at = (step) =>
      dot(weights, finite(f(...inputs.with(i, tf.add(x, tf.mul(direction, step))))));
    const slope = (step) => (at(step) - at(-step)) / (2 * step);
    // Doubling the step quadruples the error of truncation. The other error is a few roundings of
    // each output, at the size of the largest value involved, which the division by the step scales.
    const values = x.dataSync();
    const partialSum = Math.sqrt(dot(values, values) / y.size);
    const largest = Math.max(1, partialSum, ...[...finite(y), ...values].map(Math.abs));
    const rounding = (4 * ROUNDOFF * largest * Math.sqrt(dot(weights, weights))) / STEP;
    const bound = Math.abs(slope(2 * STEP) - slope(STEP)) + rounding;
    const derivative = dot(gradients[i].dataSync(), direction.dataSync());
    expect(Math.abs(derivative - slope(STEP))).toBeLessThanOrEqual(bound);
  });
}

// A case takes a Draw, and returns a function followed by its inputs.

const opOf = (kernel) => tf[kernel[0].toLowerCase() + kernel.slice(1)];
const each = (kernels, caseOf) =>
  Object.fromEntries(kernels.split(/\s+/).map((kernel) => [kernel, caseOf(opOf(kernel))]));

const smooth = (min, max) => (op) => (d) => [op, d.values(d.shape(), min, max)];
const cornered = (op) => (d) => [(x) => op(x), d.apart()];

const binary = (data) => (op) => (d) => {
  const shape = d.shape();
  const narrow = shape.slice(d.int(0, shape.length - 1)).map((extent) => d.oneOf(1, extent));
  const shapes = d.flag() ? [shape, narrow] : [narrow, shape];
  return [(a, b) => op(a, b), ...shapes.map((each) => data(d, each))];
};
const positive = (d, shape) => d.values(shape, 0.5, 1.5);
const apart = (d, shape) => d.apart(shape);

/** `argumentsFor(d, x)` gives the op's other arguments. */
const withArguments =
  (op, argumentsFor, data = (d) => d.values()) =>
  (d) => {
    const x = data(d);
    const rest = argumentsFor(d, x);
    return [(input) => op(input, ...rest), x];
  };

const reduction = (data) => (op) => withArguments(op, (d, x) => [d.axesOf(x), d.flag()], data);

const pool = (op, rank, pads) => (d) => {
  const { shape, filter, strides, pad, rounding } = d.window(rank, pads);
  return [(x) => op(x, filter, strides, pad, rounding), d.apart(shape)];
};

const convolution = (op) => (d) => {
  const { shape, filter, strides, pad, rounding } = d.window(2);
  const convolve = (x, weights) => op(x, weights, strides, pad, 'NHWC', 1, rounding);
  return [convolve, d.values(shape), d.values([...filter, shape[3], d.int(1, 3)])];
};

const resize = (op) => (d) => {
  const rest = [d.ints(2, 1, 9), ...d.oneOf([false, false], [true, false], [false, true])];
  return [(x) => op(x, ...rest), d.values([d.int(1, 2), ...d.ints(2, 1, 7), d.int(1, 5)])];
};

/** A function of several outputs, as one that lists them all. */
const joined =
  (op) =>
  (...args) =>
    tf.concat(op(...args).map((part) => tf.reshape(part, [-1])));

const ints = (values) => tf.tensor1d(values, 'int32');

// prettier-ignore
const cases = {
  ...each('Asinh Atan Cos Cosh Erf Exp Expm1 Neg Sigmoid Sin Sinh Softplus Square Tanh', smooth(-2, 2)),
  ...each('Acos Asin Atanh Tan', smooth(-0.8, 0.8)),
  ...each('Acosh Log Log1p Reciprocal Rsqrt Sqrt', smooth(1.2, 3)),
  ...each('Abs Ceil Elu Floor LeakyRelu OnesLike Relu Relu6 Round Selu Sign Step ZerosLike', cornered),
  ...each('Softmax LogSoftmax', (op) => (d) => [(x) => op(x), d.values()]),
  ...each('Add Atan2 Pow Sub', binary(positive)),
  // tfjs-core's gradients of these do not broadcast.
  ...each('Maximum Minimum SquaredDifference', (op) => (d) => [op, ...Array(2).fill(d.shape()).map((shape) => d.apart(shape))]),
  ...each('Mean Sum', reduction()),
  ...each('Max Min', reduction(apart)),
  Prod: reduction((d) => d.values(d.shape(), 0.9, 1.1))(tf.prod),
  Multiply: binary(positive)(tf.mul),
  RealDiv: binary(positive)(tf.div),
  Mod: (d) => [tf.mod, d.values([3, 4], 4.5, 5.5), d.values([4], 1.95, 2.05)],
  Prelu: (d) => [tf.prelu, d.apart([...d.shape(2), 3]), d.values([3])],
  ClipByValue: cornered((x) => tf.clipByValue(x, -1, 2)),
  Identity: cornered(tf.clone),
  Cast: cornered((x) => tf.cast(x, 'float32')),
  AddN: (d) => [(...terms) => tf.addN(terms), ...Array(3).fill(d.shape()).map((shape) => d.values(shape))],
  Select(d) {
    const condition = tf.greater(d.values(), 0);
    return [(a, b) => tf.where(condition, a, b), d.values(condition.shape), d.values(condition.shape)];
  },

  Cumsum: withArguments(tf.cumsum, (d, x) => [x.rank - 1, d.flag(), d.flag()]),
  LRN: withArguments(tf.localResponseNormalization,
    (d) => [d.int(0, 3), 1.5, 0.5, d.oneOf(0.5, 0.75, 0.3)], (d) => d.values(d.shape(4))),
  FusedBatchNorm(d) {
    const shape = d.shape(d.int(2, 4));
    return [(...all) => tf.batchNorm(...all), d.values(shape), ...[0, 1, 2, 3].map(() => positive(d, shape.slice(-1)))];
  },

  Reshape: withArguments(tf.reshape, () => [[-1]]),
  ExpandDims: withArguments(tf.expandDims, (d, x) => [d.axisOf(x)]),
  Transpose: withArguments(tf.transpose, (d, x) => [d.permutation(x.rank)]),
  Reverse: withArguments(tf.reverse, (d, x) => [d.axesOf(x)]),
  Tile: withArguments(tf.tile, (d, x) => [d.ints(x.rank, 1, 2)]),
  PadV2: withArguments(tf.pad, (d, x) => [x.shape.map(() => d.ints(2, 0, 2))]),
  Slice: withArguments(tf.slice, (d, x) => [x.shape.map((extent) => d.int(0, extent - 1))]),
  Unpack: withArguments(joined(tf.unstack), (d, x) => [d.axisOf(x)], (d) => d.values(d.ints(d.int(1, 4), 2, 4))),
  SplitV: withArguments(joined(tf.split), (d, x) => [x.shape.at(-1), x.rank - 1], (d) => d.values([...d.shape(2), d.int(2, 5)])),
  ...Object.fromEntries([['Concat', tf.concat], ['Pack', tf.stack]].map(([kernel, op]) => [kernel, (d) => {
    const x = d.values();
    const axis = d.axisOf(x);
    return [(a, b) => op([a, b], axis), x, d.values(x.shape)];
  }])),
  SpaceToBatchND: withArguments(tf.spaceToBatchND,
    (d, x) => [[2, 3], [[1, (x.shape[1] + 1) % 2], [0, 6 - x.shape[2]]]], (d) => d.values(d.shape(4))),
  BatchToSpaceND: withArguments(tf.batchToSpaceND,
    (d) => [[2, 3], [[d.int(0, 1), 0], d.ints(2, 0, 1)]], (d) => d.values([6, ...d.shape(3)])),
  GatherV2: withArguments(tf.gather, (d, x) => {
    const axis = d.axisOf(x);
    return [ints(d.ints(d.int(1, 5), 0, x.shape[axis] - 1)), axis];
  }),
  UnsortedSegmentSum: withArguments(tf.unsortedSegmentSum, (d, x) => [ints(d.ints(x.shape[0], -1, 2)), 3]),

  // One of tfjs-core's specs pins another gradient for an average under a list of paddings.
  AvgPool: pool(tf.avgPool, 2, ['same', 'valid', 'number']),
  MaxPool: pool(tf.maxPool, 2),
  AvgPool3D: pool(tf.avgPool3d, 3, ['same', 'valid', 'number']),
  MaxPool3D: pool(tf.maxPool3d, 3, ['same', 'valid', 'number']),
  ResizeBilinear: resize(tf.image.resizeBilinear),
  ResizeNearestNeighbor: resize(tf.image.resizeNearestNeighbor),
  Dilation2D(d) {
    const { shape, filter, strides, pad } = d.window(2, ['same', 'valid']);
    const dilations = pad === 'same' ? d.ints(2, 1, 2) : 1;
    // Weights this small change no winner.
    const weights = d.values([...filter, shape[3]], -1 / 16, 1 / 16);
    return [(x, w) => tf.dilation2d(x, w, strides, pad, dilations), d.apart(shape), weights];
  },

  BatchMatMul(d) {
    const [batch, rows, depth, columns] = d.ints(4, 1, 6);
    const flips = [d.flag(), d.flag()];
    const matrices = [[rows, depth], [depth, columns]].map((sides, i) =>
      d.values([batch, ...(flips[i] ? sides.toReversed() : sides)]));
    return [(a, b) => tf.matMul(a, b, ...flips), ...matrices];
  },
  Conv2D: convolution(tf.conv2d),
  DepthwiseConv2dNative: convolution(tf.depthwiseConv2d),
  Conv2DBackpropInput(d) {
    const { shape, filter, strides, pad } = d.window(2, ['same', 'valid']);
    const weights = d.values([...filter, shape[3], d.int(1, 3)]);
    const small = tf.conv2d(d.values(shape), weights, strides, pad);
    return [(x, w) => tf.conv2dTranspose(x, w, shape, strides, pad), small, weights];
  },
  Conv3D(d) {
    const { shape, filter, strides, pad } = d.window(3, ['same', 'valid']);
    return [(x, w) => tf.conv3d(x, w, strides, pad), d.values(shape), d.values([...filter, shape[4], 2])];
  },
};

const NOT_DIFFERENCED = [
  // Their inputs or results are not real numbers.
  ...['ArgMax', 'ArgMin', 'ComplexAbs', 'GreaterEqual', 'IsFinite', 'IsInf', 'IsNan', 'OneHot'],
  // No op runs it.
  'BroadcastTo',
  // tfjs-core defines these for every backend: as that of a division, and as that of a plain pad.
  ...['FloorDiv', 'MirrorPad'],
];

test.each(Object.keys(cases))('the gradient of %s', (kernel) => {
  const check = (seed) => {
    const d = new Draw(seed);
    expectGradient(d, ...cases[kernel](d));
  };
  forAll(arb.seed, check, { runs: /Pool|Conv|Resize|Dilation/.test(kernel) ? 30 : 4 });
});

test('no kernel that has a gradient is left out', () => {
  const names = Object.values(tf).filter(
    (name) => typeof name === 'string' && tf.getGradient(name),
  );
  expect([...Object.keys(cases), ...NOT_DIFFERENCED].sort()).toEqual(names.sort());
});

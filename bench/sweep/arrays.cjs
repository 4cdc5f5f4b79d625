// Draws for the kernels that map, reduce or copy whole arrays.
const { kernel, op } = require('./calls.cjs');

/** A draw for each of the kernels that `names` lists, made by `drawOf(name)`. */
const each = (names, drawOf) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, drawOf(name)]));

const floats = (d, shape) => d.data(shape);
const positives = (d, shape) => d.data(shape, { min: 1, max: 9 });
const integers = (d, shape) => d.indices(shape, 1000);
const bools = (d, shape) => d.bools(shape);
// A product of many of these stays clear of the subnormal numbers, which slow any backend.
const nearOne = (d, shape) => d.data(shape, { min: 0.9999, max: 1.0001 });

const unary = (data, attributes) => (name) => (d) =>
  kernel(name, { x: data(d, d.shape()) }, attributes);

const binary = (data) => (name) => (d) => {
  const shape = d.shape();
  const pair = [data(d, shape), data(d, d.broadcasting(shape))];
  const [a, b] = d.flag() ? pair : pair.toReversed();
  return kernel(name, { a, b });
};

/** `call` gets the draw and a shape. */
const shaped = (call) => (d) => call(d, d.shape());

const someAxes = (d, shape) =>
  d
    .permutation(shape.length)
    .slice(0, d.oneOf(1, 1, 2, 4))
    .toSorted();

const reduction = (name, data) => shaped((d, s) => op(name, data(d, s), someAxes(d, s)));
const argExtreme = (name) => shaped((d, s) => op(name, d.data(s), d.axisOf(s)));
const scan = (name, data) =>
  shaped((d, s) => op(name, data(d, s), d.axisOf(s), d.flag(), d.flag()));

/** Where a slice begins and ends along each axis. */
function bounds(d, shape) {
  const sizes = shape.map((extent) => d.oneOf(extent, d.int(1, extent)));
  const begin = shape.map((extent, i) => d.int(0, extent - sizes[i]));
  return { begin, sizes, end: begin.map((first, i) => first + sizes[i]) };
}

const paddings = (d, shape, most) =>
  shape.map((extent) => (d.flag() ? [0, 0] : [0, 1].map(() => d.int(0, most(extent)))));

/** A few tensors that are alike, or many. */
function parts(d) {
  const count = d.oneOf(2, 2, 3, 4, 20);
  return Array(count).fill(d.anyData(d.shape(undefined, d.size / count)));
}

/** `call` gets a tensor, one of its axes, and the small extent that the axis has. */
const withFewAlong = (call) =>
  shaped((d, shape) => {
    const axis = d.axisOf(shape);
    const count = shape[axis] > 20 ? d.oneOf(2, 3, 20) : shape[axis];
    return call(d, shape, axis, count);
  });

const NO_EDGES = [0, 1].map(() => [0, 0]);
const LRN = { depthRadius: 2, bias: 1, alpha: 0.5, beta: 0.75 };

// prettier-ignore
module.exports = {
  unary: {
    ...each(`Abs Acos Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Exp Expm1 Floor IsFinite IsInf IsNan
      Neg Reciprocal Relu Relu6 Round Selu Sigmoid Sign Sin Sinh Softplus Square Tan Tanh`, unary(floats)),
    ...each('Acosh Log Log1p Rsqrt Sqrt', unary(positives)),
    ...each('LeakyRelu Step', unary(floats, { alpha: 0.2 })),
    ...each('ClipByValue', unary(floats, { clipValueMin: -0.5, clipValueMax: 0.5 })),
    ...each('LogicalNot', unary(bools)),
    Cast: (d) => op('cast', d.anyData(), d.oneOf('float32', 'int32', 'bool')),
  },
  binary: {
    ...each(`Add Atan2 Equal Greater GreaterEqual Less LessEqual Maximum Minimum Multiply NotEqual
      SquaredDifference Sub`, binary(floats)),
    ...each('FloorDiv Mod Pow RealDiv', binary(positives)),
    ...each('LogicalAnd LogicalOr LogicalXor', binary(bools)),
    BitwiseAnd: shaped((d, s) => op('bitwiseAnd', integers(d, s), integers(d, s))),
    AddN: shaped((d, s) => op('addN', Array(d.int(2, 5)).fill(d.data(s)))),
    EluGrad: shaped((d, s) => kernel('EluGrad', { dy: d.data(s), y: d.data(s) })),
    Prelu: shaped((d, s) => op('prelu', d.data(s), d.weights(s.slice(-1)))),
    Select: shaped((d, s) => op('where', d.bools(s), d.data(s), d.data(s))),
  },
  generate: {
    Fill: (d) => op('fill', d.shape(), 3),
    LinSpace: (d) => op('linspace', 0, 1, d.size),
    Range: (d) => op('range', 0, d.size, 1, d.oneOf('float32', 'int32')),
    OnesLike: (d) => op('onesLike', d.anyData()),
    ZerosLike: (d) => op('zerosLike', d.anyData()),
    Multinomial: (d) => op('multinomial', d.data(d.shape(2)), d.int(1, 3), 1),
    BroadcastArgs: (d) => op('broadcastArgs', ...Array(2).fill(d.indices([d.int(1, 6)], 9, 'ascending'))),
  },
  reduce: {
    All: reduction('all', bools),
    Any: reduction('any', bools),
    Max: reduction('max', floats),
    Mean: reduction('mean', floats),
    Min: reduction('min', floats),
    Prod: reduction('prod', nearOne),
    Sum: reduction('sum', floats),
    ArgMax: argExtreme('argMax'),
    ArgMin: argExtreme('argMin'),
    Cumprod: scan('cumprod', nearOne),
    Cumsum: scan('cumsum', floats),
  },
  normalize: {
    Softmax: shaped((d, s) => op('softmax', d.data(s))),
    FusedBatchNorm(d) {
      const shape = d.shape(4);
      return op('batchNorm', d.data(shape), ...Array(4).fill(positives(d, shape.slice(-1))));
    },
    LRN: (d) => kernel('LRN', { x: d.data(d.shape(4)) }, LRN),
    LRNGrad(d) {
      const x = d.data(d.shape(4));
      return kernel('LRNGrad', { x, y: x, dy: x }, LRN);
    },
  },
  copy: {
    Identity: (d) => op('clone', d.anyData()),
    Reshape: (d) => op('reshape', d.anyData(), [-1]),
    ExpandDims: (d) => op('expandDims', d.anyData()),
    Transpose(d) {
      const rank = d.int(2, 5);
      return op('transpose', d.anyData(d.shape(rank)), d.permutation(rank));
    },
    Reverse: shaped((d, s) => op('reverse', d.anyData(s), someAxes(d, s))),
    FlipLeftRight: (d) => op('image.flipLeftRight', d.data(d.shape(4))),
    Slice: shaped((d, s) => {
      const { begin, sizes } = bounds(d, s);
      return op('slice', d.anyData(s), begin, sizes);
    }),
    StridedSlice: shaped((d, s) => {
      const { begin, end } = bounds(d, s);
      return op('stridedSlice', d.anyData(s), begin, end, s.map(() => d.oneOf(1, 1, 2, 3)));
    }),
    Tile(d) {
      const shape = d.shape(undefined, d.size / 4);
      return op('tile', d.anyData(shape), shape.map(() => d.oneOf(1, 1, 2, 3)));
    },
    PadV2: shaped((d, s) => op('pad', d.anyData(s), paddings(d, s, () => 2))),
    MirrorPad: shaped((d, s) => op('mirrorPad', d.data(s), paddings(d, s, (extent) => Math.min(2, extent - 1)), d.oneOf('reflect', 'symmetric'))),
    Concat(d) {
      const tensors = parts(d);
      return op('concat', tensors, d.axisOf(tensors[0].shape));
    },
    Pack(d) {
      const tensors = parts(d);
      return op('stack', tensors, d.int(0, tensors[0].shape.length));
    },
    SplitV: withFewAlong((d, s, axis, count) => op('split', d.anyData(s.with(axis, s[axis] - (s[axis] % count))), count, axis)),
    Unpack: withFewAlong((d, s, axis, count) => op('unstack', d.anyData(s.with(axis, count)), axis)),
    DepthToSpace(d) {
      const block = d.int(2, 4);
      const shape = d.shape(4, d.size / block ** 2);
      const axis = d.oneOf(3, 3, 1);
      return op('depthToSpace', d.data(shape.with(axis, shape[axis] * block ** 2)), block, axis === 1 ? 'NCHW' : 'NHWC');
    },
    SpaceToBatchND(d) {
      const block = [d.int(1, 3), d.int(1, 3)];
      const [batch, height, width, channels] = d.shape(4, d.size / 4);
      return op('spaceToBatchND', d.data([batch, height * block[0], width * block[1], channels]), block, NO_EDGES);
    },
    BatchToSpaceND(d) {
      const block = [d.int(1, 3), d.int(1, 3)];
      const [batch, ...rest] = d.shape(4, d.size / 4);
      return op('batchToSpaceND', d.data([batch * block[0] * block[1], ...rest]), block, NO_EDGES);
    },
  },
};

// Draws for the kernels that slide a window, and for matrix products.
const { kernel, op } = require('./calls.cjs');
const { product } = require('./draw.cjs');

const MOST_TAPS = 81;
const MOST_PRODUCTS = 2 ** 23; // Keeps a call of the incumbent's plain loops to milliseconds.

/** An image of `rank` spatial axes, and a window over it that costs `depth` products for a tap. */
function geometry(d, rank, depth = 1) {
  const x = d.shape(rank + 2, Math.min(d.size, MOST_PRODUCTS / 32 / depth));
  const extents = x.slice(1, -1);
  let room = MOST_TAPS;
  const size = extents.map((extent) => {
    const taps = Math.min(extent, room, d.oneOf(1, 2, 3, 3, 3, 5, 9, 33));
    room = Math.floor(room / taps);
    return taps;
  });
  const stride = d.oneOf(1, 1, 2, 3);
  const strides = extents.map((extent) => Math.min(extent, stride));
  const pad = d.oneOf('same', 'valid');
  const outputs = extents.map((extent, i) =>
    Math.ceil((pad === 'same' ? extent : extent - size[i] + 1) / strides[i]),
  );
  const channels = x.at(-1);
  return { x, channels, size, strides, pad, y: (last = channels) => [x[0], ...outputs, last] };
}

const pool = (name, rank) => (d) => {
  const { x, size, strides, pad } = geometry(d, rank);
  return op(name, d.data(x), size, strides, pad);
};

const poolGradient = (name, rank) => (d) => {
  const { x, y, size, strides, pad } = geometry(d, rank);
  const inputs = { dy: d.weights(y()), input: d.data(x) };
  return kernel(name, inputs, { filterSize: size, strides, pad });
};

function dilationInputs(d) {
  const { x, y, channels, size, strides, pad } = geometry(d, 2);
  return { x: d.data(x), filter: d.data([...size, channels]), dy: d.weights(y()), strides, pad };
}

const dilationGradient = (name) => (d) => {
  const { strides, pad, ...inputs } = dilationInputs(d);
  return kernel(name, inputs, { strides, pad, dilations: [1, 1] });
};

/** `call` gets the inputs of a convolution and of its gradients. */
const convolution = (rank, call) => (d) => {
  const depth = d.channels();
  const { x, y, channels, size, strides, pad } = geometry(d, rank, depth);
  const filter = d.weights([...size, channels, depth]);
  const [bias, dy] = [[depth], y(depth)].map((shape) => d.weights(shape));
  return call({ x: d.data(x), filter, strides, pad }, { bias, dy });
};

const depthwise = (call) => (d) => {
  const multiplier = d.oneOf(1, 1, 1, 2, 3);
  const { x, channels, size, strides, pad } = geometry(d, 2, multiplier);
  const filter = d.weights([...size, channels, multiplier]);
  return call({ x: d.data(x), filter, strides, pad }, { bias: d.weights([channels * multiplier]) });
};

const plain = (name) => (args) => op(name, args.x, args.filter, args.strides, args.pad);
const fused = (name) => (args, more) => op(name, { ...args, bias: more.bias, activation: 'relu' });
const transposed = (name) => (args, more) =>
  op(name, more.dy, args.filter, args.x.shape, args.strides, args.pad);

function factors(d) {
  const [batch, rows, depth, columns] = d.shape(4, 8 * d.size);
  const batches = d.flag() ? [batch] : [];
  const [transposeA, transposeB] = [0, 1].map(() => d.oneOf(false, false, true));
  const matrix = (shape, flip) => [...batches, ...(flip ? shape.toReversed() : shape)];
  const height = (batch * rows) / product(batches);
  const a = d.data(matrix([height, depth], transposeA));
  const b = d.weights(matrix([depth, columns], transposeB));
  return { a, b, transposeA, transposeB, bias: d.weights([columns]) };
}

module.exports = {
  pool: {
    AvgPool: pool('avgPool', 2),
    AvgPool3D: pool('avgPool3d', 3),
    MaxPool: pool('maxPool', 2),
    MaxPool3D: pool('maxPool3d', 3),
    MaxPoolWithArgmax: pool('maxPoolWithArgmax', 2),
    AvgPoolGrad: poolGradient('AvgPoolGrad', 2),
    AvgPool3DGrad: poolGradient('AvgPool3DGrad', 3),
    MaxPoolGrad: poolGradient('MaxPoolGrad', 2),
    MaxPool3DGrad: poolGradient('MaxPool3DGrad', 3),
  },
  dilation: {
    Dilation2D(d) {
      const { x, filter, strides, pad } = dilationInputs(d);
      return op('dilation2d', x, filter, strides, pad);
    },
    Dilation2DBackpropInput: dilationGradient('Dilation2DBackpropInput'),
    Dilation2DBackpropFilter: dilationGradient('Dilation2DBackpropFilter'),
  },
  conv: {
    Conv2D: convolution(2, plain('conv2d')),
    FusedConv2D: convolution(2, fused('fused.conv2d')),
    Conv2DBackpropInput: convolution(2, transposed('conv2dTranspose')),
    Conv3D: convolution(3, plain('conv3d')),
    Conv3DBackpropInputV2: convolution(3, transposed('conv3dTranspose')),
    Conv3DBackpropFilterV2: convolution(3, ({ x, filter, strides, pad }, { dy }) =>
      kernel('Conv3DBackpropFilterV2', { x, dy }, { strides, pad, filterShape: filter.shape }),
    ),
  },
  depthwise: {
    DepthwiseConv2dNative: depthwise(plain('depthwiseConv2d')),
    FusedDepthwiseConv2D: depthwise(fused('fused.depthwiseConv2d')),
  },
  matmul: {
    BatchMatMul(d) {
      const { a, b, transposeA, transposeB } = factors(d);
      return op('matMul', a, b, transposeA, transposeB);
    },
    _FusedMatMul: (d) => op('fused.matMul', { ...factors(d), activation: 'relu' }),
  },
};

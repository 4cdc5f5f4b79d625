// A small model for each op, and for each way in which its options change what it does.
const { fed, float, floats, int, ints, op, random, tensor, weights } = require('./files.cjs');
const { RELU, RELU6, RELU_N1_TO_1, SAME, VALID } = require('./files.cjs');

const positive = (...shape) => fed(random(shape, 0.1, 3));
const wide = (...shape) => fed(random(shape, -8, 8));
const whole = (shape, low = -9, high = 9, dtype = 'int32') => fed(random(shape, low, high, dtype));
const truths = (...shape) => whole(shape, 0, 2, 'bool');
const pairs = (...values) => tensor('int32', [values.length / 2, 2], values);
const each = (names, make) =>
  Object.fromEntries(names.split(' ').map((name) => [name, make(name)]));
const fused = (name, fusedActivationFunction) => ({ [name]: { fusedActivationFunction } });
const divisors = () => fed(ints(3, -2, 5, -7));

const arithmetic = {
  ...each('ABS NEG SIGN SQUARE EXP SIN COS FLOOR CEIL ROUND', (name) => op(name, [wide(3, 7)])),
  ...each('SQRT RSQRT LOG', (name) => op(name, [positive(3, 7)])),
  ...each('RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LOGISTIC TANH HARD_SWISH ELU', (name) =>
    op(name, [wide(40)]),
  ),
  ...each('MAXIMUM MINIMUM SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD', (name) => [
    op(name, [wide(2, 1, 4), wide(3, 1)]),
    op(name, [whole([3, 4]), divisors()]),
  ]),
  ...each('EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL', (name) =>
    op(name, [whole([9, 4], 0, 3), whole([4], 0, 3)], {}, 'bool'),
  ),
  ...each('LOGICAL_AND LOGICAL_OR', (name) => op(name, [truths(5, 4), truths(4)])),
  ...each('STABLEHLO_ADD STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_MINIMUM ATAN2', (name) =>
    op(name, [floats(3, 4), floats(3, 4)]),
  ),
  LOGICAL_NOT: op('LOGICAL_NOT', [truths(9)]),
  ADD: [
    op('ADD', [wide(2, 3, 4), wide(4)], fused('Add', RELU6)),
    op('ADD', [whole([4], -9, 9, 'int64'), whole([4], -9, 9, 'int64')]),
  ],
  SUB: [
    op('SUB', [wide(2, 3, 4), wide(3, 1)], fused('Sub', RELU)),
    op('SUB', [whole([9]), whole([9])], fused('Sub', RELU)),
  ],
  MUL: op('MUL', [wide(2, 3, 4), floats()], fused('Mul', RELU_N1_TO_1)),
  DIV: [
    op('DIV', [wide(2, 4), positive(4)], fused('Div', RELU6)),
    op('DIV', [whole([5, 4]), divisors()]),
  ],
  ADD_N: op('ADD_N', [floats(5), floats(5), weights(5)]),
  POW: [op('POW', [positive(3, 4), floats(4)]), op('POW', [whole([5]), whole([5], 0, 4)])],
  BITWISE_XOR: ['int32', 'int8', 'uint8'].map((dtype) =>
    op(
      'BITWISE_XOR',
      [0, 1].map(() => whole([9], -(2 ** 31), 2 ** 31, dtype)),
    ),
  ),
  RIGHT_SHIFT: op('RIGHT_SHIFT', [
    whole([4, 6], -(2 ** 31), 2 ** 31),
    fed(ints(0, 1, 7, 30, 31, 40)),
  ]),
  SELECT: [
    op('SELECT', [truths(3), floats(3, 3), floats(3, 3)], {}, 'float32'),
    op('SELECT', [truths(2, 3), whole([2, 3]), whole([2, 3])], {}, 'int32'),
  ],
  SELECT_V2: op('SELECT_V2', [truths(3), floats(3, 3), floats()], {}, 'float32'),
  PRELU: op('PRELU', [floats(1, 3, 3, 4), weights(1, 1, 4)]),
  LEAKY_RELU: op('LEAKY_RELU', [floats(20)], { LeakyRelu: { alpha: 0.3 } }),
  GELU: [false, true].map((approximate) =>
    op('GELU', [fed(random([40], -3, 3))], { Gelu: { approximate } }),
  ),
  CAST: [
    ...['int32', 'int64', 'bool'].map((dtype) => op('CAST', [wide(9)], {}, dtype)),
    ...['float32', 'uint8', 'int16'].map((dtype) => op('CAST', [whole([9], -400, 400)], {}, dtype)),
  ],
  FAKE_QUANT: op('FAKE_QUANT', [wide(40)], { FakeQuant: { min: -2.1, max: 5, numBits: 6 } }),
  DEQUANTIZE: [3, 300].map((size) =>
    op('ADD', [
      floats(size),
      op('DEQUANTIZE', [random([size], 0x3000, 0x5000, 'float16')], {}, 'float32'),
    ]),
  ),
};

const strided = (shape, begin, end, steps, masks = {}) =>
  op('STRIDED_SLICE', [floats(...shape), ints(...begin), ints(...end), ints(...steps)], {
    StridedSlice: masks,
  });

const copies = {
  SHAPE: op('SHAPE', [floats(2, 3)], { Shape: { outType: 2 } }, 'int32'),
  RANK: op('RANK', [floats(2, 3)], {}, 'int32'),
  BROADCAST_ARGS: op('BROADCAST_ARGS', [ints(2, 1, 4), fed(ints(3, 1))]),
  RESHAPE: [
    op('RESHAPE', [floats(2, 6), ints(-1, 4)], { Reshape: { newShape: [12] } }),
    op('RESHAPE', [floats(2, 6)], { Reshape: { newShape: [3, -1, 2] } }),
    op('RESHAPE', [floats(1, 1)], { Reshape: { newShape: [0] } }),
    op('RESHAPE', [floats(1), ints()]),
    op('RESHAPE', [floats(2, 6), fed(ints(6, 2))]),
  ],
  SQUEEZE: [[], [-1]].map((squeezeDims) =>
    op('SQUEEZE', [floats(1, 3, 1)], { Squeeze: { squeezeDims } }),
  ),
  EXPAND_DIMS: [0, -1].map((axis) => op('EXPAND_DIMS', [floats(2, 3), int(axis)])),
  TRANSPOSE: op('TRANSPOSE', [floats(2, 3, 4), ints(2, 0, 1)]),
  SLICE: op('SLICE', [floats(4, 5), ints(1, 2), ints(2, -1)]),
  STRIDED_SLICE: [
    strided([5, 6], [1, -1], [9, 0], [2, -2]),
    strided([5, 6], [3, 3], [1, 1], [-1, 1], { beginMask: 1, endMask: 2 }),
    strided([5, 6], [3, 2], [1, 1], [1, -1], { beginMask: 1, endMask: 2 }),
    strided([4, 5, 6], [-2], [-1], [1], { shrinkAxisMask: 1 }),
    strided([3, 4, 5], [0, 0, 1], [0, 0, 3], [1, 1, 1], { newAxisMask: 1, ellipsisMask: 2 }),
    strided([3, 4, 5], [0, 2, 0], [0, 3, 0], [1, 1, 1], {
      ellipsisMask: 1,
      shrinkAxisMask: 2,
      newAxisMask: 4,
    }),
    strided([8], [2], [3], [1], { offset: true }),
    strided([8], [5], [2], [1]),
  ],
  REVERSE_V2: op('REVERSE_V2', [floats(2, 3, 4), ints(1, 2)]),
  TILE: op('TILE', [whole([2, 3]), ints(2, 3)]),
  BROADCAST_TO: op('BROADCAST_TO', [floats(3, 1), ints(2, 3, 4)]),
  CONCATENATION: op('CONCATENATION', [floats(2, 3), weights(2, 1), floats(2, 2)], {
    Concatenation: { axis: -1 },
  }),
  PACK: op('PACK', [floats(2, 3), floats(2, 3)], { Pack: { valuesCount: 2, axis: 1 } }),
  UNPACK: op('UNPACK', [floats(3, 2, 4)], { Unpack: { num: 2, axis: -2 } }, ['float32', 'float32']),
  SPLIT: op(
    'SPLIT',
    [int(-1), floats(2, 6)],
    { Split: { numSplits: 3 } },
    Array(3).fill('float32'),
  ),
  SPLIT_V: op(
    'SPLIT_V',
    [floats(7, 2), ints(1, -1, 2), int(0)],
    { SplitV: { numSplits: 3 } },
    Array(3).fill('float32'),
  ),
  PAD: op('PAD', [floats(2, 3), pairs(1, 0, 2, 3)]),
  PADV2: op('PADV2', [floats(2, 3), pairs(0, 1, 1, 0), float(7)]),
  MIRROR_PAD: [0, 1].map((mode) =>
    op('MIRROR_PAD', [floats(3, 4), pairs(1, 2, 3, 0)], { MirrorPad: { mode } }),
  ),
  DILATE: op('DILATE', [floats(2, 3), ints(3, 2), float(5)]),
  SPACE_TO_DEPTH: op('SPACE_TO_DEPTH', [floats(2, 4, 6, 3)], { SpaceToDepth: { blockSize: 2 } }),
  DEPTH_TO_SPACE: op('DEPTH_TO_SPACE', [floats(2, 2, 3, 12)], { DepthToSpace: { blockSize: 2 } }),
  SPACE_TO_BATCH_ND: [
    op('SPACE_TO_BATCH_ND', [floats(2, 3, 5, 2), ints(2, 3), pairs(1, 0, 2, 2)]),
    op('SPACE_TO_BATCH_ND', [floats(1, 5, 2), ints(2), pairs(0, 1)]),
  ],
  BATCH_TO_SPACE_ND: op('BATCH_TO_SPACE_ND', [floats(12, 2, 3, 2), ints(2, 3), pairs(1, 0, 2, 1)]),
};

const places = () => fed(tensor('int32', [3, 2], [1, 2, 0, 0, 1, 2]));

const indexing = {
  GATHER: [
    op('GATHER', [floats(3, 5, 2), whole([2, 2], 0, 5)], { Gather: { axis: -2 } }),
    op('GATHER', [floats(2, 5, 2), whole([2, 3], 0, 5, 'int64')], {
      Gather: { axis: 1, batchDims: 1 },
    }),
  ],
  EMBEDDING_LOOKUP: op('EMBEDDING_LOOKUP', [whole([4], 0, 30), weights(30, 3)], {}, 'float32'),
  GATHER_ND: op('GATHER_ND', [floats(2, 3, 4), places()]),
  SCATTER_ND: op('SCATTER_ND', [places(), floats(3, 4), ints(2, 3, 4)], {}, 'float32'),
  SPARSE_TO_DENSE: [
    op('SPARSE_TO_DENSE', [places(), ints(2, 3), floats(3), float(9)], {}, 'float32'),
    op('SPARSE_TO_DENSE', [fed(ints(1, 4)), ints(6), int(2), int(-1)]),
  ],
  DYNAMIC_UPDATE_SLICE: [
    [0, 1, 0],
    [5, -1, 3],
  ].map((starts) =>
    op('DYNAMIC_UPDATE_SLICE', [floats(3, 5, 2), floats(2, 2, 2), fed(ints(...starts))]),
  ),
  SEGMENT_SUM: op('SEGMENT_SUM', [floats(4, 3), fed(ints(0, 0, 1, 2))]),
  ...each(
    'UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN',
    (name) =>
      [floats(4, 3), whole([4, 3])].map((data) =>
        op(name, [data, fed(ints(2, -1, 0, 2)), ints(4)]),
      ),
  ),
  ONE_HOT: [-1, 1].map((axis) =>
    op(
      'ONE_HOT',
      [whole([2, 3], -1, 5), int(4), float(3), float(-1)],
      { OneHot: { axis } },
      'float32',
    ),
  ),
  WHERE: [truths(3, 4), whole([9], 0, 2)].map((x) => op('WHERE', [x], {}, 'int64')),
  REVERSE_SEQUENCE: op('REVERSE_SEQUENCE', [floats(4, 3, 2), fed(ints(4, 0, 3))], {
    ReverseSequence: { seqDim: 0, batchDim: 1 },
  }),
  MATRIX_DIAG: op('MATRIX_DIAG', [floats(2, 3)]),
  MATRIX_SET_DIAG: [
    [3, 4],
    [4, 3],
  ].map((sizes) => op('MATRIX_SET_DIAG', [floats(2, ...sizes), floats(2, 3)])),
  FILL: op('FILL', [ints(9, 11), floats()], {}, 'float32'),
  ZEROS_LIKE: op('ZEROS_LIKE', [whole([2, 3])]),
  RANGE: [
    op('RANGE', [fed(int(9)), int(-200), int(-2)]),
    op('RANGE', [float(0), fed(float(0.9)), float(0.3)]),
  ],
};

const reductions = {
  ...each('SUM MEAN REDUCE_PROD REDUCE_MAX REDUCE_MIN', (name) => [
    op(name, [floats(2, 3, 4), ints(0, -1, 2)], { Reducer: { keepDims: true } }),
    op(name, [whole([2, 3, 4]), int(1)], { Reducer: {} }),
    op(name, [floats(2, 3), ints()], { Reducer: {} }),
  ]),
  ...each('REDUCE_ANY REDUCE_ALL', (name) => op(name, [truths(9, 2), ints(1)], { Reducer: {} })),
  ARG_MAX: op('ARG_MAX', [whole([4, 9], 0, 3), int(-1)], { ArgMax: { outputType: 4 } }, 'int64'),
  ARG_MIN: op('ARG_MIN', [floats(4, 9), ints(0)], { ArgMin: { outputType: 2 } }, 'int32'),
  CUMSUM: [{ exclusive: true }, { reverse: true }].map((Cumsum) =>
    op('CUMSUM', [floats(3, 4), int(0)], { Cumsum }),
  ),
  TOPK_V2: op('TOPK_V2', [whole([3, 9], 0, 5), int(4)], {}, ['int32', 'int32']),
  UNIQUE: op('UNIQUE', [whole([12], 0, 6)], { Unique: {} }, ['int32', 'int32']),
  BUCKETIZE: op('BUCKETIZE', [whole([20])], { Bucketize: { boundaries: [-3, 0, 4.5] } }),
  SOFTMAX: op('SOFTMAX', [wide(2, 3, 5)], { Softmax: { beta: 0.7 } }),
  LOG_SOFTMAX: op('LOG_SOFTMAX', [wide(3, 5)]),
  L2_NORMALIZATION: op(
    'L2_NORMALIZATION',
    [fed(tensor('float32', [3, 2], [3, 4, 0, 0, 3e-7, 0]))],
    { L2Norm: {} },
  ),
  LOCAL_RESPONSE_NORMALIZATION: op('LOCAL_RESPONSE_NORMALIZATION', [wide(1, 2, 2, 9)], {
    LocalResponseNormalization: { radius: 2, bias: 1.5, alpha: 0.3, beta: 0.75 },
  }),
  ...each('REAL IMAG COMPLEX_ABS', (name) =>
    [
      [1, 16],
      [4, 8],
    ].map((lengths) => {
      const spectrum = op('RFFT2D', [floats(2, 3, 10), ints(...lengths)], {}, 'complex64');
      return op(name, [op('RESHAPE', [spectrum, ints(2, -1)])], {}, 'float32');
    }),
  ),
};

const WINDOWS = [
  { padding: SAME, strideH: 2, strideW: 3, fusedActivationFunction: RELU },
  { padding: VALID, strideH: 2, strideW: 1 },
];
const DILATED = [
  ...WINDOWS,
  {
    padding: SAME,
    strideH: 1,
    strideW: 1,
    dilationHFactor: 2,
    dilationWFactor: 3,
    fusedActivationFunction: RELU_N1_TO_1,
  },
];
const GRIDS = [{}, { alignCorners: true }, { halfPixelCenters: true }];
const resized = (name, options) =>
  GRIDS.flatMap((grid) =>
    [ints(7, 12), ints(3, 2)].map((sizes) =>
      op(name, [floats(2, 4, 5, 3), sizes], { [options]: grid }),
    ),
  );

const products = {
  FULLY_CONNECTED: [
    op(
      'FULLY_CONNECTED',
      [floats(2, 3, 4), weights(5, 6), weights(5)],
      fused('FullyConnected', RELU),
    ),
    op('FULLY_CONNECTED', [floats(2, 3, 4), floats(5, 4), undefined], {
      FullyConnected: { keepNumDims: true },
    }),
  ],
  BATCH_MATMUL: [
    op('BATCH_MATMUL', [floats(2, 1, 3, 4), floats(3, 5, 4)], { BatchMatMul: { adjY: true } }),
    op('BATCH_MATMUL', [floats(2, 4, 3), weights(4, 5)], { BatchMatMul: { adjX: true } }),
  ],
  CONV_2D: [
    ...DILATED.map((Conv2D) =>
      op('CONV_2D', [floats(2, 8, 7, 3), weights(5, 3, 2, 3), weights(5)], { Conv2D }),
    ),
    op('CONV_2D', [floats(1, 5, 5, 6), floats(4, 3, 3, 3), weights(4)], { Conv2D: WINDOWS[1] }),
  ],
  DEPTHWISE_CONV_2D: DILATED.map((window, i) =>
    op(
      'DEPTHWISE_CONV_2D',
      [floats(2, 8, 7, 3), weights(1, 3, 2, 3 * (i + 1)), weights(3 * (i + 1))],
      { DepthwiseConv2D: { ...window, depthMultiplier: i + 1 } },
    ),
  ),
  CONV_3D: DILATED.map((window, i) =>
    op('CONV_3D', [floats(1, 5, 6, 7, 2), weights(2, 3, 2, 2, 3), weights(3)], {
      Conv3D: { ...window, strideD: 3 - i, dilationDFactor: i + 1 },
    }),
  ),
  TRANSPOSE_CONV: [
    op(
      'TRANSPOSE_CONV',
      [ints(2, 6, 10, 5), weights(5, 3, 4, 2), floats(2, 3, 4, 2), weights(5)],
      { TransposeConv: WINDOWS[0] },
      'float32',
    ),
    op(
      'TRANSPOSE_CONV',
      [ints(1, 8, 7, 5), weights(5, 3, 4, 2), floats(1, 3, 4, 2)],
      { TransposeConv: WINDOWS[1] },
      'float32',
    ),
  ],
  CONV_3D_TRANSPOSE: op(
    'CONV_3D_TRANSPOSE',
    [ints(1, 4, 6, 6, 3), weights(2, 3, 3, 3, 2), floats(1, 2, 3, 2, 2), weights(3)],
    { Conv3D: { ...WINDOWS[0], strideD: 2 } },
    'float32',
  ),
  ...each('MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D', (name) =>
    WINDOWS.map((window) =>
      op(name, [floats(2, 6, 7, 3)], { Pool2D: { ...window, filterHeight: 3, filterWidth: 2 } }),
    ),
  ),
  RESIZE_BILINEAR: resized('RESIZE_BILINEAR', 'ResizeBilinear'),
  RESIZE_NEAREST_NEIGHBOR: resized('RESIZE_NEAREST_NEIGHBOR', 'ResizeNearestNeighbor'),
};

module.exports = { ...arithmetic, ...copies, ...indexing, ...reductions, ...products };

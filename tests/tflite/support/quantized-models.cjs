// Models of one quantised op each.
const {
  fed,
  floats,
  int,
  ints,
  op,
  random,
  RELU,
  RELU6,
  SAME,
  tensor,
  VALID,
} = require('./files.cjs');

const LOWEST = { int8: -128, uint8: 0, int16: -32768 };

/** `zero` counts from the lowest code, so that both kinds of byte stand for the same numbers. */
const kind = (dtype, scale, zero = 128) => ({ dtype, scale, zeroPoint: LOWEST[dtype] + zero });
const codes = (shape, { dtype, ...rest }) => ({
  ...random(shape, LOWEST[dtype] + 1, LOWEST[dtype] + 256, dtype),
  ...rest,
});
const scalesOf = (count) => Array.from({ length: count }, (_, i) => 0.002 + 0.0005 * (i % 7));

/** Files of int8 have a scale for each output, and those of uint8 one, with a zero point. */
const filter = (dtype, shape, axis = 0) =>
  codes(
    shape,
    dtype === 'int8' ? { dtype, scale: scalesOf(shape[axis]), axis } : kind(dtype, 0.003, 120),
  );

function biasFor(x, { scale }, count) {
  const scales = [scale].flat().map((each) => Math.fround(x.scale) * Math.fround(each));
  return { ...random([count], -9000, 9000, 'int32'), scale: scales };
}

function product(name, x, weights, options, gives) {
  return op(
    name,
    [x, weights, biasFor(x, weights, weights.shape[name === 'DEPTHWISE_CONV_2D' ? 3 : 0])],
    options,
    gives,
  );
}

function modelsOf(dtype) {
  const [input, output] = [kind(dtype, 0.02, 100), kind(dtype, 0.03, 90)];
  const image = () => fed(codes([2, 7, 6, 8], input));
  const window = { padding: SAME, strideH: 2, strideW: 1 };
  const conv = (Conv2D, gives) =>
    product('CONV_2D', image(), filter(dtype, [12, 3, 3, 8]), { Conv2D }, gives);
  const [spread, small] = [filter(dtype, [4, 2, 2, 8]), image()];
  return {
    CONV_2D: conv(window, output),
    'CONV_2D with a ReLU that its range does not imply': conv(
      { ...window, padding: VALID, fusedActivationFunction: RELU },
      output,
    ),
    'CONV_2D whose range stands for a ReLU6': conv(window, kind(dtype, 6 / 255, 0)),
    DEPTHWISE_CONV_2D: product(
      'DEPTHWISE_CONV_2D',
      image(),
      filter(dtype, [1, 3, 3, 16], 3),
      { DepthwiseConv2D: { ...window, depthMultiplier: 2, fusedActivationFunction: RELU6 } },
      output,
    ),
    FULLY_CONNECTED: product(
      'FULLY_CONNECTED',
      image(),
      filter(dtype, [9, 48]),
      { FullyConnected: {} },
      output,
    ),
    TRANSPOSE_CONV: op(
      'TRANSPOSE_CONV',
      [ints(2, 14, 6, 4), spread, small, biasFor(small, spread, 4)],
      { TransposeConv: window },
      output,
    ),
    ADD: op('ADD', [image(), codes([8], kind(dtype, 0.05))], { Add: {} }, output),
    MUL: op('MUL', [image(), image()], { Mul: {} }, output),
    MEAN: op('MEAN', [image(), ints(1, 2)], { Reducer: {} }, kind(dtype, 0.002)),
    AVERAGE_POOL_2D: op(
      'AVERAGE_POOL_2D',
      [image()],
      { Pool2D: { ...window, filterHeight: 3, filterWidth: 3 } },
      input,
    ),
    SOFTMAX: op('SOFTMAX', [image()], { Softmax: { beta: 1 } }, kind(dtype, 1 / 256, 0)),
    LOGISTIC: op('LOGISTIC', [image()], {}, kind(dtype, 1 / 256, 0)),
    PAD: op('PAD', [fed(codes([2, 3], input)), tensor('int32', [2, 2], [1, 0, 0, 2])], {}, input),
    GATHER: op('GATHER', [codes([40, 6], input), fed(ints(3, 39, 0))], { Gather: {} }, input),
    QUANTIZE: [
      op('QUANTIZE', [fed(random([50], -9, 9))], {}, output),
      op('QUANTIZE', [image()], {}, kind('int8', 0.01)),
    ],
  };
}

/** Those whose results are the same to the last bit or nearly so. */
const coarse = () =>
  op(
    'MUL',
    [0, 1].map(() => fed(codes([50], kind('int8', 0.0123)))),
    { Mul: {} },
    kind('int8', 0.7),
  );
const shorts = (shape, scale) => ({
  ...random(shape, -30000, 30000, 'int16'),
  scale,
  zeroPoint: 0,
});

/** Activations of 16 bits. */
const inShorts = {
  ADD: op(
    'ADD',
    [fed(shorts([50], 1e-4)), fed(shorts([50], 2e-4))],
    { Add: {} },
    kind('int16', 3e-4, 32768),
  ),
  CONV_2D: op(
    'CONV_2D',
    [
      fed(shorts([1, 5, 5, 4], 1e-4)),
      filter('int8', [6, 3, 3, 4]),
      { ...random([6], 0, 1, 'int32'), scale: scalesOf(6).map((each) => each * 1e-4) },
    ],
    { Conv2D: { padding: SAME, strideH: 1, strideW: 1 } },
    kind('int16', 1e-2, 32768),
  ),
};

const exact = {
  'DEQUANTIZE of a result, which rounds': op('DEQUANTIZE', [coarse()], {}, 'float32'),
  'EQUAL of results, which rounds': op('EQUAL', [coarse(), coarse()], {}, 'bool'),
  DEQUANTIZE: op('DEQUANTIZE', [fed(codes([50], kind('int8', 0.1, 30)))], {}, 'float32'),
  'DEQUANTIZE by channel': op('ADD', [
    floats(5),
    op('DEQUANTIZE', [filter('int8', [20, 5], 1)], {}, 'float32'),
  ]),
  'QUANTIZE and back, which rounds': op(
    'DEQUANTIZE',
    [op('QUANTIZE', [fed(random([50], -9, 9))], {}, kind('int8', 0.05))],
    {},
    'float32',
  ),
  'CAST, which takes the codes': op('CAST', [fed(codes([50], kind('uint8', 0.1)))], {}, 'float32'),
  ARG_MAX: op(
    'ARG_MAX',
    [fed(codes([4, 9], kind('int8', 0.1))), int(1)],
    { ArgMax: { outputType: 2 } },
    'int32',
  ),
  EMBEDDING_LOOKUP: op(
    'EMBEDDING_LOOKUP',
    [fed(ints(3, 39, 0)), filter('int8', [40, 6])],
    {},
    'float32',
  ),
};

module.exports = { codes, exact, filter, inShorts, kind, modelsOf, product };

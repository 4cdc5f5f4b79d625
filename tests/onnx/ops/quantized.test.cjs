const { real, tensor } = require('../support/files.cjs');
const {
  call,
  draws,
  expectErrors,
  expectResults,
  int,
  list,
  maybe,
  oneOf,
  reals,
  scalar,
  useComparison,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

const microsoft = (op, ...rest) => call(`com.microsoft.${op}`, ...rest);
const byteDType = () => oneOf('uint8', 'int8');
const codes = (dtype, ...shape) =>
  wholes(dtype, shape, ...(dtype[0] === 'u' ? [0, 255] : [-128, 127]));
const scales = (unit, ...shape) => tensor('float32', shape, () => (unit * int(500, 999)) / 997);
const quantized = (dtype, ...shape) => [codes(dtype, ...shape), scales(0.02), codes(dtype)];

test('QuantizeLinear and DequantizeLinear, by tensor, axis and block', () =>
  expectSameAsPeer(
    draws(24, () => {
      const [dtype, shape, axis] = [
        oneOf('uint8', 'int8', 'int16'),
        [int(1, 3), int(2, 9), int(2, 20)],
        int(-3, 2),
      ];
      const size = oneOf(0, 0, 2, 4);
      const own = size
        ? shape.with(axis, Math.ceil(shape.at(axis) / size))
        : oneOf([], [shape.at(axis)]);
      const [parameters, attributes] = [
        [scales(0.01, ...own), codes(dtype, ...own)],
        { axis, block_size: size },
      ];
      return [
        call('QuantizeLinear', [reals(...shape), ...parameters], attributes),
        call(
          'DequantizeLinear',
          [codes(dtype, ...shape), parameters[0], maybe(parameters[1])],
          attributes,
        ),
      ];
    }).flat(),
  ));

test('DynamicQuantizeLinear', () =>
  expectSameAsPeer(
    [reals(3, 50), reals(1), scales(3, 70), scales(-3, 5)].map((x) =>
      call('DynamicQuantizeLinear', [x], { outputs: 3 }),
    ),
  ));

test('MatMulInteger and its fusions', () =>
  expectSameAsPeer(
    draws(12, () => {
      const [dtype, depth, columns] = [byteDType(), int(1, 40), int(1, 20)];
      const [a, b] = oneOf(
        [[], []],
        [[2], []],
        [
          [2, 3],
          [2, 3],
        ],
        [[2, 1], [3]],
      );
      const [left, right] = [
        codes('uint8', ...a, int(1, 8), depth),
        codes(dtype, ...b, depth, columns),
      ];
      const own = b.length > 0 ? [] : oneOf([], [columns]);
      const [ofA, ofB, scale, bias] = [
        maybe(codes('uint8')),
        maybe(codes(dtype, ...own)),
        scales(0.01, ...own),
        maybe(reals(columns)),
      ];
      return [
        call('MatMulInteger', [left, right, ofA, ofB]),
        microsoft('MatMulIntegerToFloat', [left, right, scales(0.01), scale, ofA, ofB, bias]),
        microsoft('DynamicQuantizeMatMul', [reals(...left.shape), right, scale, ofB, bias]),
      ];
    }).flat(),
  ));

test('ConvInteger and QLinearConv, over one to three axes and in groups', () =>
  expectSameAsPeer(
    draws(18, (i) => {
      const [rank, group, inputs, outputs] = [
        1 + (i % 3),
        oneOf(1, 1, 3),
        oneOf(1, 4, 5),
        int(1, 9),
      ];
      const [x, filter] = [
        quantized('uint8', int(1, 2), inputs * group, ...list(rank, () => int(5, 7))),
        quantized('uint8', outputs * group, inputs, ...list(rank, () => int(1, 3))),
      ];
      const attributes = {
        group,
        pads: list(2 * rank, () => int(0, 1)),
        strides: list(rank, () => int(1, 2)),
        dilations: list(rank, () => int(1, 2)),
      };
      const byChannel = [
        codes('int8', ...filter[0].shape),
        scales(0.02, outputs * group),
        scalar('int8', 0),
      ];
      const bias = maybe(wholes('int32', [outputs * group], -9999, 9999));
      return [
        call('ConvInteger', [x[0], filter[0], x[2], filter[2]], attributes),
        call(
          'QLinearConv',
          [...x, ...oneOf(filter, byChannel), scales(0.3), codes('uint8'), bias],
          attributes,
        ),
      ];
    }).flat(),
  ));

test('the other QLinear ops', () =>
  expectSameAsPeer(
    ['uint8', 'int8'].flatMap((dtype) => {
      const [image, result] = [
        () => quantized(dtype, 1, 3, 6, 5),
        (unit) => [scales(unit), codes(dtype)],
      ];
      const [a, b] = [quantized(dtype, 5, 24), quantized('int8', 24, 9)];
      const bias = wholes('int32', [9], -9999, 9999);
      return [
        call('QLinearMatMul', [...a, ...b, ...result(0.4)]),
        microsoft('QGemm', [...a, ...b, bias, ...result(0.4)]),
        microsoft('QGemm', [...a, ...quantized('int8', 9, 24), bias], { transB: 1, alpha: 0.5 }),
        microsoft('QLinearAdd', [...image(), ...quantized(dtype, 5), ...result(0.04)]),
        microsoft('QLinearMul', [...image(), ...image(), ...result(0.04)]),
        microsoft('QLinearSigmoid', [...image(), ...result(0.01)]),
        microsoft('QLinearLeakyRelu', [...image(), ...result(0.02)], { alpha: real(0.1) }),
        microsoft('QLinearAveragePool', [...image(), ...result(0.02)], { kernel_shape: [3, 2] }),
        microsoft('QLinearGlobalAveragePool', [...image(), ...result(0.02)], { channels_last: 0 }),
        microsoft('QLinearConcat', [...result(0.02), ...image(), ...image()], { axis: 1 }),
        microsoft('QLinearWhere', [
          wholes('bool', [5], 0, 1),
          ...image(),
          ...image(),
          ...result(0.02),
        ]),
      ];
    }),
  ));

test('MatMulNBits', () =>
  expectSameAsPeer(
    draws(20, () => {
      const [K, N, bits, size] = [
        oneOf(32, 50, 96, 130),
        int(1, 20),
        oneOf(4, 4, 8),
        oneOf(16, 32, 64),
      ];
      const blocks = Math.ceil(K / size);
      const zeroPoints = maybe(codes('uint8', N, Math.ceil((blocks * bits) / 8)));
      const inputs = [
        reals(oneOf(1, 2), oneOf(1, 5), K),
        codes('uint8', N, blocks, (size * bits) / 8),
        scales(0.1, N, blocks),
        zeroPoints,
      ];
      return microsoft('MatMulNBits', inputs, { K, N, bits, block_size: size });
    }),
  ));

test('GatherBlockQuantized', () =>
  expectSameAsPeer(
    draws(10, () => {
      const [bits, blocks] = [oneOf(4, 8), int(1, 3)];
      const zeroPoints = maybe(codes('uint8', 7, Math.ceil((blocks * bits) / 8)));
      const inputs = [
        codes('uint8', 7, blocks * 2 * bits),
        wholes('int64', [2, 3], -7, 6),
        scales(0.1, 7, blocks),
        zeroPoints,
      ];
      return microsoft('GatherBlockQuantized', inputs, { bits, block_size: 16 });
    }),
  ));

test('QAttention and QEmbedLayerNormalization', () => {
  const [x, weights] = [quantized('uint8', 2, 5, 8), quantized('int8', 8, 24)];
  const attention = [
    x[0],
    weights[0],
    reals(24),
    scales(0.005),
    scales(0.005),
    wholes('int32', [2], 1, 5),
    x[2],
    weights[2],
  ];
  const tables = [[20, 8], [6, 8], [2, 8], [8], [8]].map((shape) => quantized('uint8', ...shape));
  const [ids, part] = [
    (high) => wholes('int32', [2, 5], 0, high),
    (i) => tables.map((table) => table[i]),
  ];
  return expectSameAsPeer([
    microsoft('QAttention', attention, { num_heads: 2 }),
    microsoft(
      'QEmbedLayerNormalization',
      [ids(19), ids(1), ...part(0), ids(1), ...part(1), ...part(2)],
      { outputs: 2 },
    ),
  ]);
});

test('Resize interpolates codes, and rounds them', () => {
  const row = (...values) => tensor('uint8', [1, 1, 1, values.length], values);
  const inputs = [row(0, 255, 9), undefined, tensor('float32', [4], [1, 1, 1, 2])];
  return expectResults([[call('Resize', inputs, { mode: 'linear' }), row(0, 64, 191, 194, 70, 9)]]);
});

test('parameters that do not fit are refused', () => {
  const [x, nBits] = [reals(2, 32), { K: 32, N: 3, block_size: 32 }];
  return expectErrors([
    [call('QuantizeLinear', [x, scales(1, 3)]), /scale or zero point has the shape \[3\]/],
    [
      call('MatMulInteger', [codes('uint8', 2, 3), codes('int8', 4, 2)]),
      /a matrix of B has the shape/,
    ],
    [
      microsoft('MatMulNBits', [x, codes('uint8', 3, 1, 8), scales(1, 3)], nBits),
      /b_id has 24 elements/,
    ],
    [
      microsoft('MatMulNBits', [x, codes('uint8', 3, 1, 8), scales(1, 3)], { ...nBits, bits: 2 }),
      /bits = 2/,
    ],
  ]);
});

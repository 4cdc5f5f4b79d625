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
  useComparison,
  vector,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

const fused = (op, ...rest) => call(`com.microsoft.${op}`, ...rest);

test('GELUs', () => {
  const [x, bias] = [reals(2, 5, 8), reals(8)];
  return expectSameAsPeer([
    fused('Gelu', [x]),
    fused('BiasGelu', [x, bias]),
    fused('FastGelu', [x]),
    fused('FastGelu', [x, bias]),
    fused('QuickGelu', [x]),
    fused('QuickGelu', [x], { alpha: real(1) }),
  ]);
});

// onnxruntime has these only for GPUs. The GELU of 1 is 0.8413447.
test('BiasAdd and BiasSplitGelu', () => {
  const row = (...values) => tensor('float32', [1, 1, values.length], values);
  return expectResults([
    [fused('BiasAdd', [row(1, 2), vector('float32', 10, 20), row(100, 200)]), row(111, 222)],
    [
      fused('BiasSplitGelu', [row(1, 2, 3, 4), vector('float32', 1, 1, -2, -4)]),
      row(2 * 0.8413447, 0),
    ],
  ]);
});

test('skip norms', () =>
  expectSameAsPeer(
    draws(8, () => {
      const inputs = [reals(2, 5, 8), reals(...oneOf([2, 5, 8], [1, 5, 8], [5, 8])), reals(8)];
      const attributes = { epsilon: maybe(0.01), outputs: oneOf(1, [true, false, false, true]) };
      return [
        fused('SkipLayerNormalization', [...inputs, maybe(reals(8)), maybe(reals(8))], attributes),
        fused('SkipSimplifiedLayerNormalization', [...inputs, maybe(reals(8))], attributes),
      ];
    }).flat(),
  ));

const ids = (most, batch = 2) => wholes('int32', [batch, 5], 0, most);

test('EmbedLayerNormalization', () =>
  expectSameAsPeer(
    draws(8, () => {
      const segments = maybe(ids(1));
      const tables = [reals(20, 8), reals(9, 8), segments && reals(2, 8), reals(8), reals(8)];
      return fused(
        'EmbedLayerNormalization',
        [ids(19), segments, ...tables, maybe(ids(1)), maybe(ids(8, int(1, 2)))],
        {
          outputs: int(2, 3),
          mask_index_type: maybe(1),
        },
      );
    }),
  ));

test('FusedMatMul', () =>
  expectSameAsPeer(
    draws(16, () => {
      const [transA, transB, transBatchA, transBatchB] = list(4, () => int(0, 1));
      const factor = (sizes, isTransposed, isMoved) => {
        const [first, last] = isTransposed ? sizes.reverse() : sizes;
        return isMoved ? reals(first, 2, 3, last) : reals(2, 3, first, last);
      };
      const factors = [factor([4, 5], transA, transBatchA), factor([5, 6], transB, transBatchB)];
      return fused('FusedMatMul', factors, {
        transA,
        transB,
        transBatchA,
        transBatchB,
        alpha: maybe(0.3),
      });
    }),
  ));

test('FusedGemm and FusedConv', () =>
  expectSameAsPeer([
    ...[['Relu'], ['Tanh'], ['LeakyRelu', 0.2], ['HardSigmoid', 0.3, 0.4]].map(
      ([activation, activation_alpha, activation_beta]) =>
        fused('FusedGemm', [reals(4, 5), reals(6, 5), reals(6)], {
          transB: 1,
          beta: 0.5,
          activation,
          activation_alpha,
          activation_beta,
        }),
    ),
    ...[
      ['Relu'],
      ['Sigmoid'],
      ['LeakyRelu', [0.2]],
      ['HardSigmoid', [0.3, 0.4]],
      ['Clip', [-0.5, 0.7]],
    ].map(([activation, activation_params], i) =>
      fused(
        'FusedConv',
        [reals(2, 3, 5, 5), reals(4, 3, 3, 3), reals(4), i % 2 ? undefined : reals(2, 4, 3, 3)],
        { activation, activation_params },
      ),
    ),
  ]));

test('inputs that do not fit are errors', () => {
  const embed = (tokens, segments) =>
    fused('EmbedLayerNormalization', [
      tokens,
      segments,
      reals(9, 4),
      reals(9, 4),
      reals(2, 4),
      reals(4),
      reals(4),
    ]);
  return expectErrors([
    [embed(wholes('int32', [2, 5], -1, -1), ids(1)), /index|indices/],
    [embed(ids(8, 1), ids(1)), /segment_ids/],
    [
      fused('SkipLayerNormalization', [reals(1, 1, 4), reals(1, 3, 4), reals(4)]),
      /does not broadcast to/,
    ],
  ]);
});

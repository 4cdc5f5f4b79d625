const { ints } = require('../support/files.cjs');
const {
  call,
  draws,
  expectErrors,
  int,
  list,
  maybe,
  oneOf,
  reals,
  useComparison,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

/** onnxruntime has no dilations with SAME, and lets its pads go negative where strides skip pixels. */
function sliding(rank) {
  const auto_pad = oneOf(undefined, undefined, undefined, 'VALID', 'SAME_UPPER', 'SAME_LOWER');
  const isSame = auto_pad?.startsWith('SAME');
  const kernel_shape = list(rank, () => int(1, 3));
  return {
    auto_pad,
    kernel_shape,
    strides: maybe(kernel_shape.map((size) => int(1, isSame ? size : 3))),
    dilations: isSame ? undefined : maybe(list(rank, () => int(1, 2))),
    pads: auto_pad ? undefined : list(2 * rank, (i) => int(0, kernel_shape[i % rank] - 1)),
  };
}

const images = (channels, rank) => reals(int(1, 2), channels, ...list(rank, () => int(5, 8)));

test('Conv', () =>
  expectSameAsPeer(
    draws(30, () => {
      const [rank, group, inputs, outputs] = list(4, () => int(1, 3));
      const window = sliding(rank);
      const filter = reals(group * outputs, inputs, ...window.kernel_shape);
      const bias = maybe(reals(group * outputs));
      return call('Conv', [images(group * inputs, rank), filter, bias], { ...window, group });
    }),
  ));

test('ConvTranspose', () =>
  expectSameAsPeer(
    draws(40, () => {
      const [rank, group, inputs, outputs] = list(4, () => int(1, 3));
      const [window, x] = [sliding(rank), images(group * inputs, rank)];
      const { kernel_shape, strides, dilations } = window;
      const reach = (size, i) =>
        (size - 1) * (strides?.[i] ?? 1) + (kernel_shape[i] - 1) * (dilations?.[i] ?? 1) + 1;
      const sizing = oneOf(
        { output_padding: strides?.map((stride) => int(0, stride - 1)) },
        {
          output_shape: x.shape
            .slice(2)
            .map((size, i) => reach(size, i) - int(0, Math.min(2, kernel_shape[i] - 1))),
          pads: undefined,
        },
        {},
      );
      const weights = [
        reals(group * inputs, outputs, ...kernel_shape),
        maybe(reals(group * outputs)),
      ];
      return call('ConvTranspose', [x, ...weights], { ...window, ...sizing, group });
    }),
  ));

test.each([
  ['MaxPool', (rank) => ({ outputs: rank < 3 ? int(1, 2) : 1 })],
  [
    'AveragePool',
    () =>
      oneOf(
        {},
        { count_include_pad: 1, dilations: undefined },
        { count_include_pad: 1, ceil_mode: 0 },
      ),
  ],
  ['LpPool', () => ({ p: int(1, 3) })],
])('%s', (op, more) =>
  expectSameAsPeer(
    draws(30, () => {
      const rank = int(1, 3);
      return call(op, [images(int(1, 5), rank)], {
        ...sliding(rank),
        ceil_mode: int(0, 1),
        ...more(rank),
      });
    }),
  ),
);

test('bytes, empty batches and whole images', () =>
  expectSameAsPeer([
    call('MaxPool', [wholes('int8', [2, 3, 5, 5], -128, -1)], {
      kernel_shape: [2, 2],
      pads: [1, 1, 1, 1],
    }),
    call('MaxPool', [reals(0, 3, 5, 5)], { kernel_shape: [2, 2] }),
    call('Conv', [reals(0, 3, 5, 5), reals(2, 3, 3, 3), reals(2)]),
    call('GlobalAveragePool', [images(3, 3)]),
    call('GlobalMaxPool', [images(3, 1)]),
    call('LRN', [images(7, 2)], { size: 3, alpha: 0.5 }),
    call('Col2Im', [reals(2, 8, 12), ints(5, 4), ints(2, 2)]),
  ]));

test('attributes that do not fit the filter are errors', () =>
  expectErrors([
    [
      call('Conv', [reals(1, 1, 5, 5), reals(1, 1, 2, 3)], { kernel_shape: [3, 2] }),
      /window has the shape/,
    ],
    [
      call('ConvTranspose', [reals(1, 1, 5, 5), reals(1, 1, 2, 3)], { output_shape: [6] }),
      /must have 2 entries/,
    ],
  ]));

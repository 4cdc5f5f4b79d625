const { ints, real, tensor } = require('../support/files.cjs');
const {
  call,
  draws,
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

const floats = (...values) => vector('float32', ...values);
const GRIDS = [
  'half_pixel',
  'half_pixel_symmetric',
  'pytorch_half_pixel',
  'align_corners',
  'asymmetric',
];
const ROUNDINGS = ['round_prefer_floor', 'round_prefer_ceil', 'floor', 'ceil'];

/** Sizes of 4 and 8 make positions exact, so that onnxruntime's float32 breaks no tie. */
test.each(['nearest', 'linear', 'cubic'])('Resize, %s', (mode) =>
  expectSameAsPeer(
    draws(40, () => {
      const x = reals(int(1, 2), int(1, 3), oneOf(4, 8), oneOf(4, 8));
      const grid = oneOf(...GRIDS);
      const scale = () =>
        grid === 'align_corners' ? oneOf(0.5, 1.25, 1.375, 2) : oneOf(0.5, 0.625, 1.375, 2, 3);
      const target = oneOf(
        [floats(1, 1, scale(), scale())],
        [undefined, ints(...x.shape.slice(0, 2), ...list(2, () => oneOf(1, 2, 4, 16)))],
      );
      const filtering =
        mode === 'nearest'
          ? { nearest_mode: oneOf(...ROUNDINGS) }
          : mode === 'cubic' && { exclude_outside: int(0, 1), cubic_coeff_a: maybe(-0.5) };
      return call('Resize', [x, undefined, ...target], {
        mode,
        coordinate_transformation_mode: grid,
        ...filtering,
      });
    }),
  ),
);

test.each(['nearest', 'linear'])('Resize of other ranks, regions and opsets, %s', (mode) => {
  const x = reals(2, 3, 5, 7);
  return expectSameAsPeer([
    call('Upsample', [x], { opset: 7, mode, scales: real([1, 1, 2, 1.5]) }),
    call('Upsample', [x, floats(1, 1, 3, 2)], { opset: 9, mode }),
    call('Resize', [x, floats(1, 1, 0.6, 1.75)], { opset: 10, mode }),
    call('Resize', [x, floats(1, 1, 0.75, 0.3)], { opset: 10, mode }),
    call('Resize', [x, floats(), floats(), ints(2, 3, 9, 4)], { opset: 11, mode }),
    call('Resize', [reals(2, 3, 9), undefined, floats(1, 1, 1 / 3)], { mode }),
    call('Resize', [reals(1, 2, 3, 4, 5), undefined, floats(1, 1, 2, 2, 3)], { mode }),
    call('Resize', [x, undefined, floats(1, 2, 3, 1)], { mode }),
    call('Resize', [reals(0, 3, 4, 4), undefined, floats(1, 1, 2, 2)], { mode }),
    ...['not_larger', 'not_smaller'].map((keep_aspect_ratio_policy) =>
      call('Resize', [x, undefined, undefined, ints(11, 9)], {
        mode,
        axes: [2, 3],
        keep_aspect_ratio_policy,
      }),
    ),
    call('Resize', [x, floats(0, 0, 0.1, -0.2, 1, 1, 0.8, 1.3), undefined, ints(2, 3, 4, 6)], {
      mode,
      coordinate_transformation_mode: 'tf_crop_and_resize',
      extrapolation_value: real(9),
    }),
  ]);
});

test('Resize with antialiasing, and of integers', () =>
  expectSameAsPeer([
    ...['linear', 'cubic'].map((mode) =>
      call('Resize', [reals(2, 3, 11, 9), undefined, undefined, ints(2, 3, 4, 13)], {
        mode,
        antialias: 1,
        exclude_outside: 1,
      }),
    ),
    call('Resize', [wholes('uint8', [1, 3, 5, 5], 0, 255), undefined, floats(1, 1, 2, 2)]),
    call('Resize', [wholes('int32', [1, 3, 5, 5], -2e9, 2e9), undefined, floats(1, 1, 2, 0.5)]),
    call('Resize', [reals(1, 2, 5, 6), floats(), floats(1, 1, 2, 0.5)], {
      opset: 11,
      coordinate_transformation_mode: 'tf_half_pixel_for_nn',
      nearest_mode: 'floor',
    }),
  ]));

test('GridSample', () =>
  expectSameAsPeer(
    draws(30, () => {
      const [rank, batch] = [int(2, 3), int(1, 2)];
      const grid = reals(batch, ...list(rank, () => int(1, 4)), rank);
      grid.data.forEach((value, i) => (grid.data[i] = 1.7 * value));
      return call('GridSample', [reals(batch, int(1, 5), ...list(rank, () => int(2, 5))), grid], {
        mode: oneOf('linear', 'nearest', rank === 2 ? 'cubic' : 'linear'),
        padding_mode: oneOf('zeros', 'border', 'reflection'),
        align_corners: int(0, 1),
      });
    }),
  ));

test('AffineGrid', () =>
  expectSameAsPeer(
    [0, 1].flatMap((align_corners) => [
      call('AffineGrid', [reals(2, 2, 3), ints(2, 3, 70, 2)], { align_corners }),
      call('AffineGrid', [reals(2, 3, 4), ints(2, 3, 2, 4, 5)], { align_corners }),
    ]),
  ));

test('RoiAlign', () =>
  expectSameAsPeer(
    draws(16, () => {
      const count = int(0, 4);
      const boxes = tensor(
        'float32',
        [count, 4],
        (i) => (i % 4 < 2 ? int(-20, 40) : int(41, 130)) / 10.3,
      );
      return call('RoiAlign', [reals(2, 3, 8, 9), boxes, wholes('int64', [count], 0, 1)], {
        ...oneOf({ opset: 10 }, {}, { coordinate_transformation_mode: 'output_half_pixel' }),
        output_height: int(1, 3),
        output_width: int(1, 3),
        sampling_ratio: int(0, 2),
        spatial_scale: maybe(0.5),
      });
    }),
  ));

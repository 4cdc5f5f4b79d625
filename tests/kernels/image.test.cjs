const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  onCpu,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const { R } = builders;
const side = (largest) => fc.noBias(arb.int(1, largest));
const channels = arb.oneOf(1, 1, 2, 3, 3, 4, 5, 18);
const images = (options, batch = arb.int(1, 3)) =>
  arb.data(fc.tuple(batch, side(12), side(12), channels), options);
const size = fc.tuple(side(20), side(20));
/** alignCorners and halfPixelCenters. */
const alignment = arb.oneOf([false, false], [true, false], [false, true]);

// Three interpolations of values below 2, each with a rounded weight.
const INTERPOLATED = { tolerance: 2 ** -20 };

/** Enough rows for two threads. */
const large = [1, 3, 18].map((depth) => ({
  x: sample([2, 37, 41, depth]),
  size: [131, 97],
  flags: [false, true],
}));

describe('resizing', () => {
  const agrees =
    (op, options) =>
    ({ x, size, flags }) =>
      expectSameAsCpu((v) => op(v, size, ...flags), [x], options);

  test('resizeBilinear agrees with the cpu backend', () => {
    const x = images({ dtype: arb.dtype(), min: -2, max: 2 });
    forAll({ x, size, flags: alignment }, agrees(tf.image.resizeBilinear, INTERPOLATED), {
      runs: 100,
      examples: large,
    });
  });

  test('resizeBilinear spreads NaN and infinities no further than the cpu backend', () => {
    const values = [1, NaN, 2, 3, 4, 5, Infinity, 6, 7, 8, 9, -Infinity];
    expectSameAsCpu(() => tf.image.resizeBilinear(tf.tensor(values, [3, 4, 1]), [6, 8]));
  });

  test('resizeNearestNeighbor agrees with the cpu backend', () => {
    const x = images({ kind: 'special' });
    forAll({ x, size, flags: alignment }, agrees(tf.image.resizeNearestNeighbor), {
      runs: 100,
      examples: large,
    });
  });

  test('resizeNearestNeighbor keeps int32 exact', () => {
    const [a, b] = [2 ** 24 + 1, -(2 ** 31)];
    const out = tf.image.resizeNearestNeighbor(tf.tensor([a, b], [1, 2, 1], 'int32'), [1, 5]);
    expectValues(out, { values: [a, a, a, b, b], dtype: 'int32' });
  });

  // The cpu backend's gradients ignore halfPixelCenters, and one swaps height and width. Resizing
  // is linear, so the reference is the transpose of what the cpu backend does to each single pixel.
  test.each(['resizeBilinear', 'resizeNearestNeighbor'])(
    'the gradient of %s is its transpose',
    (name) => {
      const axisWeights = (from, to, flags) =>
        onCpu(() =>
          tf.tidy(
            () =>
              tf.image[name](
                tf.reshape(tf.eye(from), [1, from, from]),
                [1, to],
                ...flags,
              ).arraySync()[0],
          ),
        );
      forAll(
        { x: images(), size, flags: alignment },
        ({ x, size, flags }) => {
          const [batch, height, width, depth] = x.shape;
          const dy = sample([batch, ...size, depth]);
          const [rows, columns] = [height, width].map((from, i) =>
            axisWeights(from, size[i], flags),
          );
          const values = new Float64Array(x.size);
          const bounds = new Float64Array(x.size);
          const nonZero = (weights) => [...weights.entries()].filter(([, weight]) => weight !== 0);
          const [rowTaps, columnTaps] = [rows, columns].map((all) => all.map(nonZero));
          dy.values.forEach((value, i) => {
            const pixel = Math.floor(i / depth);
            const row = Math.floor(pixel / size[1]);
            for (const [y, down] of rowTaps[row % size[0]]) {
              for (const [column, across] of columnTaps[pixel % size[1]]) {
                const at =
                  ((Math.floor(row / size[0]) * height + y) * width + column) * depth + (i % depth);
                values[at] += value * down * across;
                bounds[at] += Math.abs(value) * 2 ** -21;
              }
            }
          });
          const dx = tf.grad((v) => tf.image[name](v, size, ...flags))(x.tensor(), dy.tensor());
          expectValues(dx, { values, shape: x.shape }, { tolerance: { absolute: bounds } });
        },
        { examples: large.slice(1, 2) },
      );
    },
  );

  test.each(['resizeBilinear', 'resizeNearestNeighbor'])(
    '%s takes empty tensors, and names bad sizes',
    (name) => {
      const resize = (shape, to) => tf.image[name](R(tf, shape), to);
      expect(resize([0, 2, 2, 3], [4, 5]).shape).toEqual([0, 4, 5, 3]);
      expect(resize([1, 2, 2, 0], [4, 5]).shape).toEqual([1, 4, 5, 0]);
      expectValues(tf.grad((v) => tf.image[name](v, [0, 5]))(R(tf, [1, 1, 2, 1])), [0, 0]);
      expect(() => resize([1, 0, 2, 3], [4, 5])).toThrow(/in_h is 0/);
      expect(() => resize([1, 2, 2, 3], [1.5, 2])).toThrow(/1\.5.*fractional/);
    },
  );

  test.each(['ResizeBilinearGrad', 'ResizeNearestNeighborGrad'])(
    '%s refuses a dy of the wrong shape',
    (name) => {
      const inputs = { images: R(tf, [1, 2, 2, 3]), dy: R(tf, [1, 4, 6, 2]) };
      expect(() => tf.engine().runKernel(name, inputs, { size: [4, 4] })).toThrow(
        /dy has the shape/,
      );
    },
  );
});

describe('cropAndResize', () => {
  test.each(['bilinear', 'nearest'])('%s agrees with the cpu backend', (method) => {
    const x = images({ dtype: arb.dtype(), min: -2, max: 2 });
    const boxes = arb.data(fc.tuple(arb.int(0, 5), fc.constant(4)), {
      kind: arb.oneOf('real', 'exact'),
      min: -0.3,
      max: 1.3,
    });
    const examples = [
      { x: large[1].x, size: [61, 47], boxes: sample([7, 4], { min: -0.1, max: 1.1 }) },
    ];
    forAll(
      { x, size, boxes },
      ({ x, size, boxes }) => {
        // Some name no image.
        const indices = sample([boxes.shape[0]], {
          dtype: 'int32',
          min: -1,
          max: x.shape[0],
          seed: x.size,
        });
        const crop = (...inputs) => tf.image.cropAndResize(...inputs, size, method, 0.75);
        expectSameAsCpu(crop, [x, boxes, indices], INTERPOLATED);
      },
      { runs: 60, examples },
    );
  });

  test.each(['bilinear', 'nearest'])('%s takes any coordinate', (method) => {
    forAll(
      { boxes: arb.data([20, 4], { kind: 'special', min: 0, max: 1 }) },
      ({ boxes }) => {
        const crop = (x, corners) =>
          tf.image.cropAndResize(x, corners, Array(20).fill(0), [3, 4], method, 0.75);
        expectSameAsCpu(crop, [sample([1, 5, 6, 3]), boxes], INTERPOLATED);
      },
      { runs: 10 },
    );
  });
});

describe('transform', () => {
  const settings = {
    interpolation: arb.oneOf('nearest', 'bilinear'),
    fillMode: arb.oneOf('constant', 'reflect', 'wrap', 'nearest'),
    size: fc.oneof(size, fc.constant(undefined)),
  };
  const agrees = ({ x, transforms, interpolation, fillMode, size, fill = 0.75 }) => {
    const warp = (v, t) => tf.image.transform(v, t, interpolation, fillMode, fill, size);
    expectSameAsCpu(warp, [x, transforms], INTERPOLATED);
  };
  const one = images({}, fc.constant(1));

  test('agrees with the cpu backend', () => {
    const entries = (limit, length) =>
      fc.array(
        arb.int(-limit, limit).map((n) => n / 16),
        { minLength: length, maxLength: length },
      );
    const transforms = fc.tuple(entries(80, 6), entries(2, 2)).map((parts) => [parts.flat()]);
    forAll({ x: one, transforms, ...settings }, agrees, { runs: 150 });
  });

  // Beyond 2^53 the cpu backend's weights vanish, and it gives 0 whatever the fill.
  test('takes any transform', () => {
    const transforms = arb.data([1, 8], { kind: 'special' });
    forAll({ x: one, transforms, ...settings, fill: fc.constant(0) }, agrees, { runs: 60 });
  });

  // The cpu backend stops after the first image.
  test('warps every image of a batch, by its own transform or by a shared one', () => {
    const x = tf.tensor([1, 2, 3, 4, 5, 6], [2, 1, 3, 1]);
    const shift = (by) => [1, 0, by, 0, 1, 0, 0, 0];
    expectValues(tf.image.transform(x, [shift(1), shift(-1)]), [2, 3, 0, 0, 4, 5]);
    expectValues(tf.image.transform(x, [shift(1)]), [2, 3, 0, 5, 6, 0]);
  });
});

test('rotateWithOffset agrees with the cpu backend', () => {
  const rotations = {
    x: images({ kind: 'special' }, arb.int(0, 2)),
    radians: fc.oneof(
      arb.int(-8, 8).map((n) => (n * Math.PI) / 4),
      fc.double(),
    ),
    fill: arb.oneOf(0, 0.75, [1, 2, 3]),
    center: arb.oneOf(0.5, 0.3, [0.25, 1.5], [NaN, 1e30]),
  };
  const examples = [{ x: large[2].x, radians: 1, fill: 0, center: 0.5 }];
  forAll(
    rotations,
    ({ x, radians, fill, center }) =>
      expectSameAsCpu((v) => tf.image.rotateWithOffset(v, radians, fill, center), [x]),
    { runs: 80, examples },
  );
});

testCases([
  {
    what: 'A projective transform can write to an output of a different size.',
    run: (tf) => [
      tf.image.transform(
        R(tf, [1, 3, 3, 2]),
        [[1, 0, 1, 0, 1, 0, 0, 0]],
        'nearest',
        'constant',
        0,
        [4, 5],
      ),
    ],
  },
]);

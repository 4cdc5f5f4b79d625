const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  onCpu,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const { R, iota, seq } = builders;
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

/** Where output `i` lies on an axis that is resized. */
function source(i, from, to, method, [alignCorners, halfPixelCenters]) {
  const [span, steps] = alignCorners && to > 1 ? [from - 1, to - 1] : [from, to];
  // One division of small integers is exact if its result is whole, and else far from whole.
  const centre = halfPixelCenters ? 0.5 : 0;
  const shift = method === 'bilinear' ? -centre : alignCorners ? 0.5 : 0;
  const position = ((i + centre) * span + shift * steps) / steps;
  return Math.min(Math.max(method === 'bilinear' ? position : Math.floor(position), 0), from - 1);
}

describe('positions on the pixel grid are exact', () => {
  // A misplaced sample changes a bilinear result by no more than its error, so fewer sizes do there.
  const LARGEST = { nearest: 240, bilinear: 80 };
  const MODES = [
    [false, false],
    [true, false],
    [false, true],
  ];

  /** `resample(ramp, to)` resizes a row whose values are their positions. */
  function sweep(method, resample, expectedAt) {
    for (let from = 1; from <= LARGEST[method]; from++) {
      const ramp = seq(tf, [1, 1, from, 1]);
      for (let to = 1; to <= LARGEST[method]; to++) {
        const out = resample(ramp, to);
        const wrong = out.dataSync().findIndex((value, i) => {
          const position = expectedAt(i, from, to);
          // Between pixels, the weight and the sum are rounded.
          const bound = Number.isInteger(position) ? 0 : (1 + position) * 2 ** -24;
          return !(Math.abs(value - position) <= bound);
        });
        if (wrong >= 0) throw new Error(`From ${from} to ${to}, output ${wrong} is misplaced.`);
        out.dispose();
      }
    }
  }

  const kernels = { nearest: 'ResizeNearestNeighbor', bilinear: 'ResizeBilinear' };
  const run = (name, inputs, attrs) =>
    tf
      .engine()
      .makeTensorFromTensorInfo(
        tf.getKernel(name, 'wasm').kernelFunc({ backend: tf.backend(), inputs, attrs }),
      );

  describe.each(['nearest', 'bilinear'])('%s', (method) => {
    test.each(MODES)('resizing, with alignCorners %s and halfPixelCenters %s', (...flags) => {
      const [alignCorners, halfPixelCenters] = flags;
      sweep(
        method,
        (images, to) =>
          run(kernels[method], { images }, { size: [1, to], alignCorners, halfPixelCenters }),
        (i, from, to) => source(i, from, to, method, flags),
      );
    });

    test('cropping a whole image', () => {
      const box = { boxes: tf.tensor([[0, 0, 1, 1]]), boxInd: tf.zeros([1], 'int32') };
      const round = method === 'nearest' ? Math.round : (position) => position;
      sweep(
        method,
        (image, to) =>
          run(
            'CropAndResize',
            { image, ...box },
            { cropSize: [1, to], method, extrapolationValue: -1 },
          ),
        (i, from, to) => round(to > 1 ? (i * (from - 1)) / (to - 1) : (from - 1) / 2),
      );
    });
  });

  test.each(MODES)('along the height and in the gradient, with %s and %s', (...flags) => {
    forAll(
      { from: side(500), to: side(500) },
      ({ from, to }) => {
        const resize = (x) => tf.image.resizeNearestNeighbor(x, [to, 2], ...flags);
        const sources = iota(to).map((i) => source(i, from, to, 'nearest', flags));
        const x = seq(tf, [from, 1, 1]);
        expectValues(
          resize(x),
          sources.flatMap((at) => [at, at]),
        );
        const counts = Array(from).fill(0);
        for (const at of sources) counts[at] += 2;
        expectValues(tf.grad(resize)(x), counts);
      },
      { examples: [{ from: 480, to: 416 }] },
    );
  });
});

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

  test.each([
    ['resize/reused rows', [30, 33]],
    ['resize/direct', [7, 33]],
    ['resize/direct', [30, 2]],
  ])('%s resizes to %j', (path, size) => {
    for (const op of [tf.image.resizeBilinear, tf.image.resizeNearestNeighbor]) {
      for (const depth of [1, 2, 3, 5]) {
        const given = { x: sample([3, 13, 11, depth]), size, flags: [false, true] };
        expect(pathsTaken(() => agrees(op, INTERPOLATED)(given))).toContain(path);
      }
    }
  });

  test('resizeBilinear agrees on a thin image that keeps its width', () => {
    const x = arb.data(fc.tuple(arb.int(1, 2), side(12), side(4), channels));
    forAll({ x, height: side(20), flags: alignment }, ({ x, height, flags }) =>
      agrees(tf.image.resizeBilinear, INTERPOLATED)({ x, size: [height, x.shape[2]], flags }),
    );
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
      { x: large[0].x, size: [601, 3], boxes: sample([3, 4], { min: -0.1, max: 1.1 }) },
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
        // The cpu backend loses the lesser of two edges whose sizes are far apart.
        const isFar = (edge) =>
          Number.isFinite(edge) && edge !== 0 && Math.abs(Math.log2(Math.abs(edge))) > 30;
        boxes.values.forEach((edge, i) => isFar(edge) && (boxes.values[i] = 0.25));
        const crop = (x, corners) =>
          tf.image.cropAndResize(x, corners, Array(20).fill(0), [3, 4], method, 0.75);
        expectSameAsCpu(crop, [sample([1, 5, 6, 3]), boxes], INTERPOLATED);
      },
      { runs: 10 },
    );
    const row = (left, right) =>
      tf.image.cropAndResize(seq(tf, [1, 1, 5, 1]), [[0, left, 0, right]], [0], [1, 3], method, -1);
    expectValues(row(-3e38, 0.5), [-1, -1, 2]);
    expectValues(row(1, -1e-45), [4, 2, -1]);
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
  const examples = [large[2].x, sample([500, 2, 3, 3])].map((x) => ({
    x,
    radians: 1,
    fill: 0,
    center: 0.5,
  }));
  forAll(
    rotations,
    ({ x, radians, fill, center }) =>
      expectSameAsCpu((v) => tf.image.rotateWithOffset(v, radians, fill, center), [x]),
    { runs: 80, examples },
  );
});

testCases([
  {
    what: 'Resizing to the same size changes nothing, as in TensorFlow.',
    run: (tf) => [tf.image.resizeBilinear(tf.tensor([1, Infinity, 3], [1, 3, 1]), [1, 3])],
    expected: [[1, Infinity, 3]],
  },
  {
    what: 'An output pixel that falls exactly on a source pixel takes that one.',
    run: (tf) => [tf.image.resizeNearestNeighbor(seq(tf, [1, 480, 1]), [1, 416])],
    expected: [iota(416).map((x) => Math.floor((x * 480) / 416))],
  },
  {
    what: 'A box round the whole image has no extrapolated row or column.',
    run: (tf) => [
      tf.min(tf.image.cropAndResize(tf.ones([1, 480, 480, 1]), [[0, 0, 1, 1]], [0], [224, 224])),
    ],
    expected: [[1]],
  },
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

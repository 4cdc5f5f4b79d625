// The means of the bins of boxes.
const { roiAlign } = require('../support/entry-points.cjs');
const {
  arb,
  builders: { iota },
  expectValues,
  fc,
  forAll,
  sample,
  tf,
} = require('../support/index.cjs');

function bilinear(pixelAt, [height, width], y, x) {
  if (y < -1 || y > height || x < -1 || x > width) return 0;
  const between = (at, size, valueAt) => {
    const inside = Math.min(Math.max(at, 0), size - 1);
    const share = inside % 1;
    return (1 - share) * valueAt(Math.floor(inside)) + share * valueAt(Math.ceil(inside));
  };
  return between(y, height, (row) => between(x, width, (column) => pixelAt(row, column)));
}

/** For each of `bins` along one axis, where its samples lie. */
function positions(from, to, bins, { samples, scale, halfPixel }) {
  const start = from * scale - (halfPixel ? 0.5 : 0);
  const length = Math.max((to - from) * scale, halfPixel ? -Infinity : 1) / bins;
  const count = samples || Math.max(Math.ceil(length), 0);
  return iota(bins).map((bin) =>
    iota(count).map((i) => start + (bin + (i + 0.5) / count) * length),
  );
}

function reference(images, boxes, indices, options) {
  const [, height, width, channels] = images.shape;
  return Array.from(indices.values).flatMap((image, box) => {
    const [left, top, right, bottom] = boxes.values.subarray(4 * box);
    const meanOf = (ys, xs, c) => {
      const pixelAt = (y, x) => images.values[((image * height + y) * width + x) * channels + c];
      const all = ys.flatMap((y) => xs.map((x) => bilinear(pixelAt, [height, width], y, x)));
      return all.reduce((sum, value) => sum + value / all.length, 0);
    };
    return positions(top, bottom, options.bins[0], options).flatMap((ys) =>
      positions(left, right, options.bins[1], options).flatMap((xs) =>
        iota(channels).map((c) => meanOf(ys, xs, c)),
      ),
    );
  });
}

test('it follows its definition, also for boxes that leave the image or are inside out', () => {
  const cases = {
    shape: fc.tuple(arb.int(1, 3), arb.int(1, 9), arb.int(1, 9), arb.oneOf(1, 3, 5)),
    count: arb.int(0, 4),
    bins: fc.tuple(arb.int(1, 4), arb.int(1, 4)),
    samples: arb.oneOf(0, 0, 1, 2, 3),
    scale: arb.oneOf(1, 0.25, 2),
    halfPixel: arb.oneOf(false, true),
    seed: arb.seed,
  };
  const agrees = ({ shape, count, seed, ...options }) => {
    const inputs = [
      sample(shape, { seed }),
      sample([count, 4], { seed: seed + 1, min: -4, max: 12 }),
      sample([count], { seed: seed + 2, dtype: 'int32', min: 0, max: shape[0] - 1 }),
    ];
    // A position below 32 is rounded four times on each axis, and neighbours differ by 4 at most.
    const absolute = 2 * 4 * 2 ** -20 * 4;
    expectValues(
      roiAlign(...inputs.map((each) => each.tensor()), options),
      reference(...inputs, options),
      { tolerance: { absolute } },
    );
  };
  const forThreads = {
    shape: [2, 9, 9, 5],
    count: 40,
    bins: [7, 7],
    samples: 2,
    scale: 1,
    seed: 1,
  };
  forAll(cases, agrees, { runs: 80, examples: [forThreads] });
});

/** The mean of each `[left, right]` of an image that is one row. */
const meansOf = (row, spans, options) =>
  roiAlign(
    tf.reshape(row, [1, 1, -1, 1]),
    tf.tensor(spans.map(([left, right]) => [left, 0, right, 1])),
    tf.zeros([spans.length], 'int32'),
    options,
  );

test('a sample counts up to a pixel outside, and no further', () => {
  const around = [-1.25, -1, 2, 2.25].map((at) => [at - 0.5, at + 0.5]);
  expectValues(meansOf([3, 5], around), [0, 3, 5, 0]);
});

test('the pixels between the samples take no part', () => {
  const row = [NaN, 1, Infinity, NaN, -Infinity, 2, NaN];
  expectValues(meansOf(row, [[-1, 7]], { samples: 2 }), [1.5]);
});

test('a box that is far larger than the image has its share of it', () => {
  const [size, wider] = [2 ** 30, 2 ** 100];
  const spans = [
    [-size, size],
    [0, wider],
  ];
  // The samples lie halfway between pixels.
  expectValues(meansOf([4, 8], spans), [(4 + 6 + 8) / (2 * size), (6 + 8) / wider]);
});

test('a box that is not finite gives NaN', () => {
  const spans = [
    [NaN, 1],
    [0, Infinity],
    [-Infinity, 1],
  ];
  for (const samples of [0, 2]) expectValues(meansOf([3, 5], spans, { samples }), [NaN, NaN, NaN]);
});

test('it stays within a row whose last index float32 rounds up', () => {
  const width = 2 ** 24 + 4;
  const row = tf.pad([9], [[width - 1, 0]]);
  expectValues(meansOf(row, [[width - 2, width + 2]], { samples: 1 }), [9]);
});

test('an index that names no image is refused, as are too many samples', () => {
  const run = (index, options) => () =>
    roiAlign(tf.ones([2, 3, 3, 1]), tf.ones([1, 4]), tf.tensor([index], [1], 'int32'), options);
  for (const index of [-1, 2]) expect(run(index)).toThrow(`box_indices_id has ${index}`);
  expect(run(0, { samples: 1025 })).toThrow('samples is 1025');
});

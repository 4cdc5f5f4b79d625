// Sampling of images at points that are data.
const { cubic } = require('../support/cubic.cjs');
const { gridSample } = require('../support/entry-points.cjs');
const { arb, expectValues, fc, forAll, sample, tf } = require('../support/index.cjs');
const { Sums } = require('../support/sums.cjs');

const FILTERS = ['nearest', 'linear', 'cubic'];
const EDGES = ['zeros', 'border', 'reflection'];

const roundToEven = (at) => (Math.abs(at % 1) === 0.5 ? 2 * Math.round(at / 2) : Math.round(at));

/** The pixel that `index` stands for, if any. */
function pixelAt(index, size, { edge, alignCorners }) {
  if (index >= 0 && index < size) return index;
  if (edge === 'zeros') return undefined;
  if (edge === 'border' || size === 1) return index < 0 ? 0 : size - 1;
  const margin = alignCorners ? 0 : 0.5;
  const mirror = index < 0 ? -margin : size - 1 + margin;
  return pixelAt(2 * mirror - index, size, { edge, alignCorners });
}

/** Along one axis, as `[pixel, weight]`. */
function tapsAt(coordinate, size, options) {
  const share = (coordinate + 1) / 2;
  const at = options.alignCorners ? share * (size - 1) : share * size - 0.5;
  const around = (steps) => steps.map((step) => Math.floor(at) + step);
  const taps = {
    nearest: [[roundToEven(at), 1]],
    linear: around([0, 1]).map((index) => [index, 1 - Math.abs(index - at)]),
    cubic: around([-1, 0, 1, 2]).map((index) => [index, cubic(index - at, -0.75)]),
  }[options.filter];
  return taps
    .map(([index, weight]) => [pixelAt(index, size, options), weight])
    .filter(([pixel]) => pixel !== undefined);
}

function reference(images, grid, options) {
  const [batch, points, rank] = grid.shape;
  const [sizes, channels] = [images.shape.slice(1, -1), images.shape.at(-1)];
  const sums = new Sums(batch * points * channels);
  for (let point = 0; point < batch * points; point++) {
    let taps = [[Math.floor(point / points), 1]];
    sizes.forEach((size, axis) => {
      const along = tapsAt(grid.values[(point + 1) * rank - 1 - axis], size, options);
      taps = taps.flatMap(([outer, scale]) =>
        along.map(([pixel, weight]) => [outer * size + pixel, scale * weight]),
      );
    });
    for (const [pixel, weight] of taps) {
      for (let c = 0; c < channels; c++) {
        sums.add(point * channels + c, weight * images.values[pixel * channels + c]);
      }
    }
  }
  return sums;
}

test.each(FILTERS)('%s sampling follows its definition', (filter) => {
  const cases = {
    batch: arb.int(1, 3),
    sizes: fc.array(arb.int(1, 7), { minLength: 1, maxLength: 3 }),
    channels: arb.oneOf(1, 3, 4, 9),
    points: arb.int(0, 20),
    reach: arb.oneOf(1, 1.5, 6),
    edge: arb.oneOf(...EDGES),
    alignCorners: arb.oneOf(false, true),
    seed: arb.seed,
  };
  const agrees = ({ batch, sizes, channels, points, reach, seed, ...options }) => {
    const images = sample([batch, ...sizes, channels], { seed });
    // Sixteenths give positions that float32 holds, many of them between two pixels.
    const coordinates = { seed: seed + 1, kind: 'exact', min: -reach, max: reach };
    const grid = sample([batch, points, sizes.length], coordinates);
    const actual = gridSample(images.tensor(), grid.tensor(), { filter, ...options });
    reference(images, grid, { filter, ...options }).expect(actual, { roundings: 2 * sizes.length });
  };
  const forThreads = { batch: 2, sizes: [9, 11], channels: 5, points: 1500, reach: 1.5, seed: 1 };
  forAll(cases, agrees, { runs: 60, examples: [{ ...forThreads, edge: 'reflection' }] });
});

describe.each(FILTERS)('with the %s filter,', (filter) => {
  const along = (pixels, coordinates, options) =>
    gridSample(
      tf.tensor(pixels, [1, pixels.length, 1]),
      tf.tensor(coordinates, [1, coordinates.length, 1]),
      { filter, ...options },
    );
  const FAR = [-Infinity, -3e38, -1e10, 1e10, 3e38, Infinity];

  test('a point that is far outside is zero, or on the border', () => {
    expectValues(along([2, 3, 4], FAR), [0, 0, 0, 0, 0, 0]);
    expectValues(along([2, 3, 4], FAR, { edge: 'border' }), [2, 2, 2, 4, 4, 4]);
    expectValues(along([5, 5, 5], FAR, { edge: 'reflection' }), [5, 5, 5, 5, 5, 5]);
  });

  test.each(EDGES)('a position that is no number gives NaN, whatever the edge: %s', (edge) => {
    expectValues(along([2, 3, 4], [NaN], { edge }), [NaN]);
    // The corners of one pixel are no distance apart.
    expectValues(along([2], [Infinity, 1e10], { edge, alignCorners: true }), [NaN, 2]);
  });
});

test('images of no pixels, or of four axes, are refused', () => {
  expect(() => gridSample(tf.zeros([1, 0, 2]), tf.zeros([1, 3, 1]))).toThrow('no pixel');
  expect(() => gridSample(tf.zeros([1, 2, 2, 2, 2, 1]), tf.zeros([1, 3, 4]))).toThrow('sizes');
});

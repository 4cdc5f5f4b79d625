// Pseudo-random numbers that follow from a seed, a stream and a draw.
const { randomUniform } = require('../support/entry-points.cjs');
const {
  arb,
  builders: { iota },
  expectValues,
  fc,
  forAll,
} = require('../support/index.cjs');

/** Enough for threads to share. */
const COUNT = 2 ** 17;

/** A statistic of a sound generator lies further from its mean once in two million times. */
const DEVIATIONS = 5;

/** The number at `index` of SplitMix64's series. */
function splitMix(state, index) {
  const mix = (bits, shift, factor) => BigInt.asUintN(64, (bits ^ (bits >> shift)) * factor);
  const counter = BigInt.asUintN(64, state + BigInt(index + 1) * 0x9e3779b97f4a7c15n);
  return mix(mix(mix(counter, 30n, 0xbf58476d1ce4e5b9n), 27n, 0x94d049bb133111ebn), 31n, 1n);
}

function reference({ seed, stream, draw }, indices) {
  const key = (BigInt(seed >>> 0) << 32n) | BigInt(stream >>> 0);
  const state = splitMix(splitMix(key, 0), draw >>> 0);
  return indices.map((i) => Number(splitMix(state, i) >> 40n) / 2 ** 24);
}

/** How many deviations the counts of equally likely cells are from even, by Pearson's test. */
function unevenness(cells, cellCount) {
  const counts = new Float64Array(cellCount);
  for (const cell of cells) counts[cell]++;
  const mean = cells.length / cellCount;
  const statistic = counts.reduce((sum, count) => sum + (count - mean) ** 2 / mean, 0);
  return Math.abs(statistic - (cellCount - 1)) / Math.sqrt(2 * (cellCount - 1));
}

function expectIndependent(first, second) {
  const cells = first.map((value, i) => 16 * Math.floor(16 * value) + Math.floor(16 * second[i]));
  expect(unevenness(cells, 256)).toBeLessThan(DEVIATIONS);
}

const numbers = (series, count = COUNT) => randomUniform(count, series).dataSync();

test("the numbers are SplitMix64's, for any integers", () => {
  const series = { seed: fc.integer(), stream: fc.integer(), draw: fc.integer() };
  forAll({ ...series, count: arb.int(0, 40) }, ({ count, ...each }) =>
    expectValues(randomUniform(count, each), reference(each, iota(count))),
  );
});

test('they are so wherever threads cut the work', () => {
  const series = { seed: 1, stream: 2, draw: 3 };
  const indices = iota(1000).map((i) => COUNT - 1 - 131 * i);
  const all = numbers(series);
  expect(indices.map((i) => all[i])).toEqual(reference(series, indices));
});

test('they are even over [0, 1), in their first bits and in their last', () => {
  const values = numbers();
  expect(values.every((value) => value >= 0 && value < 1)).toBe(true);
  for (const scale of [2 ** 8, 2 ** 24]) {
    const cells = values.map((value) => Math.floor(value * scale) % 256);
    expect(unevenness(cells, 256)).toBeLessThan(DEVIATIONS);
  }
});

test('each is independent of the one before it', () => {
  const values = numbers();
  expectIndependent(...[0, 1].map((parity) => values.filter((_, i) => i % 2 === parity)));
});

test.each([
  [{}, { seed: 1 }],
  [{}, { stream: 1 }],
  [{}, { draw: 1 }],
  [{ seed: 1 }, { stream: 1 }],
  [{ stream: 1 }, { draw: 1 }],
  [{ stream: -1 }, { seed: -1, stream: -1 }],
])('the series of %j and %j are independent, and neither is the other moved on', (...pair) => {
  const [first, second] = pair.map((series) => numbers(series, 2 ** 14));
  expectIndependent(first, second);
  expectIndependent(first.subarray(1), second);
  expectIndependent(second.subarray(1), first);
});

// Resampling along one axis.
const { cubic } = require('../support/cubic.cjs');
const { resampleAxis } = require('../support/entry-points.cjs');
const {
  arb,
  builders: { iota },
  expectValues,
  forAll,
  sample,
  tf,
} = require('../support/index.cjs');
const { Sums } = require('../support/sums.cjs');

/** Each places `to` outputs on `from` inputs. The last reaches well beyond both ends. */
const PLACES = {
  centres: (from, to) => ({ shift: 0.5, numerator: from, denominator: to, offset: -0.5 }),
  starts: (from, to) => ({ shift: 0, numerator: from, denominator: to, offset: 0 }),
  corners: (from, to) => ({ shift: 0, numerator: from - 1, denominator: to - 1 || 1, offset: 0 }),
  backwards: (from, to) => ({ shift: 0, numerator: -from - 9, denominator: to, offset: from + 4 }),
};

const ROUNDINGS = {
  halfdown: (at) => -Math.round(-at),
  halfup: Math.round,
  floor: Math.floor,
  ceil: Math.ceil,
};

const clamp = (index, length) => Math.min(Math.max(index, 0), length - 1);

/** Calls `visit(output, position, inputAt)` for each element of the output. */
function forEachOutput({ shape, values }, outLength, place, visit) {
  const [outer, length, inner] = shape;
  for (let i = 0; i < outer * outLength * inner; i++) {
    const row = Math.floor(i / inner);
    const position = (((row % outLength) + place.shift) * place.numerator) / place.denominator;
    const first = Math.floor(row / outLength) * length * inner + (i % inner);
    visit(i, position + place.offset, (index) => values[first + clamp(index, length) * inner]);
  }
}

/** The inputs that have a weight, as `[index, weight]`. */
function tapsAt(position, length, { filter, stretch, cubicA, excludesOutside }) {
  const weigh = filter === 'cubic' ? cubic : (distance) => Math.max(1 - Math.abs(distance), 0);
  const reach = Math.ceil(2 * stretch) + 1;
  const taps = iota(2 * reach + 1)
    .map((i) => Math.round(position) - reach + i)
    .filter((index) => !excludesOutside || index === clamp(index, length))
    .map((index) => [index, weigh((index - position) / stretch, cubicA)])
    .filter(([, weight]) => weight !== 0);
  const total = taps.reduce((sum, [, weight]) => sum + weight, 0);
  return taps.map(([index, weight]) => [index, weight / total]);
}

const geometry = {
  outer: arb.int(1, 3),
  length: arb.int(1, 20),
  inner: arb.oneOf(1, 3, 4, 9),
  outLength: arb.int(1, 30),
  placing: arb.oneOf(...Object.keys(PLACES)),
  extrapolates: arb.oneOf(false, true),
  seed: arb.seed,
};

test('the nearest filters copy the input that their rounding names', () => {
  const copies = ({ outer, length, inner, outLength, placing, seed, ...options }) => {
    const x = sample([outer, length, inner], { seed, kind: 'special' });
    const place = PLACES[placing](length, outLength);
    const expected = [];
    forEachOutput(x, outLength, place, (_, at, inputAt) => {
      const isBeyond = options.extrapolates && at !== clamp(at, length);
      expected.push(isBeyond ? -7 : inputAt(ROUNDINGS[options.filter](at)));
    });
    const settings = { ...place, ...options, extrapolationValue: -7 };
    expectValues(resampleAxis(x.tensor(), outLength, settings), expected);
  };
  forAll({ ...geometry, filter: arb.oneOf(...Object.keys(ROUNDINGS)) }, copies, { runs: 100 });
});

test('the linear and cubic filters follow their definitions', () => {
  const cases = {
    ...geometry,
    filter: arb.oneOf('linear', 'cubic'),
    cubicA: arb.oneOf(-0.75, -0.5),
    antialias: arb.oneOf(false, true),
    excludes: arb.oneOf(false, true),
  };
  const blends = ({ outer, length, inner, outLength, placing, seed, ...others }) => {
    const { antialias, excludes, ...options } = others;
    const x = sample([outer, length, inner], { seed });
    const settings = {
      ...PLACES[placing](length, outLength),
      ...options,
      stretch: antialias ? Math.max(length / outLength, 1) : 1,
      excludesOutside: excludes && (options.extrapolates || placing !== 'backwards'),
      extrapolationValue: -7,
    };
    const sums = new Sums(outer * outLength * inner);
    forEachOutput(x, outLength, settings, (i, at, inputAt) => {
      if (options.extrapolates && at !== clamp(at, length)) return sums.add(i, -7);
      for (const [index, weight] of tapsAt(at, length, settings)) {
        sums.add(i, weight * inputAt(index));
      }
    });
    // A weight is rounded, as is the total that divides it, the quotient and the product.
    sums.expect(resampleAxis(x.tensor(), outLength, settings), { roundings: 4 });
  };
  const forThreads = { outer: 9, length: 50, inner: 67, outLength: 41, placing: 'centres' };
  const examples = [{ ...forThreads, seed: 1, filter: 'cubic', cubicA: -0.5, antialias: true }];
  forAll(cases, blends, { runs: 100, examples });
});

const line = (values) => tf.tensor(values, [1, values.length, 1]);

test('a linear output that lies on an input is that input, whatever is beside it', () => {
  const values = [NaN, -0, Infinity, 1, -Infinity];
  expectValues(resampleAxis(line(values), 5), values);
});

test('an output that is left with no tap is NaN', () => {
  const beyond = { shift: 0, numerator: 1, denominator: 1, offset: 1, excludesOutside: true };
  expectValues(resampleAxis(line([3, 4]), 3, beyond), [4, NaN, NaN]);
});

test('a scale in float32 picks the input that it was meant to', () => {
  const place = { shift: 0, numerator: 10, denominator: 10 * Math.fround(0.6), offset: 0 };
  const picked = resampleAxis(line(iota(10)), 6, { ...place, filter: 'floor' });
  expectValues(picked, [0, 1, 3, 5, 6, 8]);
});

test('a ratio of whole numbers picks exactly, however long the axis', () => {
  const [length, repeats] = [70_000, 1000];
  const lastRepeat = { shift: (length - 1) * repeats - 1, numerator: 1, denominator: repeats };
  const picked = resampleAxis(line(iota(length)), 2, { ...lastRepeat, offset: 0, filter: 'floor' });
  expectValues(picked, [length - 2, length - 1]);
});

test.each([
  [{ denominator: 0 }, 'finite positions'],
  [{ offset: NaN }, 'finite positions'],
  [{ shift: 1e300, numerator: 1e300 }, 'finite positions'],
  [{ stretch: 0.5 }, 'stretch'],
  [{ stretch: 7 }, 'stretch'],
  [{ stretch: NaN }, 'stretch'],
])('%p is refused', (options, message) => {
  expect(() => resampleAxis(line([1, 2, 3]), 4, options)).toThrow(message);
});

test('an empty axis gives only an empty one', () => {
  expect(resampleAxis(line([]), 0).shape).toEqual([1, 0, 1]);
  expect(() => resampleAxis(line([]), 2)).toThrow('length is 0');
});

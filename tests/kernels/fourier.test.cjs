// Fourier transforms.
const {
  arb,
  builders: { iota },
  expectSameAsCpu,
  expectValues,
  forAll,
  pathsTaken,
  sample,
  tf,
} = require('../support/index.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');

const signal = (shape) => sample(shape, { dtype: 'complex64' });

/** One frequency of one row, from the definition. */
function coefficient(row, k, sign) {
  const length = row.length / 2;
  let [real, imag] = [0, 0];
  for (let j = 0; j < length; j++) {
    const angle = (sign * 2 * Math.PI * ((j * k) % length)) / length;
    real += row[2 * j] * Math.cos(angle) - row[2 * j + 1] * Math.sin(angle);
    imag += row[2 * j] * Math.sin(angle) + row[2 * j + 1] * Math.cos(angle);
  }
  return [real, imag];
}

/** The typical size of a coefficient of `row` is its Euclidean norm. */
const normOf = (row) => Math.sqrt(row.reduce((sum, part) => sum + part * part, 0));

/** Each level of butterflies rounds once more, and a chirp transform is three transforms. */
const roundingsAt = (length) => 3 * Math.log2(2 * length);
const errorOf = (row) => roundingsAt(row.length / 2) * ROUNDOFF * normOf(row);

test.each([
  ['fft', -1, () => 1],
  ['ifft', 1, (length) => length],
])('%s follows its definition at every short length', (op, sign, divisor) => {
  for (const length of [...iota(70).slice(1), 127, 128, 129, 256]) {
    const x = signal([2, length]);
    const values = [0, 1].flatMap((row) => {
      const parts = x.values.subarray(2 * length * row, 2 * length * (row + 1));
      return iota(length).flatMap((k) => coefficient(parts, k, sign));
    });
    const tolerance = { absolute: errorOf(x.values.subarray(0, 2 * length)) / divisor(length) };
    const expected = { shape: x.shape, values: values.map((value) => value / divisor(length)) };
    expectValues(tf[op](x.tensor()), expected, { tolerance, label: `length ${length}` });
  }
});

test.each([3, 5, 6, 7, 9, 10, 11, 12])(
  'a transform of length %i is rounded only once',
  (length) => {
    // Enough rows for threads, which may cut one in two.
    const x = signal([1001, length]);
    for (const [op, sign, divisor] of [
      ['fft', -1, 1],
      ['ifft', 1, length],
    ]) {
      const expected = iota(1001 * length).flatMap((i) => {
        const first = 2 * (i - (i % length));
        const row = x.values.subarray(first, first + 2 * length);
        return coefficient(row, i % length, sign).map((part) => part / divisor);
      });
      // Two sums in float64 may lie on either side of a tie.
      const tolerance = { relative: 2 * ROUNDOFF, absolute: 2 ** -44 };
      const check = () => expectValues(tf[op](x.tensor()), expected, { tolerance });
      expect(pathsTaken(check)).toContain('fourier/short');
    }
  },
);

test('the chirp transform takes over from length 13', () => {
  expect(pathsTaken(() => tf.fft(signal([1, 13]).tensor()))).toContain('fourier/chirp');
});

test.each([
  ['fourier/power-of-two', 1, 2 ** 15],
  ['fourier/power-of-two', 1, 2 ** 16],
  ['fourier/chirp', 1, 10_007],
  ['fourier/rows', 1, 2 ** 15 - 1],
  ['fourier/rows', 3, 2 ** 14 + 1],
  ['fourier/rows', 1, 100_003],
])('%s stays accurate on %i of length %i', (path, rows, length) => {
  const x = signal([rows, length]);
  let spectrum;
  expect(pathsTaken(() => (spectrum = tf.fft(x.tensor())))).toContain(path);
  const [row, values] = [x.values, spectrum.dataSync()].map((all) => all.slice(-2 * length));
  const absolute = errorOf(row);
  for (const k of [0, 1, 9876, length - 1]) {
    expectValues(values.slice(2 * k, 2 * k + 2), coefficient(row, k, -1), {
      tolerance: { absolute },
    });
  }
  expectValues(tf.ifft(spectrum), x, {
    tolerance: { absolute: (2 * absolute) / Math.sqrt(length) },
  });
});

test('batches agree with the cpu backend', () => {
  const shapes = arb.shape({ minRank: 1, maxRank: 3, maxDim: 4, empty: false, large: false });
  // The cpu backend's own sums err as much. No part of a sample is above 2.
  const toleranceFor = (shape) => ({ absolute: 2 * errorOf(Array(2 * shape.at(-1)).fill(2)) });
  const both = (x) => [tf.fft(x), tf.ifft(x)];
  forAll(
    shapes,
    (shape) => expectSameAsCpu(both, [signal(shape)], { tolerance: toleranceFor(shape) }),
    {
      runs: 10,
      examples: [[200, 12]],
    },
  );
});

test('a batch of no rows gives none', () => {
  expect(tf.fft(signal([0, 4]).tensor()).shape).toEqual([0, 4]);
});

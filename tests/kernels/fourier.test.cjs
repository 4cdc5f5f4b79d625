// Fourier transforms.
const {
  arb,
  builders: { iota },
  expectSameAsCpu,
  expectValues,
  forAll,
  sample,
  tf,
} = require('../support/index.cjs');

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

/** A few roundings of a coefficient's typical size, which is about 2√length for these samples. */
const errorAt = (length) => 2 ** -19 * 2 * Math.sqrt(length);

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
    const tolerance = { absolute: errorAt(length) / divisor(length) };
    const expected = { shape: x.shape, values: values.map((value) => value / divisor(length)) };
    expectValues(tf[op](x.tensor()), expected, { tolerance, label: `length ${length}` });
  }
});

test.each([2 ** 15, 2 ** 16, 48_000, 100_003])('a length of %i stays accurate', (length) => {
  const x = signal([length]);
  const spectrum = tf.fft(x.tensor());
  const values = spectrum.dataSync();
  for (const k of [0, 1, 12_345, length - 1]) {
    const tolerance = { absolute: errorAt(length) };
    expectValues(values.slice(2 * k, 2 * k + 2), coefficient(x.values, k, -1), { tolerance });
  }
  expectValues(tf.ifft(spectrum), x, { tolerance: 1e-5 });
});

test('batches agree with the cpu backend', () => {
  const shapes = arb.shape({ minRank: 1, maxRank: 3, maxDim: 4, empty: false, large: false });
  const both = (x) => [tf.fft(x), tf.ifft(x)];
  forAll(shapes, (shape) => expectSameAsCpu(both, [signal(shape)], { tolerance: 1e-4 }), {
    runs: 10,
    examples: [[200, 12]],
  });
});

test('a batch of no rows gives none', () => {
  expect(tf.fft(signal([0, 4]).tensor()).shape).toEqual([0, 4]);
});

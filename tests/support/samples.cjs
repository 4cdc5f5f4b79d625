// Tensor data made from a seed, held outside any backend.
const tf = require('@tensorflow/tfjs-core');

const FLOAT32_MAX = 3.4028234663852886e38;
const FLOAT32_MIN_NORMAL = 2 ** -126;
const withNegatives = (values) => values.flatMap((value) => [value, -value]);
const SPECIAL_FLOATS = [
  NaN,
  ...withNegatives([0, 0.5, 1, Infinity, FLOAT32_MAX, FLOAT32_MIN_NORMAL, 2 ** -149, 2 ** 31]),
];
// 2^24 + 1 is the first integer that float32 cannot hold.
const SPECIAL_INTS = [0, -(2 ** 31), ...withNegatives([1, 2 ** 24 + 1, 2 ** 31 - 1])];
const STRINGS = ['', 'a', 'bee', 'two words', 'naïve', '日本語'];

/** Returns a function that gives numbers in [0, 1), the same ones for the same seed. */
function randomNumbers(seed) {
  let counter = Math.imul(seed, 0x2c1b3c6d);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x7feb352d);
    bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

function generate({ size, dtype, options }) {
  const integer = dtype === 'int32';
  const { seed = 1, kind = 'real', min = integer ? -50 : -2, max = integer ? 50 : 2 } = options;
  const random = randomNumbers(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  if (dtype === 'string') return Array.from({ length: size }, () => pick(STRINGS));
  if (dtype === 'bool') return new Uint8Array(size).map(() => random() < 0.5);

  const real = () => min + random() * (max - min);
  const ordinary = integer ? () => min + Math.floor(random() * (max - min + 1)) : real;
  const next = {
    real: ordinary,
    exact: integer ? ordinary : () => Math.floor(real() * 16) / 16,
    special: () => (random() < 0.25 ? pick(integer ? SPECIAL_INTS : SPECIAL_FLOATS) : ordinary()),
  }[kind];
  const length = dtype === 'complex64' ? 2 * size : size;
  const values = integer ? new Int32Array(length) : new Float32Array(length);
  for (let i = 0; i < length; i++) values[i] = next();
  return values;
}

class Sample {
  #values;

  constructor(shape, options) {
    this.shape = [...shape];
    this.size = tf.util.sizeFromShape(shape);
    this.dtype = options.dtype ?? 'float32';
    this.options = options;
  }

  /** Row-major; a complex number is a real part and then an imaginary one. */
  get values() {
    return (this.#values ??= generate(this));
  }

  /** A new tensor on the active backend. */
  tensor() {
    if (this.dtype !== 'complex64') return tf.tensor(this.values.slice(), this.shape, this.dtype);
    const part = (first) => this.values.filter((_, i) => i % 2 === first);
    return tf.tidy(() =>
      tf.complex(tf.tensor(part(0), this.shape), tf.tensor(part(1), this.shape)),
    );
  }

  /** What fast-check prints: code to paste into a test. */
  toString() {
    return `sample(${JSON.stringify(this.shape)}, ${JSON.stringify(this.options)})`;
  }
}

/**
 * Options: `dtype`, `seed`, `min`, `max` (inclusive for int32), and `kind`:
 * - 'real': evenly spread;
 * - 'exact': multiples of 1/16, so that ties are common and short sums of products do not round;
 * - 'special': a quarter are NaN, infinities, zeros of either sign and the type's extremes.
 */
const sample = (shape, options = {}) => new Sample(shape, options);

module.exports = { Sample, randomNumbers, sample };

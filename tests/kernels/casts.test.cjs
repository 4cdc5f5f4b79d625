// Cast, Fill and a pad's constant in every dtype, among them those that TensorFlow.js lacks.
const { load } = require('tfjs-wasm-kernels/module');
const { fromHalf, toHalf } = require('../support/float16.cjs');
const { build, expectValues } = require('../support/index.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: build.endsWith('threads') ? 2 : 1 })));
afterAll(() => bare.dispose());

/** By way of a double it would be rounded twice, so the bits that this drops leave a trace. */
function bigintToFloat(value) {
  const isLarge = value > 2n ** 40n || value < -(2n ** 40n);
  const trace = isLarge && (value & 0xfffn) !== 0n ? 0x800n : 0n;
  return Math.fround(Number(isLarge ? (value & ~0xfffn) | trace : value));
}

const toFloat = (value) => (typeof value === 'bigint' ? bigintToFloat(value) : Math.fround(value));
const toWhole = (value) =>
  typeof value === 'bigint' ? value : BigInt(Number.isFinite(value) ? Math.trunc(value) : 0);
const wrapped = (bits) => (value) => Number(BigInt.asIntN(bits, toWhole(value)));

/** What each dtype makes of a number or a bigint. */
const CONVERT = {
  float32: toFloat,
  int32: wrapped(32),
  bool: (value) => (Number(value) === 0 ? 0 : 1),
  complex64: toFloat,
  int8: wrapped(8),
  uint8: (value) => wrapped(8)(value) & 255,
  float16: (value) => fromHalf(toHalf(Number(value))),
  int64: (value) => BigInt.asIntN(64, toWhole(value)),
};
const DTYPES = Object.keys(CONVERT);

function tensorOf(dtype, values) {
  if (dtype === 'float16') return bare.createTensor(dtype, Uint16Array.from(values, toHalf));
  return bare.createTensor(dtype, dtype === 'complex64' ? values.flatMap((x) => [x, 0]) : values);
}

function valuesOf(dtype, id) {
  const values = Array.from(bare.readTensor(id));
  if (dtype === 'complex64') return values.filter((_, i) => i % 2 === 0);
  return dtype === 'float16' ? values.map(fromHalf) : values;
}

function cast(x, count, dtype) {
  const out = bare.createTensor(dtype, count);
  bare.kernels.Cast(x, out);
  return out;
}

const AROUND_POWERS = [7n, 8n, 11n, 16n, 24n, 31n, 32n, 53n, 63n].flatMap((power) =>
  [-1n, 0n, 1n, 3n].map((offset) => 2n ** power + offset),
);
const SAMPLES = [
  ...[0, 1, 0.5, 1.5, 2.75, 1e-7, 1e-40, 65504, 65519, 65520, 1.5 * 2 ** 63, 2 ** 64, 1e30],
  ...[Infinity, NaN, 2n ** 60n + 2n ** 36n + 1n, ...AROUND_POWERS],
].flatMap((value) => [value, -value]);

describe.each(DTYPES)('from %s', (from) => {
  test.each(DTYPES)('to %s', (to) => {
    for (const count of [0, 1, 5, SAMPLES.length]) {
      const values = SAMPLES.slice(SAMPLES.length - count).map(CONVERT[from]);
      const out = cast(tensorOf(from, values), count, to);
      expect(valuesOf(to, out)).toEqual(values.map(CONVERT[to]));
    }
  });
});

test('every float16 widens exactly', () => {
  const all = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);
  const out = cast(bare.createTensor('float16', all), all.length, 'float32');
  expectValues(bare.readTensor(out), Array.from(all, fromHalf));
});

test('float32 narrows rightly at each float16, and on both sides of each tie', () => {
  const values = Float32Array.from({ length: 4 * 0x7c00 }, (_, i) => {
    const [low, high] = [fromHalf(i >> 2), Math.min(fromHalf((i >> 2) + 1), 2 ** 16)];
    const size = i % 4 === 3 ? low : ((low + high) / 2) * (1 + ((i % 4) - 1) * 2 ** -23);
    return i % 3 === 0 ? -size : size;
  });
  const out = cast(bare.createTensor('float32', values), values.length, 'float16');
  expectValues(bare.readTensor(out), Array.from(values, toHalf));
});

test.each(['int8', 'uint8', 'float16', 'int64'])('%s goes through a plan', (dtype) => {
  const { Cast, Neg, Transpose } = bare.kernels;
  const [rows, columns] = [37, 61];
  const values = Array.from({ length: rows * columns }, (_, i) => CONVERT[dtype](i % 101));
  const [x, turned, out] = [0, 1, 2].map(() => bare.createPlaceholder(dtype, values.length));
  const [wide, negated] = [0, 1].map(() => bare.createPlaceholder('float32', values.length));
  const plan = bare.buildPlan({ inputs: [x], outputs: [out] }, () => {
    Transpose(x, turned, [rows, columns], [1, 0]);
    Cast(turned, wide);
    Neg(wide, negated);
    Cast(negated, out);
  });
  const result = bare.createTensor(dtype, values.length);
  bare.runPlan(plan, { inputs: [tensorOf(dtype, values)], outputs: [result] });
  const expected = values.map((_, i) => -values[(i % rows) * columns + Math.floor(i / rows)]);
  expect(valuesOf(dtype, result)).toEqual(expected.map(CONVERT[dtype]));
  // The casts and the negation are one step.
  expect(bare.wasm._plan_steps(plan)).toBe(2);
});

describe.each([
  ['Fill', (out, dtype, value) => bare.kernels.Fill(out, value)],
  [
    'PadV2',
    (out, dtype, value) => bare.kernels.PadV2(tensorOf(dtype, []), out, [0], [30], [7], value),
  ],
])('%s', (_, fill) => {
  test.each([
    ['int8', [-128, 0, 127]],
    ['uint8', [0, 255]],
    ['int64', [-(2 ** 63), -1, 0, 2 ** 53 + 2, 2 ** 63 - 1024]],
    // Rounded to float32 first, the last two would be ties, and go the other way.
    [
      'float16',
      [-0, 0.1, NaN, 1e300, 1e-300, 1 + 2 ** -11 + 2 ** -40, 1 + 3 * 2 ** -11 - 2 ** -40],
    ],
  ])('writes %s', (dtype, values) => {
    for (const value of values) {
      const out = bare.createTensor(dtype, 37);
      fill(out, dtype, value);
      expect(valuesOf(dtype, out)).toEqual(Array(37).fill(CONVERT[dtype](value)));
    }
  });

  test.each([
    ['int8', [-129, 128]],
    ['uint8', [-1, 256]],
    ['int64', [-(2 ** 63) - 2048, 2 ** 63]],
  ])('refuses what %s cannot hold', (dtype, values) => {
    for (const value of [...values, 0.5, NaN, -Infinity]) {
      expect(() => fill(bare.createTensor(dtype, 37), dtype, value)).toThrow(
        `value is no whole number in the range of ${dtype}`,
      );
    }
  });
});

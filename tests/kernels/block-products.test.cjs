// Floats times weights of four and eight bits, against plain sums.
const { load } = require('tfjs-wasm-kernels/module');
const { arb, build, expectValues, fc, forAll, sample } = require('../support/index.cjs');
const { pathsTaken, withoutPaths } = require('../support/paths.cjs');
const { ROUNDOFF } = require('../support/sums.cjs');
const { bytes, withTensors } = require('./integer-reference.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: build.endsWith('threads') ? 2 : 1 })));
afterAll(() => bare.dispose());

function check({ dtype, hasZeroPoints, seed, spread = (x) => x, ...geometry }) {
  const { rows, depth, columns, blockSize, bits } = geometry;
  const blocks = Math.ceil(depth / blockSize);
  const x = Float32Array.from(sample([rows * depth], { seed }).values, spread);
  const scales = sample([columns * blocks], { seed: seed + 1 }).values;
  const packed = bytes(dtype, (columns * blocks * blockSize * bits) / 8, seed + 2);
  const zeroPoints = bytes(dtype, columns * blocks, seed + 3).map((byte) => byte >> (8 - bits));
  const codeAt = (i) => {
    const top = bits === 8 ? packed[i] << 24 : packed[i >> 1] << (i % 2 ? 24 : 28);
    return dtype === 'int8' ? top >> (32 - bits) : top >>> (32 - bits);
  };
  const [expected, absolute] = [0, 1].map(() => new Float64Array(rows * columns));
  for (let i = 0; i < expected.length; i++) {
    for (let k = 0; k < depth; k++) {
      const block = (i % columns) * blocks + Math.floor(k / blockSize);
      const zero = hasZeroPoints ? zeroPoints[block] : dtype === 'int8' ? 0 : 2 ** (bits - 1);
      const term = x[Math.floor(i / columns) * depth + k] * scales[block];
      expected[i] += term * (codeAt(block * blockSize + (k % blockSize)) - zero);
      // A code and its zero point may be multiplied apart, so each counts in full.
      absolute[i] += Math.abs(term) * 2 ** bits * (depth + 4) * ROUNDOFF;
    }
  }
  withTensors(bare, (make) => {
    const out = make(
      'float32',
      expected.map(() => 12345),
    );
    const given = hasZeroPoints ? make(dtype, zeroPoints) : undefined;
    bare.kernels.BlockMatMul(
      make('float32', x),
      make(dtype, packed),
      make('float32', scales),
      given,
      out,
      geometry,
    );
    expectValues(bare.readTensor(out), expected, { tolerance: { absolute } });
  });
}

const weights = {
  dtype: arb.oneOf('uint8', 'int8'),
  hasZeroPoints: fc.boolean(),
  bits: arb.oneOf(4, 8),
  depth: arb.oneOf(1, 31, 32, 96, 203),
  columns: arb.oneOf(1, 2, 7, 8, 13, 67),
  seed: arb.seed,
};

test.each([
  ['blocks/by rows', { rows: arb.oneOf(1, 2, 6), blockSize: arb.oneOf(32, 64, 128) }],
  ['blocks/by tiles', { rows: arb.oneOf(7, 12, 20), blockSize: arb.oneOf(8, 16, 24, 32, 128) }],
  ['blocks/by tiles', { rows: arb.oneOf(1, 3), blockSize: arb.oneOf(8, 24) }],
])('%s is within the rounding of its sums', (path, sizes) => {
  const taken = pathsTaken(() => forAll({ ...weights, ...sizes }, check, { runs: 25 }), bare.wasm);
  expect(taken.filter((name) => name.startsWith('blocks/'))).toEqual([path]);
});

test.each([
  ['a depth that is cut within a word', { rows: 7, depth: 1301, columns: 12 }],
  ['several blocks of columns', { rows: 7, depth: 96, columns: 803 }],
  ['no depth', { rows: 2, depth: 0, columns: 3 }],
  ['no rows', { rows: 0, depth: 32, columns: 3 }],
])('%s', (_, sizes) => {
  check({ dtype: 'uint8', hasZeroPoints: true, bits: 4, blockSize: 32, seed: 1, ...sizes });
});

describe.each([[[]], [['integer/byte dots']]])('a few rows, without the paths %j', (paths) => {
  const without = (run) => withoutPaths(paths, run, bare.wasm);
  const geometry = { rows: 2, depth: 64, columns: 7, blockSize: 32, bits: 4 };

  test('take byte dots for four bits wherever a product of bytes does', () => {
    const takesDots = (run) =>
      without(() => pathsTaken(run, bare.wasm)).includes('integer/byte dots');
    const multiplyBytes = () =>
      withTensors(bare, (make) => {
        const [x, out] = [make('uint8', [1]), make('int32', [0])];
        const multiply = bare.cwrap('IntegerMatMul', 'number', Array(14).fill('number'));
        expect(multiply(x, x, 0, 0, 0, 0, out, 1, 1, 1, 1, 0, -Infinity, Infinity)).toBe(0);
      });
    expect(takesDots(() => check({ ...geometry, dtype: 'uint8', seed: 1 }))).toBe(
      takesDots(multiplyBytes),
    );
  });

  test.each([
    ['tiny', (x) => x * 1e-25],
    ['huge', (x) => x * 1e30],
    ['of all sizes', (x, i) => x * 10 ** (((i * 7) % 13) - 6)],
    ['just under a power of two', (x) => Math.sign(x) * (2 - 2 ** -23)],
    ['mostly zero', (x, i) => (i % 20 === 0 ? x : 0)],
  ])('keep the precision of values that are %s', (_, spread) => {
    const sizes = { rows: arb.oneOf(1, 3), blockSize: arb.oneOf(32, 64) };
    without(() => forAll({ ...weights, ...sizes }, (given) => check({ ...given, spread })));
  });

  test.each([NaN, Infinity, -Infinity])('lose no %d, and keep it to its row', (value) => {
    withTensors(bare, (make) => {
      const { rows, depth, columns, blockSize } = geometry;
      const x = new Float32Array(rows * depth).fill(1).fill(value, 40, 41);
      const codes = make('uint8', new Uint8Array((columns * depth) / 2).fill(0x99));
      const scales = make('float32', new Float32Array((columns * depth) / blockSize).fill(1));
      const out = make('float32', new Float32Array(rows * columns));
      without(() =>
        bare.kernels.BlockMatMul(make('float32', x), codes, scales, null, out, geometry),
      );
      expect([...bare.readTensor(out)]).toEqual([
        ...Array(columns).fill(NaN),
        ...Array(columns).fill(depth),
      ]);
    });
  });
});

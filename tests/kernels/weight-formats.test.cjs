// Products of float16 weights, and the packed forms that replace weights which are handed over.
const { load, slidingWindow } = require('tfjs-wasm-kernels/module');
const { fromHalf, toHalf } = require('../support/float16.cjs');
const { arb, build, expectValues, forAll, sample } = require('../support/index.cjs');
const { pathsTaken } = require('../support/paths.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: build.endsWith('threads') ? 2 : 1 })));
afterAll(() => bare.dispose());

const reals = (count, seed) => sample([count], { seed, min: -1, max: 1 }).values;
/** Their sums of products are exact, in any order. */
const quarters = (count, seed) => reals(count, seed).map((x) => Math.round(8 * x) / 4);
const floats = (values) => bare.createTensor('float32', values);
const halves = (values) => bare.createTensor('float16', Uint16Array.from(values, toHalf));
const inUse = () => bare.wasm._memory_in_use();

function handedOver(id) {
  bare.handOver(id);
  return id;
}

const geometryOf = (sizes) => ({ aBatch: [], bBatch: [], outBatch: [], ...sizes });

function multiply(a, b, sizes) {
  const out = floats((sizes.outBatch?.[0] ?? 1) * sizes.rows * sizes.columns);
  bare.kernels.BatchMatMul(a, b, out, geometryOf(sizes));
  const values = bare.readTensor(out);
  bare.disposeTensor(out);
  return values;
}

function plainProduct(a, b, { rows, depth, columns, transposeB }) {
  return Array.from({ length: rows * columns }, (_, i) => {
    const [row, column] = [Math.floor(i / columns), i % columns];
    let sum = 0;
    for (let k = 0; k < depth; k++) {
      sum += a[row * depth + k] * b[transposeB ? column * depth + k : k * columns + column];
    }
    return sum;
  });
}

/** The sign of a sum of zeros is free. */
const expectSums = (actual, expected) =>
  expectValues(...[actual, expected].map((sums) => Array.from(sums, (sum) => sum + 0)));

describe('float16 weights', () => {
  const matrices = {
    rows: arb.oneOf(1, 2, 5, 13, 50),
    depth: arb.oneOf(1, 3, 16, 45, 700),
    columns: arb.oneOf(1, 3, 8, 13, 42, 135),
    transposeA: arb.oneOf(false, true),
    transposeB: arb.oneOf(false, true),
  };

  test('give the bits of the widened ones: packed, handed over, or packed at each call', () => {
    forAll({ ...matrices, seed: arb.seed }, ({ seed, ...sizes }) => {
      const bits = Uint16Array.from(reals(sizes.depth * sizes.columns, seed), toHalf);
      const a = floats(reals(sizes.rows * sizes.depth, seed + 1));
      // Handed over, float32 takes the GEMM at any size, as float16 always does.
      const expected = multiply(a, handedOver(floats(Array.from(bits, fromHalf))), sizes);
      const [packed, given, exposed] = [0, 1, 2].map(() => bare.createTensor('float16', bits));
      bare.handOver(given);
      bare.wasm._tensor_exposed(exposed);
      for (const b of [packed, given, exposed]) expectSums(multiply(a, b, sizes), expected);
      expectValues(bare.readTensor(given), Array.from(bits));
    });
  });

  test('meet a single row as they lie', () => {
    const sizes = { rows: 1, depth: 9, columns: 75 };
    const [a, b] = [quarters(9, 1), quarters(9 * 75, 2)];
    const check = () =>
      expectSums(multiply(floats(a), halves(b), sizes), plainProduct(a, b, sizes));
    expect(pathsTaken(check, bare.wasm)).toContain('gemm/single row');
  });

  test('may be a batch of matrices', () => {
    const sizes = { rows: 3, depth: 9, columns: 11 };
    const [a, b] = [quarters(27, 1), quarters(2 * 99, 2)];
    const batched = () =>
      expectSums(
        multiply(floats(a), halves(b), { ...sizes, bBatch: [2], outBatch: [2] }),
        [b.slice(0, 99), b.slice(99)].flatMap((matrix) => plainProduct(a, matrix, sizes)),
      );
    expect(pathsTaken(batched, bare.wasm)).toContain('gemm/packed by blocks');
  });

  test.each([0.5, Infinity, NaN])('meet zeros rightly where one is %d', (weight) => {
    const sizes = { rows: 12, depth: 64, columns: 64 };
    const a = quarters(12 * 64, 1).map((x, i) => (i % 4 === 0 ? x : 0));
    const b = quarters(64 * 64, 2).with(64 + 5, weight);
    const check = () =>
      expectSums(multiply(floats(a), halves(b), sizes), plainProduct(a, b, sizes));
    const skips = pathsTaken(check, bare.wasm).includes('gemm/skipped zeros');
    if (build !== 'scalar') expect(skips).toBe(Number.isFinite(weight));
  });

  test('take two bytes each when packed, and no more in all when handed over', () => {
    const [depth, columns] = [256, 512];
    const a = floats(reals(30 * depth, 1));
    const copiesHeld = (prepare) => {
      const before = inUse();
      const b = prepare(halves(quarters(depth * columns, 2)));
      multiply(a, b, { rows: 30, depth, columns });
      return (inUse() - before) / (2 * depth * columns);
    };
    expect(copiesHeld((b) => b)).toBeCloseTo(2, 1);
    expect(copiesHeld(handedOver)).toBeCloseTo(1, 1);
  });

  test('convolve as the widened ones do', () => {
    const shapes = {
      size: arb.oneOf(3, 9, 20),
      filter: arb.oneOf(1, 2, 3),
      stride: arb.oneOf(1, 2),
      groups: arb.oneOf(1, 1, 3),
      inputs: arb.oneOf(1, 3, 16),
      outputs: arb.oneOf(1, 5, 16),
      layout: arb.oneOf('nhwc', 'nchw'),
    };
    forAll(shapes, ({ size, filter, stride, groups, inputs, outputs, layout }) => {
      const window = slidingWindow({ height: size, width: size, filter, stride, pad: 'same' });
      const [inChannels, outChannels] = [groups * inputs, groups * outputs];
      const x = floats(quarters(size * size * inChannels, 1));
      const weights = quarters(filter * filter * inputs * outChannels, 2);
      const convolve = (id) => {
        const out = floats(window.outH * window.outW * outChannels);
        bare.kernels.Conv2D(x, id, out, { layout, batch: 1, inChannels, outChannels, window });
        return bare.readTensor(out);
      };
      bare.allowWinograd(false);
      const expected = convolve(floats(weights));
      bare.allowWinograd(true);
      const given = handedOver(halves(weights));
      const check = () => expectSums(convolve(given), expected);
      expect(pathsTaken(check, bare.wasm)).toContain('gemm/packed');
      expectValues(bare.readTensor(given), Array.from(weights, toHalf));
    });
  });

  test.each(['constant', 'weights'])('stay out of a batch norm in a plan, as its %s', (role) => {
    const sizes = { rows: 7, depth: 20, columns: 12 };
    const [x, b] = [floats(reals(7 * 20, 1)), halves(reals(20 * 12, 2))];
    const [bias, mean, offset] = [3, 4, 5].map((seed) => floats(reals(12, seed)));
    const variance = floats(reals(12, 6).map((value) => value + 2));
    const [sums, out, replayed] = [0, 1, 2].map(() => floats(7 * 12));
    const tensors = { inputs: [x], weights: role === 'weights' ? [b] : [], outputs: [out] };
    const plan = bare.recordPlan(tensors, () => {
      const fusion = { biasShape: [12], slopesShape: [], activation: 'linear', leakyreluAlpha: 0 };
      bare.kernels._FusedMatMul(x, b, bias, undefined, sums, geometryOf(sizes), fusion);
      const shapes = [[7, 12], [12], [12], [12], []];
      bare.kernels.FusedBatchNorm(sums, mean, variance, offset, undefined, out, ...shapes, 1e-3);
    });
    const replay = () => bare.runPlan(plan, { ...tensors, outputs: [replayed] });
    replay();
    expectValues(bare.readTensor(replayed), Array.from(bare.readTensor(out)));
    expect(bare.wasm._plan_steps(plan)).toBe(1);
  });
});

// The scalar build has no sparse path.
const withSimd = build === 'scalar' ? () => {} : test;

withSimd('the sparse form replaces pruned weights, and gives back every bit', () => {
  for (const transposeB of [false, true]) {
    const sizes = { rows: 60, depth: 300, columns: 150, transposeB };
    // A mask leaves zeros of both signs.
    const b = quarters(300 * 150, 1).map((weight, i) => weight * (i % 11 === 0 ? 1 : 0));
    const a = quarters(60 * 300, 2).with(7, Infinity);
    const x = floats(a);
    const before = inUse();
    const given = handedOver(floats(b));
    const check = () => expectSums(multiply(x, given, sizes), plainProduct(a, b, sizes));
    expect(pathsTaken(check, bare.wasm)).toContain('gemm/sparse weights');
    expect(inUse() - before).toBeLessThan(b.byteLength / 3);

    const oneRow = { ...sizes, rows: 1 };
    const row = a.slice(-300);
    expectSums(multiply(floats(row), given, oneRow), plainProduct(row, b, oneRow));
    expectValues(bare.readTensor(given), Array.from(b));
  }
});

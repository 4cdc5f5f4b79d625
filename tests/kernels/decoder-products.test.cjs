// The GEMM's paths for decoders: a single row, and weights that are bfloat16 in all but name.
const { load, slidingWindow } = require('tfjs-wasm-kernels/module');
const { arb, build, expectValues, forAll, sample } = require('../support/index.cjs');
const { pathsTaken, withoutPaths } = require('../support/paths.cjs');
const { Sums } = require('../support/sums.cjs');

const SINGLE_ROW = 'gemm/single row';
const BFLOAT = 'gemm/bfloat16 weights';

let bare;
beforeAll(async () => {
  bare = await load({ build, threads: build.endsWith('threads') ? 2 : 1 });
  bare.allowWinograd(false);
});
afterAll(() => bare.dispose());

const bitsOf = (floats) => new Uint32Array(floats.buffer);
const reals = (count, seed) => sample([count], { seed }).values;
const truncated = (floats) => new Float32Array(bitsOf(floats).map((x) => x & 0xffff0000).buffer);
const bfloats = (count, seed) => truncated(reals(count, seed));
const floats = (values) => bare.createTensor('float32', values);
const inUse = () => bare.wasm._memory_in_use();

/** Few enough to leave most columns finite. The first value stays, and with it the format. */
function putSpecials(values) {
  const specials = [NaN, Infinity, -Infinity, -0, 2 ** -130, 2 ** 127];
  specials.forEach((special, i) => (values[1 + ((i * 7919) % values.length)] = special));
}

function handedOver(values) {
  const id = floats(values);
  bare.handOver(id);
  return id;
}

/** An operation has the counts of its tensors, and `call(x, weights, out)`. */
function product({ rows, depth, columns, transposeA = false, transposeB = false }) {
  const batches = { aBatch: [], bBatch: [], outBatch: [] };
  const geometry = { ...batches, rows, depth, columns, transposeA, transposeB };
  return {
    counts: { x: rows * depth, weights: depth * columns, out: rows * columns },
    call: (x, weights, out) => bare.kernels.BatchMatMul(x, weights, out, geometry),
  };
}

function convolution({ size, filter, groups, inputs, outputs, layout }) {
  const window = slidingWindow({ height: size, width: size, filter, pad: 'same' });
  const [inChannels, outChannels] = [groups * inputs, groups * outputs];
  const geometry = { layout, batch: 1, inChannels, outChannels, window };
  return {
    counts: {
      x: size * size * inChannels,
      weights: filter * filter * inputs * outChannels,
      out: size * size * outChannels,
    },
    call: (x, weights, out) => bare.kernels.Conv2D(x, weights, out, geometry),
  };
}

/** Runs an operation with some paths `off`, and checks that the weights then come back whole. */
function run({ counts, call }, x, weights, off = []) {
  const ids = [floats(x), handedOver(weights), floats(counts.out)];
  const calling = () => pathsTaken(() => call(...ids), bare.wasm);
  const paths = withoutPaths(off, calling, bare.wasm);
  const [, returned, values] = ids.map((id) => bare.readTensor(id));
  ids.forEach(bare.disposeTensor);
  expectValues({ values: bitsOf(returned) }, bitsOf(weights));
  return { paths, values };
}

/** Checks that the operation takes `paths`, and that they change no more than the sign of a zero. */
function expectSameWithout(paths, operation, x, weights) {
  const [fast, plain] = [[], [SINGLE_ROW, BFLOAT]].map((off) => run(operation, x, weights, off));
  const taken = (result) => [SINGLE_ROW, BFLOAT].filter((path) => result.paths.includes(path));
  expect([taken(fast), taken(plain)]).toEqual([paths, []]);
  expectValues(fast.values, plain.values, { tolerance: 0 });
  return fast.values;
}

const matrices = {
  // Beyond 640 the sums are made in several passes, and 128 rows are narrowed at a time.
  depth: arb.oneOf(1, 3, 16, 45, 129, 700, 1300),
  // Fewer than a panel may be read where they lie.
  columns: arb.oneOf(8, 9, 31, 32, 33, 37, 63, 64, 100, 135),
  transposeA: arb.oneOf(false, true),
  transposeB: arb.oneOf(false, true),
  // Most inputs are then zeros, which a tile may skip.
  rectified: arb.oneOf(false, true),
  special: arb.oneOf(undefined, undefined, 'x', 'weights'),
  seed: arb.seed,
};

function expectRightProduct(paths, makeWeights, { seed, rectified, special, ...sizes }) {
  const { rows, depth, columns, transposeA, transposeB } = sizes;
  const [x, weights] = [reals(rows * depth, seed), makeWeights(depth * columns, seed + 1)];
  if (rectified) x.forEach((value, i) => (x[i] = Math.max(value - 1, 0)));
  if (special) putSpecials({ x, weights }[special]);
  const actual = expectSameWithout(paths, product(sizes), x, weights);
  if (special) return;
  const sums = new Sums(rows * columns);
  for (let i = 0; i < rows * columns; i++) {
    const [row, column] = [Math.floor(i / columns), i % columns];
    for (let k = 0; k < depth; k++) {
      const weight = weights[transposeB ? column * depth + k : k * columns + column];
      sums.add(i, x[transposeA ? k * rows + row : row * depth + k] * weight);
    }
  }
  sums.expect(actual, { roundings: 1 });
}

const FOR_THREADS = [false, true].map((transposeB) => ({
  rows: 1,
  depth: 700,
  columns: 519,
  transposeB,
  seed: 2,
}));

test('a single row has the bits that a tile gives it', () => {
  const agrees = (each) => expectRightProduct([SINGLE_ROW], reals, each);
  forAll({ ...matrices, rows: arb.oneOf(1) }, agrees, { runs: 60, examples: FOR_THREADS });
});

test('bfloat16 weights give the bits of float32 ones', () => {
  const agrees = (each) =>
    expectRightProduct(each.rows === 1 ? [SINGLE_ROW, BFLOAT] : [BFLOAT], bfloats, each);
  forAll({ ...matrices, rows: arb.oneOf(1, 1, 2, 7, 13) }, agrees, {
    runs: 60,
    examples: [...FOR_THREADS, { rows: 50, depth: 129, columns: 135, seed: 1 }],
  });
});

test('both serve convolutions', () => {
  const shapes = {
    size: arb.oneOf(1, 1, 3, 9),
    filter: arb.oneOf(1, 2, 3),
    groups: arb.oneOf(1, 1, 3),
    inputs: arb.oneOf(3, 16, 50),
    outputs: arb.oneOf(5, 32, 70),
    layout: arb.oneOf('nhwc', 'nchw'),
  };
  const taken = new Set();
  const agrees = (shape) => {
    const operation = convolution(shape);
    const inputs = [reals(operation.counts.x, 1), bfloats(operation.counts.weights, 2)];
    const [fast, plain] = [[], [SINGLE_ROW, BFLOAT]].map((off) => run(operation, ...inputs, off));
    expectValues(fast.values, plain.values, { tolerance: 0 });
    fast.paths.forEach((path) => taken.add(path));
  };
  const onePixel = { size: 1, filter: 1, groups: 1, inputs: 50, outputs: 70, layout: 'nhwc' };
  forAll(shapes, agrees, { examples: [onePixel, { ...onePixel, groups: 3 }] });
  expect([...taken]).toEqual(expect.arrayContaining([SINGLE_ROW, BFLOAT]));
});

test.each(['Relu6', 'Tanh'])('both take a bias, an addend and %s as an epilogue', (activation) => {
  const [depth, columns] = [700, 107];
  const plain = product({ rows: 1, depth, columns });
  const terms = [3, 4].map((seed) => floats(reals(columns, seed)));
  const [sums, biased, added] = [0, 1, 2].map(() => floats(columns));
  const shapes = [[columns], [columns], [columns]];
  const calls = (x, weights, out) => {
    plain.call(x, weights, sums);
    bare.kernels.Add(sums, terms[0], biased, ...shapes);
    bare.kernels.Add(biased, terms[1], added, ...shapes);
    bare.kernels[activation](added, out);
  };
  function planned(x, weights, out) {
    const tensors = { inputs: [x, terms[1]], outputs: [out] };
    const plan = bare.buildPlan(tensors, () => calls(x, weights, out));
    bare.runPlan(plan, tensors);
    expect(bare.wasm._plan_steps(plan)).toBe(1);
    bare.disposePlan(plan);
  }
  const inputs = [reals(depth, 1).map((x) => x / 16), bfloats(depth * columns, 2)];
  const fused = expectSameWithout([SINGLE_ROW, BFLOAT], { ...plain, call: planned }, ...inputs);
  expectValues(fused, run({ ...plain, call: calls }, ...inputs).values);
});

test.each([0, 1023, 1024, 45 * 37 - 1])('one more bit in weight %i keeps all in float32', (at) => {
  const operation = product({ rows: 1, depth: 45, columns: 37 });
  for (const bit of [0x0001, 0x8000]) {
    const weights = bfloats(45 * 37, 2);
    bitsOf(weights)[at] |= bit;
    expectSameWithout([SINGLE_ROW], operation, reals(45, 1), weights);
  }
});

test('every bfloat16 comes back with its bits', () => {
  const weights = new Float32Array(Uint32Array.from({ length: 2 ** 16 }, (_, i) => i << 16).buffer);
  const { paths } = run(product({ rows: 1, depth: 256, columns: 256 }), reals(256, 1), weights);
  expect(paths).toContain(BFLOAT);
});

test('the heap holds half the bytes of bfloat16 weights, for any number of rows', () => {
  const [depth, columns] = [256, 512];
  const copiesHeld = (make) => {
    const before = inUse();
    const weights = make();
    for (const rows of [1, 30]) {
      const [x, out] = [floats(reals(rows * depth, 1)), floats(rows * columns)];
      product({ rows, depth, columns }).call(x, weights, out);
      [x, out].forEach(bare.disposeTensor);
    }
    return (inUse() - before) / (4 * depth * columns);
  };
  expect(copiesHeld(() => handedOver(bfloats(depth * columns, 2)))).toBeCloseTo(0.5, 1);
  expect(copiesHeld(() => handedOver(reals(depth * columns, 2)))).toBeCloseTo(1, 1);
  expect(copiesHeld(() => floats(bfloats(depth * columns, 2)))).toBeCloseTo(2, 1);
});

// Products of bytes, against plain sums.
const { load } = require('tfjs-wasm-kernels/module');
const { arb, build, expectValues, fc, forAll, sample, tf } = require('../support/index.cjs');
const { pathsTaken, withoutPaths } = require('../support/paths.cjs');
const { forEachWindow, outputSize, windowGeometry } = require('../support/windows.cjs');
const {
  RANGES,
  bytes,
  matMulCase,
  operandsOf,
  sumsOf,
  withTensors,
} = require('./integer-reference.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: build.endsWith('threads') ? 2 : 1 })));
afterAll(() => bare.dispose());

const byteDType = arb.oneOf('int8', 'uint8');
const quantization = {
  dtypes: fc.tuple(byteDType, byteDType),
  zeros: fc.tuple(arb.oneOf(1, 0), arb.oneOf(0, 1, 2)),
  seed: arb.seed,
};
const matrices = fc.record({
  batch: arb.oneOf(1, 1, 1, 3, 0),
  rows: arb.oneOf(1, 2, 3, 4, 5, 6, 13, 53),
  depth: arb.oneOf(1, 3, 4, 16, 45, 132, 0),
  columns: arb.oneOf(1, 3, 8, 13, 42),
  transposeB: fc.boolean(),
});

function convolutionCase({ geometry, groups, outputs, ...rest }) {
  const { batch, size, channels, filter, strides, dilations } = geometry;
  const [inChannels, columns, taps] = [channels * groups, outputs * groups, filter[0] * filter[1]];
  const operands = operandsOf(
    rest,
    batch * size[0] * size[1] * inChannels,
    columns * taps * channels,
    columns,
  );
  const [outH, outW] = outputSize(geometry);
  const sums = new Int32Array(batch * outH * outW * columns);
  const pads = [0, 0];
  forEachWindow(geometry, (i, j, inside, corner) => {
    if (i + j === 0) [pads[0], pads[1]] = corner.map((first) => 0 - first);
    for (let k = 0; k < batch * columns; k++) {
      const [image, column] = [Math.floor(k / columns), k % columns];
      for (const [tap, row, place] of inside) {
        const first =
          ((image * size[0] + row) * size[1] + place) * inChannels +
          Math.floor(column / outputs) * channels;
        for (let c = 0; c < channels; c++) {
          sums[((image * outH + i) * outW + j) * columns + column] += operands.term(
            first + c,
            (column * taps + tap) * channels + c,
            column,
          );
        }
      }
    }
  });
  const named = (name, [h, w]) => ({ [`${name}H`]: h, [`${name}W`]: w });
  const window = {
    ...named('in', size),
    ...named('out', [outH, outW]),
    ...named('stride', strides),
    ...named('dilation', dilations),
    ...named('filter', filter),
    padTop: pads[0],
    padLeft: pads[1],
  };
  const sizes = { batch, inChannels, outChannels: columns, groups, window };
  const call = (kernels, tensors, ...range) => kernels.IntegerConv2D(...tensors, sizes, ...range);
  return { operands, columns, sums, call };
}

const CASES = {
  'matrix products': fc.record({ geometry: matrices, ...quantization }).map(matMulCase),
  convolutions: fc
    .record({
      geometry: windowGeometry(),
      groups: arb.oneOf(1, 1, 3),
      outputs: arb.oneOf(1, 5, 8),
      ...quantization,
    })
    .map(convolutionCase),
};

/** What the epilogue gives, with each operation rounded. */
const scaled = (sums, scales, bias, low, high) =>
  Float32Array.from(sums, (sum, i) => {
    const product = Math.fround(Math.fround(sum) * scales[i % scales.length]);
    return Math.min(Math.max(Math.fround(product + (bias?.[i % bias.length] ?? 0)), low), high);
  });

const reals = (count, seed, most) => sample([count], { seed, min: -most, max: most }).values;

describe.each([[[]], [['integer/byte dots']]])('without the paths %j', (paths) => {
  const without = (run) => withoutPaths(paths, run, bare.wasm);

  test.each(Object.keys(CASES))(
    '%s are exact: packed, handed over, or packed at each call',
    (kind) => {
      const prepare = arb.oneOf(undefined, bare.handOver, bare.wasm._tensor_exposed);
      const taken = pathsTaken(
        () =>
          without(() =>
            forAll(
              { given: CASES[kind], prepare },
              ({ given, prepare }) => expectValues(sumsOf(bare, given, prepare), given.sums),
              { runs: 30 },
            ),
          ),
        bare.wasm,
      );
      expect(taken).toContain('integer/zero points');
      if (paths.length > 0 || !build.startsWith('relaxed'))
        expect(taken).toContain('integer/short dots');
    },
  );

  test.each(Object.keys(CASES))('%s take scales, a bias and a range', (kind) => {
    const inputs = {
      given: CASES[kind],
      byColumn: fc.boolean(),
      hasBias: fc.boolean(),
      limit: arb.oneOf(Infinity, 9),
    };
    const check = ({ given: { operands, columns, sums, call }, byColumn, hasBias, limit }) =>
      withTensors(bare, (make) => {
        const scales = reals(byColumn ? columns : 1, 1, 1e-3);
        const bias = hasBias ? reals(columns, 2, 5) : undefined;
        const floats = [scales, bias, new Float32Array(sums.length)].map((values) =>
          make('float32', values),
        );
        call(bare.kernels, [...operands.make(make), ...floats], -limit, limit);
        // The sign of a zero is free.
        expectValues(
          bare.readTensor(floats[2]).map((x) => x + 0),
          scaled(sums, scales, bias, -limit, limit),
        );
      });
    expect(
      pathsTaken(() => without(() => forAll(inputs, check, { runs: 12 })), bare.wasm),
    ).toContain('epilogue/factor');
  });

  test('the ends of both ranges give exact sums, which wrap round', () => {
    const geometry = { batch: 1, rows: 7, depth: 70_000, columns: 9, transposeB: true };
    for (const [a, b] of [
      [255, -128],
      [255, 127],
      [-128, -128],
      [-128, 255],
      [255, 255],
    ]) {
      withTensors(bare, (make) => {
        const filled = (value, count) =>
          make(
            value === 255 ? 'uint8' : 'int8',
            new Int32Array(count * geometry.depth).fill(value),
          );
        const out = make('int32', 63);
        const none = Array(4).fill(undefined);
        without(() =>
          bare.kernels.IntegerMatMul(filled(a, 7), filled(b, 9), ...none, out, geometry, 0, 0),
        );
        expectValues(bare.readTensor(out), Array(63).fill((a * b * geometry.depth) | 0));
      });
    }
  });
});

test('a product of several blocks of columns is shared among threads', () => {
  const geometry = { batch: 1, rows: 3, depth: 1100, columns: 531, transposeB: false };
  const given = matMulCase({ geometry, dtypes: ['uint8', 'uint8'], zeros: [1, 2], seed: 1 });
  expectValues(sumsOf(bare, given), given.sums);
});

test.each(['int8', 'uint8'])(
  '%s weights that were handed over are held once, and can be read back',
  (dtype) => {
    for (const transposeB of [false, true]) {
      withTensors(bare, (make) => {
        const geometry = { batch: 1, rows: 1, depth: 301, columns: 203, transposeB };
        const values = bytes(dtype, 301 * 203, 1);
        const [x, weights, out] = [make('uint8', 301), make(dtype, values), make('int32', 203)];
        const before = bare.wasm._memory_in_use();
        bare.handOver(weights);
        bare.kernels.IntegerMatMul(x, weights, ...Array(4).fill(undefined), out, geometry, 0, 0);
        expect(bare.wasm._memory_in_use() - before).toBeLessThan(0.1 * values.length);
        expectValues(bare.readTensor(weights), values);
      });
    }
  },
);

test('a plan joins a cast, a factor and what follows to the product, with the same bits', () => {
  const geometry = { batch: 1, rows: 7, depth: 20, columns: 19, transposeB: false };
  const given = matMulCase({ geometry, dtypes: ['uint8', 'int8'], zeros: [1, 2], seed: 1 });
  const [shape, { kernels }] = [[7, 19], bare];
  withTensors(bare, (make) => {
    const inputs = given.operands.make(make);
    const [scales, bias, addend] = [19, 19, 133].map((count, i) =>
      make('float32', reals(count, i + 1, 1e-4)),
    );
    const [sums, ...steps] = ['int32', ...Array(5).fill('float32')].map((dtype) =>
      make(dtype, 133),
    );
    const tensors = { inputs: [inputs[0], inputs[2], scales, addend], outputs: [steps[4]] };
    const plan = bare.recordPlan(tensors, () => {
      given.call(kernels, [...inputs, undefined, undefined, sums], 0, 0);
      kernels.Cast(sums, steps[0]);
      kernels.Multiply(scales, steps[0], steps[1], [19], shape, shape);
      kernels.Add(steps[1], bias, steps[2], shape, [19], shape);
      kernels.Add(steps[2], addend, steps[3], shape, shape, shape);
      kernels.Tanh(steps[3], steps[4]);
    });
    const eager = bare.readTensor(steps[4]);
    const out = make('float32', 133);
    const taken = pathsTaken(() => bare.runPlan(plan, { ...tensors, outputs: [out] }), bare.wasm);
    expect(taken).toEqual(expect.arrayContaining(['epilogue/factor', 'epilogue/addend']));
    expect(bare.describePlan(plan).trim().split('\n')).toHaveLength(1);
    expectValues(bare.readTensor(out), eager);
    bare.disposePlan(plan);
  });
});

test('Quantize rounds halves to even, saturates, and takes NaN to the least code', () => {
  const special = [0.5, 1.5, 2.5, -0.5, -1.5, 126.5, 127.5, 3e9, -3e9, Infinity, -Infinity, NaN];
  const shapes = arb
    .shape({ empty: false, large: false })
    .chain((shape) => fc.tuple(fc.constant(shape), arb.broadcastingTo(shape)));
  forAll({ shapes, dtype: byteDType, seed: arb.seed }, ({ shapes: [shape, own], dtype, seed }) => {
    const [size, count] = [shape, own].map(tf.util.sizeFromShape);
    const x = reals(size, seed, 100).map((value, i) =>
      i % 2 ? special[(i >> 1) % special.length] : value,
    );
    const scales = reals(count, seed, 1).map((value, i) => (i % 2 ? Math.abs(value) + 0.1 : 1));
    const zeroPoints = bytes(dtype, count, seed);
    const places = tf
      .broadcastTo(tf.reshape(tf.tensor1d(Int32Array.from(scales.keys()), 'int32'), own), shape)
      .dataSync();
    const [low, high] = RANGES[dtype];
    const toEven = (y) => (Math.abs(y % 1) === 0.5 ? 2 * Math.round(y / 2) : Math.round(y));
    const expected = Array.from(places, (j, i) => {
      const code = toEven(Math.fround(x[i] / scales[j])) + zeroPoints[j];
      return Math.min(code >= low ? code : low, high) + 0;
    });
    withTensors(bare, (make) => {
      const out = bare.createTensor(dtype, size);
      bare.kernels.Quantize(
        make('float32', x),
        make('float32', scales),
        make('int32', zeroPoints),
        out,
        shape,
        own,
      );
      expectValues(bare.readTensor(out), expected);
      bare.disposeTensor(out);
    });
  });
});

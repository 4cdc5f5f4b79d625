// Plans that are built without running, and weights that are handed over.
const { load, slidingWindow } = require('tfjs-wasm-kernels/module');
const { arb, build, forAll, pathCounts, sample } = require('../support/index.cjs');

let instance, kernels;
beforeEach(async () => {
  instance = await load({ build, threads: 1 });
  ({ kernels } = instance);
});
afterEach(() => instance.dispose());

const floats = (count, seed) => instance.createTensor('float32', sample([count], { seed }).values);
const zeros = (count) => instance.createTensor('float32', count);
const placeholder = (count) => instance.createPlaceholder('float32', count);
const read = (id) => instance.readTensor(id);
const inUse = () => instance.wasm._memory_in_use();
const counts = (run) => pathCounts(run, instance.wasm);

const multiply = (a, b, out, [rows, depth, columns], transposeB = false) =>
  kernels.BatchMatMul(a, b, out, {
    aBatch: [],
    bBatch: [],
    outBatch: [],
    rows,
    depth,
    columns,
    transposeB,
  });

describe('a plan that is built', () => {
  const [depth, columns] = [24, 40];

  /** Returns a dense layer with a batch norm and a gather, whose tensors come from `make`. */
  function layerOf() {
    const [weights, mean] = [floats(depth * columns, 1), floats(columns, 2)];
    const variance = instance.createTensor('float32', Array(columns).fill(2));
    const picks = instance.createTensor('int32', [3, 0, 7]);
    return (x, out, rows, make) => {
      const [sums, normalized] = [make(rows * columns), make(rows * columns)];
      const shape = [rows, columns];
      multiply(x, weights, sums, [rows, depth, columns]);
      kernels.FusedBatchNorm(
        sums,
        mean,
        variance,
        null,
        null,
        normalized,
        shape,
        [columns],
        [columns],
        [],
        [],
        0,
      );
      kernels.AddN(Array(10).fill(normalized), sums);
      kernels.GatherV2(sums, picks, out, 1, rows, columns, 3, 1);
      [sums, normalized].forEach(instance.disposeTensor);
    };
  }

  test('runs nothing, and gives what a recorded one does', () => {
    const layer = layerOf();
    for (const rows of [1, 7, 50]) {
      const blank = { inputs: [placeholder(rows * depth)], outputs: [placeholder(rows * 3)] };
      let built;
      const calls = () => layer(...blank.inputs, ...blank.outputs, rows, placeholder);
      expect(counts(() => (built = instance.buildPlan(blank, calls)))).toEqual({});

      const tensors = { inputs: [floats(rows * depth, rows)], outputs: [zeros(rows * 3)] };
      const recorded = instance.recordPlan(tensors, () =>
        layer(...tensors.inputs, ...tensors.outputs, rows, zeros),
      );
      const results = [recorded, built].map((plan) => {
        instance.writeTensor(tensors.outputs[0], Array(rows * 3).fill(NaN));
        instance.runPlan(plan, tensors);
        return [read(tensors.outputs[0]), instance.describePlan(plan)];
      });
      expect(results[0][0].every(Number.isFinite)).toBe(true);
      expect(results[1]).toEqual(results[0]);
    }
  });

  test('may be on tensors that no heap could hold', () => {
    const count = 2 ** 31 - 1;
    const [x, y, out] = [count, count, count].map(placeholder);
    const calls = () => [kernels.Exp(x, y), kernels.AddN(Array(9).fill(y), out)];
    const plan = instance.buildPlan({ inputs: [x], outputs: [out] }, calls);
    expect(instance.wasm._plan_steps(plan)).toBe(3);
    expect(inUse()).toBeLessThan(2 ** 20);
  });

  test('leaves alone a tensor with storage that it names as an output', () => {
    const [x, out] = [floats(4, 1), floats(4, 2)];
    const before = read(out);
    instance.buildPlan({ inputs: [x], outputs: [out] }, () => kernels.Neg(x, out));
    expect(read(out)).toEqual(before);
  });

  test('checks its indices when it runs, even constant ones', () => {
    const [table, beyond] = [floats(4, 1), instance.createTensor('int32', [4])];
    const tensors = { inputs: [], outputs: [zeros(1)] };
    const plan = instance.buildPlan(tensors, () =>
      kernels.GatherV2(table, beyond, tensors.outputs[0], 1, 1, 4, 1, 1),
    );
    for (let run = 0; run < 2; run++) {
      expect(() => instance.runPlan(plan, tensors)).toThrow('GatherV2: the index value 4');
    }
  });

  test('folds a chain of constant steps that is too long for recursion', () => {
    const length = 5000;
    const [constant, tensors] = [floats(length, 1), { inputs: [], outputs: [zeros(length)] }];
    const pair = [placeholder(length), placeholder(length)];
    const buildWith = (last) =>
      instance.buildPlan(tensors, () => {
        kernels.Neg(constant, pair[0]);
        for (let i = 0; i < 3001; i++) kernels.Neg(pair[i % 2], pair[1 - (i % 2)]);
        kernels[last](pair[1], tensors.outputs[0]);
      });
    const before = inUse();
    // The second finds the chain folded, but has to compute its values again.
    const plans = [
      ['Neg', (x) => -x],
      ['Abs', Math.abs],
    ].map(([last, expected]) => {
      const plan = buildWith(last);
      instance.runPlan(plan, tensors);
      expect(read(tensors.outputs[0])).toEqual(read(constant).map(expected));
      return plan;
    });
    plans.forEach(instance.disposePlan);
    expect(inUse()).toBe(before);
  });

  test.each([
    [
      'reads a placeholder that nothing wrote',
      (x, out) => kernels.Neg(placeholder(4), out),
      'no input',
    ],
    ['looks at a result', (x, out) => [kernels.Neg(x, out), read(out)], 'has not been computed'],
    [
      'has a size that depends on the data',
      (x, out) => kernels.Unique(x, out, instance.createTensor('int32', 4), 1, 4, 1),
      'Unique: the size of its output depends on the data',
    ],
  ])('is refused if it %s', (_, calls, message) => {
    const [x, out] = [floats(4, 1), zeros(4)];
    const tensors = { inputs: [x], outputs: [out] };
    expect(() => instance.buildPlan(tensors, () => calls(x, out))).toThrow(message);
    kernels.Abs(x, out);
    expect(read(out)).toEqual(read(x).map(Math.abs));
  });
});

test('a placeholder is refused wherever values are needed', () => {
  const [blank, x, out, indices] = [
    placeholder(16),
    floats(16, 1),
    zeros(16),
    instance.createTensor('int32', 16),
  ];
  const plan = instance.buildPlan({ inputs: [], weights: [x], outputs: [out] }, () =>
    multiply(x, x, out, [4, 4, 4]),
  );
  const uses = [
    () => read(blank),
    () => instance.writeTensor(blank, Array(16).fill(0)),
    () => instance.handOver(blank),
    () => kernels.Neg(blank, out),
    () => kernels.Neg(x, blank),
    () => multiply(x, blank, out, [4, 4, 4]),
    () => kernels.Unique(blank, out, indices, 1, 16, 1),
    () => instance.runPlan(plan, { inputs: [], weights: [blank], outputs: [out] }),
    () => instance.runPlan(plan, { inputs: [], weights: [x], outputs: [blank] }),
  ];
  for (const use of uses) expect(use).toThrow(`tensor ${blank} is a placeholder`);
  expect(read(out).some(Boolean)).toBe(false);
});

describe('weights that are handed over', () => {
  /** Multiples of 1/16, whose short sums of products are the same in any order. */
  const exact = (count, seed) => sample([count], { kind: 'exact', seed }).values;
  const handedOver = (values) => {
    const id = instance.createTensor('float32', values);
    instance.handOver(id);
    return id;
  };

  test.each([false, true])(
    'are held once, for every number of rows (transposed: %s)',
    (transposed) => {
      const [depth, columns] = [700, 1000];
      const values = exact(depth * columns, 1);
      const plain = instance.createTensor('float32', values);
      const cases = [1, 2, 3, 30].map((rows) => {
        const [x, out] = [
          instance.createTensor('float32', exact(rows * depth, rows)),
          zeros(rows * columns),
        ];
        multiply(x, plain, out, [rows, depth, columns], transposed);
        return { rows, x, out, expected: read(out) };
      });
      instance.disposeTensor(plain);
      const before = inUse();
      const weights = handedOver(values);
      const paths = counts(() => {
        for (const { rows, x, out, expected } of cases) {
          const tensors = { inputs: [x], outputs: [out] };
          const call = () => multiply(x, weights, out, [rows, depth, columns], transposed);
          for (const run of [
            () => instance.runPlan(instance.buildPlan(tensors, call), tensors),
            call,
          ]) {
            instance.writeTensor(out, Array(rows * columns).fill(NaN));
            run();
            expect(read(out).every((value, i) => value === expected[i])).toBe(true);
            expect(inUse() - before).toBeLessThan(1.05 * values.byteLength);
          }
        }
      });
      expect(paths['cache/miss']).toBe(1);
    },
  );

  test('come back whole for any other use', () => {
    const geometries = {
      depth: arb.oneOf(1, 5, 64, 641, 1300),
      columns: arb.int(1, 140),
      kind: arb.int(0, 2),
    };
    forAll(geometries, ({ depth, columns, kind }) => {
      const { values } = sample([(kind === 2 ? 4 : 1) * depth * columns], { kind: 'special' });
      const weights = handedOver(values);
      const [x, out] = [floats(16 * depth, 1), zeros(4 * columns)];
      if (kind < 2) {
        multiply(floats(4 * depth, 1), weights, out, [4, depth, columns], kind === 1);
      } else {
        const window = slidingWindow({ height: 4, width: 4, filter: 2, stride: 2, pad: 'valid' });
        kernels.Conv2D(x, weights, out, {
          layout: 'nhwc',
          batch: 1,
          inChannels: depth,
          outChannels: columns,
          window,
        });
      }
      expect(Buffer.from(read(weights).buffer).equals(Buffer.from(values.buffer))).toBe(true);
    });
  });

  test('serve a gather as well, and can still be written', () => {
    const values = exact(64 * 64, 1);
    const [weights, x, out, row] = [
      handedOver(values),
      floats(8 * 64, 2),
      zeros(8 * 64),
      zeros(64),
    ];
    const tensors = { inputs: [x], outputs: [out] };
    const plan = instance.recordPlan(tensors, () => multiply(x, weights, out, [8, 64, 64], true));
    const product = read(out);
    kernels.GatherV2(weights, instance.createTensor('int32', [5]), row, 1, 1, 64, 1, 64);
    expect(read(row)).toEqual(values.slice(5 * 64, 6 * 64));
    instance.runPlan(plan, tensors);
    expect(read(out)).toEqual(product);

    instance.handOver(weights);
    multiply(x, weights, out, [8, 64, 64], true);
    kernels.Fill(weights, 0);
    multiply(x, weights, out, [8, 64, 64], true);
    expect(read(out).some(Boolean)).toBe(false);
  });

  test('lie outside the budget of the cache, and never give way', () => {
    const [depth, columns] = [4096, 10240];
    const [x, out] = [floats(depth, 1), zeros(columns)];
    const before = inUse();
    // None is a bfloat16, which would take half the bytes.
    const all = [0.1, 0.2, 0.3, 0.4].map((value) => {
      const weights = zeros(depth * columns);
      kernels.Fill(weights, value);
      instance.handOver(weights);
      multiply(x, weights, out, [1, depth, columns]);
      return [weights, read(out)];
    });
    expect(Math.round((inUse() - before) / 2 ** 20)).toBe(4 * 160);
    expect(instance.wasm._create_tensor(0, 900 * 2 ** 20)).toBe(0);
    const paths = counts(() => {
      for (const [weights, expected] of all) {
        multiply(x, weights, out, [1, depth, columns]);
        expect(read(out)).toEqual(expected);
      }
    });
    expect(paths).toMatchObject({ 'gemm/packed': 4 });
    expect(paths).not.toHaveProperty(['cache/miss']);
  });
});

// Programs for `buildPlan`, each of a known number of steps. `make(module)` gives `{tensors, calls}`.
const [ROWS, WIDTH] = [8, 32];
const SHAPE = [ROWS, WIDTH];
const COUNT = ROWS * WIDTH;
const PRODUCT = { aBatch: [], bBatch: [], outBatch: [], rows: ROWS, depth: WIDTH, columns: WIDTH };

const values = (module, length) =>
  module.createTensor(
    'float32',
    Array.from({ length }, (_, i) => Math.sin(i) / 8),
  );

const program = (steps, makeCalls) => ({
  steps,
  make(module) {
    const [x, out] = [values(module, COUNT), values(module, COUNT)];
    const blanks = Array.from({ length: steps }, () => module.createPlaceholder('float32', COUNT));
    return { tensors: { inputs: [x], outputs: [out] }, calls: makeCalls(module, x, out, blanks) };
  },
});

/** Blocks of ten steps, in about the mix of a transformer: products, maps, copies and a softmax. */
const network = (steps) =>
  program(steps, (module, x, out, blanks) => {
    const { kernels } = module;
    const blocks = Array.from({ length: steps / 10 }, () =>
      [WIDTH * WIDTH, WIDTH * WIDTH, WIDTH].map((length) => values(module, length)),
    );
    const block = (input, [up, down, bias], i) => {
      const t = blanks.slice(10 * i, 10 * i + 10);
      const result = i + 1 < blocks.length ? t[9] : out;
      kernels.BatchMatMul(input, up, t[0], PRODUCT);
      kernels.Add(t[0], bias, t[1], SHAPE, [WIDTH], SHAPE);
      kernels.Transpose(t[1], t[2], [ROWS, 4, WIDTH / 4], [1, 0, 2]);
      kernels.Softmax(t[2], t[3], ROWS, WIDTH);
      kernels.Erf(t[3], t[4]);
      kernels.Multiply(t[4], t[3], t[5], SHAPE, SHAPE, SHAPE);
      kernels.Transpose(t[5], t[6], [4, ROWS, WIDTH / 4], [1, 0, 2]);
      kernels.BatchMatMul(t[6], down, t[7], PRODUCT);
      kernels.Add(t[7], bias, t[8], SHAPE, [WIDTH], SHAPE);
      kernels.Add(t[8], input, result, SHAPE, SHAPE, SHAPE);
      return result;
    };
    return () => blocks.reduce(block, x);
  });

/** The second half reads the values of the first in reverse, as a gradient does. */
const allLive = (steps) =>
  program(steps, ({ kernels }, x, out, blanks) => () => {
    const half = steps / 2;
    for (let i = 0; i < half; i++) kernels.Softmax(blanks[i - 1] ?? x, blanks[i], ROWS, WIDTH);
    for (let i = half; i < steps; i++) {
      const sum = i + 1 < steps ? blanks[i] : out;
      kernels.Add(blanks[i - 1], blanks[steps - 1 - i], sum, SHAPE, SHAPE, SHAPE);
    }
  });

const building = {
  'a network of 1,000 steps': network(1000),
  'a network of 10,000 steps': network(10_000),
  '1,000 steps, half of them live': allLive(1000),
  '49,900 steps, half of them live': allLive(49_900),
};

module.exports = { building };

// The GEMM's tile of two panels, which an instance takes if it turns out to be faster.
const { arb, build, expectValues, fc, forAll, sample, tf } = require('../support/index.cjs');
const { pathsTaken, withoutPaths } = require('../support/paths.cjs');

const RIVALS = ['matmul/few rows', 'matmul/strided'];

function plainProduct(a, b, bias, { rows, depth, columns }) {
  return Float32Array.from({ length: rows * columns }, (_, i) => {
    let sum = bias[i % columns];
    for (let k = 0; k < depth; k++)
      sum += a[Math.floor(i / columns) * depth + k] * b[k * columns + (i % columns)];
    return Math.max(sum, 0);
  });
}

test('it gives the bits of the usual tile, with and without zeros to skip', () => {
  const sizes = {
    rows: arb.oneOf(6, 13, 24),
    depth: arb.oneOf(1, 7, 70, 700),
    columns: arb.oneOf(16, 24, 43, 64),
  };
  const check = ({ seed, hasZeros, ...shape }) => {
    const { rows, depth, columns } = shape;
    const [a, b, bias] = [[rows, depth], [depth, columns], [columns]].map((each, i) =>
      sample(each, { seed: seed + i, min: -1, max: 1 }),
    );
    if (hasZeros) a.values.forEach((_, i) => (i % depth) % 4 > 0 && (a.values[i] = 0));
    const operands = { a: a.tensor(), b: b.tensor(), bias: bias.tensor(), activation: 'relu' };
    const [usual, wide] = ['gemm/wide tiles', 'gemm/usual tiles'].map((other) =>
      withoutPaths([other, ...RIVALS], () => tf.fused.matMul(operands).dataSync()),
    );
    expectValues(wide, usual);
    expectValues(wide, plainProduct(a.values, b.values, bias.values, shape), {
      tolerance: { absolute: (depth + 1) ** 2 * 2 ** -24 },
    });
  };
  const taken = pathsTaken(() =>
    forAll({ ...sizes, hasZeros: fc.boolean(), seed: arb.seed }, check, { runs: 25 }),
  );
  expect(taken.includes('gemm/wide tiles')).toBe(build.startsWith('relaxed'));
  if (build !== 'scalar') expect(taken).toContain('gemm/skipped zeros');
});

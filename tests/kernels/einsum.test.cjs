const {
  arb,
  builders,
  expectValues,
  fc,
  forAll,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const { R } = builders;
const LABELS = [...'abcde'];

/** Sums the product of the inputs over every combination of indices. */
function reference(terms, output, sizes, inputs) {
  const used = [...new Set(terms.flat())];
  const shape = output.map((label) => sizes[label]);
  const values = new Float64Array(tf.util.sizeFromShape(shape));
  const index = {};
  const offset = (labels) => labels.reduce((at, label) => at * sizes[label] + index[label], 0);
  const descend = (level) => {
    const label = used[level];
    if (label === undefined) {
      values[offset(output)] += terms.reduce(
        (all, term, i) => all * inputs[i].values[offset(term)],
        1,
      );
      return;
    }
    for (index[label] = 0; index[label] < sizes[label]; index[label]++) descend(level + 1);
  };
  descend(0);
  return { shape, dtype: inputs[0].dtype, values };
}

const equations = fc
  .array(fc.shuffledSubarray(LABELS), { minLength: 1, maxLength: 2 })
  .chain((terms) => fc.tuple(fc.constant(terms), fc.shuffledSubarray([...new Set(terms.flat())])));

test('einsum follows its definition', () => {
  const arbitraries = {
    equation: equations,
    sizes: fc.record(
      Object.fromEntries(LABELS.map((label) => [label, arb.oneOf(2, 3, 4, 5, 1, 2, 3, 0)])),
    ),
    dtype: arb.oneOf('float32', 'int32'),
    seed: arb.seed,
  };
  const holds = ({ equation: [terms, output], sizes, dtype, seed }) => {
    const inputs = terms.map((term, i) =>
      sample(
        term.map((label) => sizes[label]),
        { dtype, kind: 'exact', seed: seed + i },
      ),
    );
    const equation = `${terms.map((term) => term.join('')).join()}->${output.join('')}`;
    const actual = tf.einsum(equation, ...inputs.map((input) => input.tensor()));
    expectValues(actual, reference(terms, output, sizes, inputs), { tolerance: 0 });
  };
  forAll(arbitraries, holds, { runs: 200 });
});

test('an input of the wrong rank is refused', () => {
  expect(() => tf.einsum('ij,j->i', R(tf, [2, 3]), R(tf, [3, 1]))).toThrow(
    /input 1 has the shape \[3, 1\]/,
  );
});

testCases([
  {
    what: 'Attention scores can be written as an einsum.',
    run: (tf) => [tf.einsum('bqd,bkd->bqk', R(tf, [2, 3, 4]), R(tf, [2, 5, 4], 2))],
  },
]);

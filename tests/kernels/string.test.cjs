const { arb, expectSameAsCpu, fc, forAll, testCases, tf } = require('../support/index.cjs');

const text = fc.string({ unit: arb.oneOf('a', 'b', ' ', ',', 'é', '語'), maxLength: 6 });
const vector = (values) => tf.tensor(values, [values.length], 'string');

test('stringNGrams agrees with the cpu backend', () => {
  const settings = {
    rows: fc.array(fc.array(text, { maxLength: 4 }), { maxLength: 4 }),
    marks: fc.tuple(text, text, text),
    widths: fc.array(arb.int(1, 6), { maxLength: 3 }),
    padWidth: arb.int(-1, 3),
    preserve: fc.boolean(),
  };
  forAll(
    settings,
    ({ rows, marks: [separator, left, right], widths, padWidth, preserve }) => {
      // TensorFlow refuses this, and the cpu backend drops tokens.
      fc.pre(!(preserve && padWidth < 0 && widths.length === 0));
      const splits = [0, ...rows.map((_, i) => rows.slice(0, i + 1).flat().length)];
      expectSameAsCpu(() =>
        tf.string.stringNGrams(
          vector(rows.flat()),
          tf.tensor1d(splits, 'int32'),
          separator,
          widths,
          left,
          right,
          padWidth,
          preserve,
        ),
      );
    },
    { runs: 100 },
  );
});

test('stringNGrams names bad splits and widths', () => {
  const nGrams =
    (splits, widths = [2]) =>
    () =>
      tf.string.stringNGrams(
        ['a', 'b'],
        tf.tensor1d(splits, 'int32'),
        ' ',
        widths,
        '',
        '',
        0,
        false,
      );
  expect(nGrams([1, 2])).toThrow(/First split value must be 0/);
  expect(nGrams([0, 3, 2])).toThrow(/Invalid split value 3/);
  expect(nGrams([0, 1])).toThrow(/Last split value/);
  expect(nGrams([0, 2], [0])).toThrow(/nGramWidths is 0/);
});

test('stringSplit agrees with the cpu backend', () => {
  forAll(
    { rows: fc.array(text), delimiter: arb.oneOf('', ' ', ', ', 'é'), skip: fc.boolean() },
    ({ rows, delimiter, skip }) =>
      expectSameAsCpu(() => tf.string.stringSplit(vector(rows), delimiter, skip)),
  );
});

const tensors = arb.data(arb.shape({ large: false }), { dtype: 'string' });

test('stringToHashBucketFast agrees with the cpu backend', () => {
  forAll({ x: tensors, buckets: arb.int(1, 2 ** 31 - 1) }, ({ x, buckets }) =>
    expectSameAsCpu(tf.string.stringToHashBucketFast, [x, buckets]),
  );
});

test('staticRegexReplace agrees with the cpu backend', () => {
  forAll(
    { x: tensors, pattern: arb.oneOf('e', '(.)o', '^', '本|ï'), global: fc.boolean() },
    ({ x, pattern, global }) =>
      expectSameAsCpu(tf.string.staticRegexReplace, [x, pattern, '<$&>', global]),
  );
});

testCases([
  {
    what: 'A pattern is replaced in every element of a string tensor.',
    run: (tf) => [tf.string.staticRegexReplace(tf.tensor(['a1b22', 'none']), '[0-9]+', '#')],
  },
]);

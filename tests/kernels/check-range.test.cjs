// The copy that refuses values outside a range.
const { checkRange } = require('../support/entry-points.cjs');
const { arb, expectValues, forAll, tf } = require('../support/index.cjs');

test('it copies values within the range, and names the first that is not', () => {
  const cases = {
    x: arb.data(arb.shape({ maxRank: 2 }), { kind: arb.oneOf('exact', 'special') }),
    low: arb.oneOf(-Infinity, -2, -1.5),
    high: arb.oneOf(Infinity, 2, 1.5),
  };
  const agrees = ({ x, low, high }) => {
    const outside = x.values.findIndex((value) => !(low <= value && value <= high));
    const run = () => checkRange(x.tensor(), low, high);
    if (outside < 0) expectValues(run(), x);
    else expect(run).toThrow(`CheckRange: x_id[${outside}] `);
  };
  forAll(cases, agrees, { runs: 100 });
});

test('the limits are in the range, and are not rounded to float32', () => {
  const x = tf.tensor([-(2 ** 31), -0, 2 ** 31]);
  expectValues(checkRange(x, -(2 ** 31), 2 ** 31), x);
  expect(() => checkRange(x, -(2 ** 31), 2 ** 31 - 1)).toThrow('x_id[2]');
  expect(() => checkRange(x, 1 - 2 ** 31, 2 ** 31)).toThrow('x_id[0]');
});

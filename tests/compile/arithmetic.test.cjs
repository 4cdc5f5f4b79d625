// Arithmetic after a product, which a plan must not fold into its weights: each result has the bits
// of the eager one.
const { expectValues, pathsTaken, sample, tf } = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

let seed = 0;
const real = (shape, min, max) => sample(shape, { min, max, seed: ++seed }).tensor();

test('the mean of a box on a flat image is its grey level', () => {
  const box = tf.ones([3, 3, 1, 1]);
  const mean = compiled((x) => tf.cast(tf.div(tf.conv2d(x, box, 1, 'valid'), 9), 'int32'));
  for (let grey = 0; grey < 256; grey++) {
    expectValues(replay(mean, tf.fill([1, 3, 3, 1], grey, 'float32')), [grey]);
  }
});

test('a blurred white image stays within the range that can be drawn', () => {
  const box = tf.ones([3, 3, 3, 1]);
  const ninths = tf.fill([3], 9);
  const blur = compiled((x) => tf.div(tf.depthwiseConv2d(x, box, 1, 'valid'), ninths));
  expectValues(replay(blur, tf.ones([1, 4, 4, 3])), Array(12).fill(1));
});

test('an epsilon is added after the bias, and not to it', () => {
  const [weights, bias] = [tf.eye(2), tf.tensor([-1, -1])];
  const fn = compiled((x) => tf.log(tf.add(tf.add(tf.matMul(x, weights), bias), 1e-9)));
  const tolerance = { relative: 2 ** -22 };
  expectValues(replay(fn, tf.ones([1, 2])), Array(2).fill(Math.log(1e-9)), { tolerance });
});

const CHANNELS = 6;
const perChannel = () => real([CHANNELS], 0.5, 3);

const PRODUCTS = {
  convolution: [[2, 2, CHANNELS, CHANNELS], (x, w) => tf.conv2d(x, w, 1, 'same')],
  'depthwise convolution': [[3, 3, CHANNELS, 1], (x, w) => tf.depthwiseConv2d(x, w, 1, 'same')],
  'matrix product': [[CHANNELS, CHANNELS], (x, w) => tf.matMul(x, w)],
};

function expectEagerBits(fn, folds = false) {
  const x = real([1, 7, 9, CHANNELS]);
  let result;
  const paths = pathsTaken(() => (result = replay(compiled(fn), x)));
  expect(paths.includes('pass/batch norms')).toBe(folds);
  if (!folds) expectValues(result, fn(x), { tolerance: 0 });
}

describe.each(Object.entries(PRODUCTS))('after a %s', (_, [shape, product]) => {
  test.each([
    ['a scalar factor and term', (y) => tf.add(tf.mul(y, 1 / 9), 0.1)],
    ['a scalar factor, with a term for each channel', (y, a) => tf.add(tf.mul(y, 1 / 9), a)],
    ['a factor for each channel, with a scalar term', (y, a) => tf.add(tf.mul(y, a), 1e-9)],
    ['one factor, repeated', (y, a) => tf.add(tf.mul(y, tf.fill([CHANNELS], 1 / 9)), a)],
    ['a factor alone', (y, a) => tf.mul(y, a)],
    ['a division', (y, a, b) => tf.add(tf.div(y, a), b)],
    ['two terms', (y, a, b) => tf.sub(tf.add(tf.add(y, a), b), a)],
  ])('%s keeps its bits', (_, after) => {
    const [weights, a, b] = [real(shape), perChannel(), perChannel()];
    expectEagerBits((x) => after(product(x, weights), a, b));
  });

  test.each([
    ['is trained', true, (w) => w],
    ['has whole numbers', false, (w) => tf.round(tf.mul(w, 3))],
    ['has one sign', false, (w) => tf.abs(w)],
  ])('a batch norm is folded if the filter %s: %s', (_, folds, make) => {
    const [weights, a, b] = [make(real(shape)), perChannel(), perChannel()];
    expectEagerBits((x) => tf.add(tf.mul(product(x, weights), a), b), folds);
    expectEagerBits((x) => tf.batchNorm(product(x, weights), a, b, a, b), folds);
  });
});

test('a filter with a tap of zeros is hand-made too', () => {
  const filter = tf.concat([real([1, 3, CHANNELS, 1]), tf.zeros([1, 3, CHANNELS, 1])]);
  const [a, b] = [perChannel(), perChannel()];
  expectEagerBits((x) => tf.batchNorm(tf.depthwiseConv2d(x, filter, 1, 'same'), a, b));
});

test('what follows a folded batch norm is not folded with it', () => {
  const [weights, a, b] = [real([CHANNELS, CHANNELS]), perChannel(), perChannel()];
  const normalized = (x) => tf.batchNorm(tf.matMul(x, weights), a, b);
  const after = (y) => tf.div(tf.add(tf.add(y, a), 1e-9), 3);
  const x = real([20, CHANNELS]);
  const both = compiled((input) => after(normalized(input)));
  expectValues(replay(both, x), after(replay(compiled(normalized), x)));
});

// A map broadcasts by itself, so a plan drops the tiles that do that for it.
const { expectValues, sample, tf } = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

test.each([
  ['of a column goes', (x, column) => tf.add(x, tf.tile(column, [1, 6])), []],
  [
    'that is reshaped goes',
    (x, column) => tf.sub(tf.reshape(x, [3, 8]), tf.reshape(tf.tile(column, [1, 6]), [3, 8])),
    [],
  ],
  ['of tf.where goes', (x, column) => tf.where(tf.greater(column, 0), x, -1), []],
  [
    'of a longer axis stays',
    (x, column) => tf.add(x, tf.reshape(tf.tile(column, [6, 1]), x.shape)),
    ['Tile'],
  ],
  [
    'that is broadcast again stays',
    (x, column) => tf.add(tf.reshape(x, [2, 12]), tf.reshape(tf.tile(column, [1, 3]), [12])),
    ['Tile'],
  ],
  [
    'that others read stays',
    (x, column) => ((y) => tf.add(tf.cumsum(y), y))(tf.tile(column, [1, 6])),
    ['Tile'],
  ],
])('a tile %s', (_, fn, tiles) => {
  const inputs = [sample([4, 6]).tensor(), sample([4, 1], { seed: 2 }).tensor()];
  const step = compiled(fn);
  expectValues(replay(step, ...inputs), fn(...inputs));
  expect(step.describe().match(/Tile/g) ?? []).toEqual(tiles);
});

// The inputs that are made up for a model of which only the names and shapes are known.
const { feed, makeFeeds } = require('../../fixtures/feeds.cjs');

const port = (name, dtype, ...shape) => ({ name, dtype, shape });
const shapesOf = (feeds) => Object.values(feeds).map(({ shape }) => shape);
const valuesOf = ({ data }) => Array.from(data, Number);

test.each([
  [port('pixel_values', 'float32', 'batch', 'channels', 'height', 'width'), [1, 3, 224, 224]],
  [port('x', 'float32', '?', 3, 48, '?'), [1, 3, 48, 224]],
  [port('image', 'uint8', '', '', '', 3), [1, 224, 224, 3]],
  [port('input_features', 'float32', 'batch', 'bands', 'frames'), [1, 80, 3000]],
  [port('input_values', 'float32', 'batch', 'samples'), [1, 16000]],
  [port('hidden_states', 'float32', 'batch', 'length', 64), [1, 32, 64]],
])('%j gets the shape %j, and values that vary', (input, shape) => {
  const { [input.name]: made } = makeFeeds([input]);
  expect(made.shape).toEqual(shape);
  expect(new Set(made.data).size).toBeGreaterThan(100);
});

test('a decoder is at its first step, with a mask and positions as long as its tokens', () => {
  const inputs = [
    port('input_ids', 'int64', 'batch', 'length'),
    port('attention_mask', 'int64', 'batch', 'past_length + 1'),
    port('position_ids', 'int64', 'batch', 'length'),
    port('past_key_values.0.key', 'float32', 'batch', 3, 'past_length', 64),
  ];
  const feeds = makeFeeds(inputs, { length: 3 });
  expect(shapesOf(feeds)).toEqual([
    [1, 3],
    [1, 3],
    [1, 3],
    [1, 3, 0, 64],
  ]);
  expect(valuesOf(feeds.attention_mask)).toEqual([1, 1, 1]);
  expect(valuesOf(feeds.position_ids)).toEqual([0, 1, 2]);
});

test('a model with a state gets one frame of sound, its rate, and a state of zeros', () => {
  const feeds = makeFeeds([
    port('input', 'float32', '', ''),
    port('state', 'float32', 2, '', 4),
    port('sr', 'int64'),
  ]);
  expect(shapesOf(feeds)).toEqual([[1, 512], [2, 1, 4], []]);
  expect(valuesOf(feeds.state)).toEqual(Array(8).fill(0));
  expect(valuesOf(feeds.sr)).toEqual([16000]);
});

test('float16 is given as its bits', () => {
  expect(valuesOf(feed('float16', [3], (i) => [0, 1, -0.375][i]))).toEqual([0, 0x3c00, 0xb600]);
});

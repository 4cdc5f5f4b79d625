// Random structuring elements, as `{data, width, height}`, of the kinds that chords treat differently.
const fc = require('fast-check');
const { box, cross, disc } = require('tfjs-wasm-kernels/module');
const { int, oneOf, seed } = require('./arbitraries.cjs');
const { sample } = require('./samples.cjs');

/** `count` whole numbers from 0 to 255. */
const randomBytes = (count, seed) =>
  Uint8Array.from(sample([count], { dtype: 'int32', min: 0, max: 255, seed }).values);

const drawn = (contains) => (width, height, seed) => {
  const noise = randomBytes(width * height + 3, seed);
  const data = Uint8Array.from({ length: width * height }, (_, i) =>
    contains(i % width, Math.floor(i / width), noise, i),
  );
  if (!data.includes(1)) data[noise[0] % data.length] = 1;
  return { data, width, height };
};

const SHAPES = {
  box,
  cross,
  disc,
  triangle: drawn((column, row) => column <= row),
  sparse: drawn((_column, _row, noise, i) => noise[i] < 25),
  dense: drawn((_column, _row, noise, i) => noise[i] < 225),
  // Rectangles of many widths and heights, side by side.
  bars: drawn((column, row, noise) => row >= noise[column >> (noise[0] % 3)] % 24),
};

const shape = oneOf(...Object.keys(SHAPES));
const elementOf = (name, height, width, seed) => SHAPES[name](width, height, seed);

/** Its sides are from 1 to `longest`. */
function element(longest) {
  const side = fc.oneof(int(1, 5), fc.noBias(int(1, longest)));
  return fc.tuple(shape, side, side, seed).map((choices) => elementOf(...choices));
}

module.exports = { element, elementOf, randomBytes, shape };

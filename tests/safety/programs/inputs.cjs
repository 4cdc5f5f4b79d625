// The tensors that programs run on. Each call of a maker gives other values, in a fixed sequence.
const { sample } = require('../../support/samples.cjs');

/** `n` is the side of an image and `c` its channels; everything else grows with them. */
function inputsOfSize({ n, c }) {
  let seed = 0;
  const make = (shape, options) => sample(shape, { seed: ++seed, ...options }).tensor();
  const shape = [2, n, n + 2, c];
  const side = Math.ceil(n ** (2 / 3));
  return {
    n,
    c,
    /** With `columns`, the shape of a matrix of as many elements as an image. */
    rows: 2 * n * c,
    columns: n + 2,
    floats: make,
    ints: (dims, min = -50, max = 50) => make(dims, { dtype: 'int32', min, max }),
    indices: (dims, limit) => make(dims, { dtype: 'int32', min: 0, max: limit - 1 }),
    bools: (dims = shape) => make(dims, { dtype: 'bool' }),
    image: (options) => make(shape, options),
    volume: () => make([2, side, side + 1, side + 2, c]),
    matrix: (options) => make([2 * n * c, n + 2], options),
    vector: (options) => make([2 * n * (n + 2) * c], options),
  };
}

module.exports = { inputsOfSize };

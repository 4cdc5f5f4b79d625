// fast-check arbitraries for shapes, dtypes and tensor data.
const fc = require('fast-check');
const { sample } = require('./samples.cjs');

const lift = (value) => (value instanceof fc.Arbitrary ? value : fc.constant(value));
const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);

const int = (min, max) => fc.integer({ min, max });
const oneOf = (...values) => fc.constantFrom(...values);
const seed = fc.noShrink(fc.noBias(int(1, 2 ** 30)));

/** A numeric dtype, or one of those given. */
const dtype = (...dtypes) => oneOf(...(dtypes.length ? dtypes : ['float32', 'int32', 'bool']));

/** Enough elements for the parallel loop to split even a plain copy. */
const LARGE = 150_000;

/**
 * Mostly small shapes, with one axis often long enough for vectors and a tail. One in twelve has
 * no elements, unless `empty` is false. One in twenty-four has about `large`, unless that is false.
 */
function shape({ minRank = 0, maxRank = 4, maxDim = 5, empty = true, large = LARGE } = {}) {
  const axisLengths = [
    { weight: 11, arbitrary: fc.constant((length) => length) },
    { weight: 10, arbitrary: int(6, 70).map((length) => () => length) },
    { weight: empty ? 2 : 0, arbitrary: fc.constant(() => 0) },
    { weight: large ? 1 : 0, arbitrary: fc.constant((_, others) => Math.ceil(large / others) | 1) },
  ];
  const ranks = fc.noBias(int(minRank, maxRank));
  const lengths = fc.array(fc.noBias(int(1, maxDim)), { minLength: maxRank, maxLength: maxRank });
  return fc
    .tuple(ranks, lengths, fc.nat(), fc.oneof(...axisLengths))
    .map(([rank, all, choice, resize]) => {
      const dims = all.slice(0, rank);
      const axis = choice % rank;
      return dims.map((length, i) =>
        i === axis ? resize(length, sizeOf(dims) / length || 1) : length,
      );
    });
}

/** A shape that broadcasts to `full`: some axes are 1, and some leading ones are missing. */
function broadcastingTo(full) {
  return fc
    .tuple(int(0, full.length), fc.tuple(...full.map((length) => oneOf(length, 1))))
    .map(([missing, dims]) => dims.slice(missing));
}

/** Two shapes that broadcast together. Takes the options of `shape`. */
const broadcastPair = (options) =>
  shape(options).chain((full) => {
    const operand = fc.oneof(fc.constant(full), broadcastingTo(full));
    return fc.tuple(operand, operand);
  });

/** A sample (see samples.cjs). The shape and each option may be a value or an arbitrary. */
function data(dims = shape(), options = {}) {
  const fields = Object.entries({ seed, ...options }).map(([name, value]) => [name, lift(value)]);
  return fc
    .tuple(lift(dims), fc.record(Object.fromEntries(fields)))
    .map(([chosen, settings]) => sample(chosen, settings));
}

/** Two samples of one dtype whose shapes broadcast together. */
const dataPair = (shapes = broadcastPair(), { dtype = 'float32', ...options } = {}) =>
  fc
    .tuple(lift(shapes), lift(dtype))
    .chain(([pair, dtype]) => fc.tuple(...pair.map((dims) => data(dims, { ...options, dtype }))));

module.exports = { broadcastPair, broadcastingTo, data, dataPair, dtype, int, oneOf, seed, shape };

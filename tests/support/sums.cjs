// A reference for results that are sums, with the error that float32 may make in each.
const { expectValues } = require('./compare.cjs');

/** The most by which one float32 operation errs, relative to its result. */
const ROUNDOFF = 2 ** -24;

/** For a function that is within so many units in the last place, beside a rounded reference. */
const withinUlps = (units) => ({ relative: (2 * units + 1) * ROUNDOFF, absolute: 2 ** -126 });

class Sums {
  constructor(size) {
    [this.values, this.magnitudes, this.terms] = [0, 1, 2].map(() => new Float64Array(size));
  }

  add(index, term) {
    this.values[index] += term;
    this.magnitudes[index] += Math.abs(term);
    this.terms[index]++;
  }

  /** In any order, a term passes through an addition for each other, and `roundings` of its own. */
  expect(actual, { roundings = 0 } = {}) {
    const absolute = this.magnitudes.map((sum, i) => sum * (this.terms[i] + roundings) * ROUNDOFF);
    expectValues(actual, this.values, { tolerance: { absolute } });
  }
}

module.exports = { ROUNDOFF, Sums, withinUlps };

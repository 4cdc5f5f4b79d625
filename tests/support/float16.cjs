// float16 by its definition, as a reference. Each is held as its bits.
const SIGN = 0x8000;
const INFINITY = 0x7c00;

/** For INFINITY it gives 2^16, which is what a number must be nearest to in order to overflow. */
function sizeOf(bits) {
  const [exponent, fraction] = [bits >> 10, (bits & 1023) / 1024];
  return exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
}

function fromHalf(bits) {
  const rest = bits & ~SIGN;
  const size = rest > INFINITY ? NaN : rest === INFINITY ? Infinity : sizeOf(rest);
  return bits & SIGN ? -size : size;
}

/** Bisects for the two neighbours, and takes the nearer or the even one. */
function toHalf(value) {
  if (Number.isNaN(value)) return 0x7e00;
  const size = Math.abs(value);
  let [below, above] = [0, INFINITY];
  while (above - below > 1) {
    const middle = (below + above) >> 1;
    if (sizeOf(middle) <= size) below = middle;
    else above = middle;
  }
  const halfway = (sizeOf(below) + sizeOf(above)) / 2;
  const bits = size < halfway || (size === halfway && below % 2 === 0) ? below : above;
  return value < 0 || Object.is(value, -0) ? bits | SIGN : bits;
}

module.exports = { fromHalf, toHalf };

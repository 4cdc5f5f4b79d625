/** Keys's cubic kernel, whose slope at a distance of 1 is `a`. */
function cubic(distance, a) {
  const d = Math.abs(distance);
  if (d <= 1) return (a + 2) * d ** 3 - (a + 3) * d ** 2 + 1;
  return d < 2 ? a * (d - 1) * (d - 2) ** 2 : 0;
}

module.exports = { cubic };

// Structuring elements, as rows of 0 and 1.

/** A square of `size` rows, with 1 where `covers(x, y)`, counted from the centre, and else 0. */
export function drawElement(size, covers) {
  const offsets = Array.from({ length: size }, (_, i) => i - (size - 1) / 2);
  return offsets.map((y) => offsets.map((x) => Number(covers(x, y))));
}

export const disc = (radius) => (x, y) => Math.hypot(x, y) < radius + 0.5;
export const ring = (radius) => (x, y) => Math.abs(Math.hypot(x, y) - radius) < 0.5;

/** The usual shapes for `morphology`. */

/** Rows of cells. Those that are not 0 are in the element. */
export interface StructuringElement {
  data: ArrayLike<number | boolean>;
  width: number;
  height: number;
}

type Drawn = StructuringElement & { data: Uint8Array };

function draw(
  shape: string,
  width: number,
  height: number,
  contains: (column: number, row: number) => boolean,
): Drawn {
  if (![width, height].every((side) => Number.isInteger(side) && side > 0)) {
    throw new Error(
      `${shape}: width is ${width} and height is ${height}, but both must be positive integers`,
    );
  }
  const data = new Uint8Array(width * height);
  for (let i = 0; i < data.length; i++) data[i] = +contains(i % width, Math.floor(i / width));
  return { data, width, height };
}

/** Every cell. */
export const box = (width: number, height = width): Drawn => draw('box', width, height, () => true);

/** The row and the column of the origin. */
export const cross = (width: number, height = width): Drawn =>
  draw('cross', width, height, (column, row) => column === width >> 1 || row === height >> 1);

/** The cells within `width >> 1` of the centre, so 31 wide for a radius of 15. Or an ellipse. */
export const disc = (width: number, height = width): Drawn =>
  draw('disc', width, height, (column, row) => {
    const [a, b] = [width >> 1, height >> 1];
    const [x, y] = [column - (width - 1) / 2, row - (height - 1) / 2];
    return (x * b) ** 2 + (y * a) ** 2 <= (a * b) ** 2;
  });

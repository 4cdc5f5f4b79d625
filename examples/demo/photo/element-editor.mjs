// A grid of checkboxes on which to draw a structuring element, and buttons for the usual ones.
import { disc, drawElement, ring } from '../../elements.mjs';
import { create, find } from '../dom.mjs';

const SIZE = 11;

const PRESETS = {
  Disc: disc(4),
  Ring: ring(5),
  Square: () => true,
  Cross: (x, y) => Math.abs(x) === Math.abs(y),
  Dot: disc(0),
  Clear: () => false,
};

/** How many rows and columns each key moves by. */
const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -SIZE],
  End: [0, SIZE],
};

/** The `[row, column]` of each cell on the straight line between two, both included. */
function line(from, to) {
  const steps = Math.max(1, ...from.map((start, axis) => Math.abs(to[axis] - start)));
  return Array.from({ length: steps + 1 }, (_, step) =>
    from.map((start, axis) => Math.round(start + ((to[axis] - start) * step) / steps)),
  );
}

/** A stroke sets or clears cells, whichever changes its first one. */
function drawByPointer(grid, cells, onChange) {
  let stroke;
  function positionOf({ clientX, clientY }) {
    const { top, left, width, height } = grid.getBoundingClientRect();
    const fractions = [(clientY - top) / height, (clientX - left) / width];
    return fractions.map((fraction) => Math.floor(fraction * SIZE));
  }
  function extendStroke(to) {
    const changing = line(stroke.at, to)
      .map(([row, column]) => cells[row]?.[column])
      .filter((cell) => cell && cell.checked !== stroke.ink);
    for (const cell of changing) cell.checked = stroke.ink;
    stroke.at = to;
    if (changing.length > 0) onChange();
  }
  grid.onpointerdown = (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    const [row, column] = positionOf(event);
    stroke = { at: [row, column], ink: !cells[row]?.[column]?.checked };
    grid.setPointerCapture(event.pointerId);
    extendStroke(stroke.at);
  };
  grid.onpointermove = (event) => {
    if (event.isPrimary && grid.hasPointerCapture(event.pointerId)) extendStroke(positionOf(event));
  };
  // The click that ends a tap would toggle its cell again. One from the keyboard has no `detail`.
  grid.onclick = (event) => {
    if (event.detail > 0) event.preventDefault();
  };
}

/** One cell at a time is a stop for Tab, and the arrow keys move it. Space toggles any checkbox. */
function moveByKeyboard(grid, cells) {
  const all = cells.flat();
  const makeTabStop = (stop) => all.forEach((cell) => (cell.tabIndex = cell === stop ? 0 : -1));
  makeTabStop(all[all.length >> 1]);
  grid.addEventListener('focusin', ({ target }) => makeTabStop(target));
  grid.onkeydown = (event) => {
    if (!Object.hasOwn(MOVES, event.key)) return;
    event.preventDefault();
    const index = all.indexOf(event.target);
    const [row, column] = [Math.floor(index / SIZE), index % SIZE].map((position, axis) =>
      Math.min(SIZE - 1, Math.max(0, position + MOVES[event.key][axis])),
    );
    cells[row][column].focus();
  };
}

/** Returns the function that reads the element. */
export function editElement(onChange) {
  const grid = find('#grid');
  const cells = drawElement(SIZE, PRESETS.Disc).map((row, y) =>
    row.map((checked, x) =>
      create('input', { type: 'checkbox', checked, ariaLabel: `Row ${y + 1}, column ${x + 1}` }),
    ),
  );
  grid.style.setProperty('--size', SIZE);
  grid.append(...cells.flat());
  grid.onchange = onChange;
  drawByPointer(grid, cells, onChange);
  moveByKeyboard(grid, cells);

  for (const [name, covers] of Object.entries(PRESETS)) {
    const onclick = () => {
      drawElement(SIZE, covers).forEach((row, y) =>
        row.forEach((on, x) => (cells[y][x].checked = on)),
      );
      onChange();
    };
    find('#presets').append(
      create('button', { type: 'button', className: 'button', onclick }, name),
    );
  }
  return () => cells.map((row) => row.map((cell) => Number(cell.checked)));
}

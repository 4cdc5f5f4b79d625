// A grid of checkboxes on which to draw a structuring element, and buttons for the usual ones.
import { disc, drawElement, ring } from '../elements.mjs';
import { create, find } from './dom.mjs';

const SIZE = 11;

const PRESETS = {
  Disc: disc(4),
  Ring: ring(5),
  Square: () => true,
  Cross: (x, y) => Math.abs(x) === Math.abs(y),
  Dot: disc(0),
};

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

  // A stroke sets or clears cells, whichever changes its first one.
  let ink;
  function paint({ clientX, clientY }) {
    const cell = document.elementFromPoint(clientX, clientY);
    if (cell?.parentElement !== grid || cell.checked === ink) return;
    cell.checked = ink;
    onChange();
  }
  grid.onpointerdown = (event) => {
    ink = !event.target.checked;
    grid.setPointerCapture(event.pointerId); // Which also keeps the click from toggling the cell.
    paint(event);
  };
  grid.onpointermove = (event) => grid.hasPointerCapture(event.pointerId) && paint(event);
  grid.onchange = onChange;

  for (const [name, covers] of Object.entries(PRESETS)) {
    const onclick = () => {
      drawElement(SIZE, covers).forEach((row, y) =>
        row.forEach((on, x) => (cells[y][x].checked = on)),
      );
      onChange();
    };
    find('#presets').append(create('button', { className: 'button', onclick }, name));
  }
  return () => cells.map((row) => row.map((cell) => Number(cell.checked)));
}

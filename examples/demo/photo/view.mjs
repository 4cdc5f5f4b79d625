// Shows pictures and messages.
import { find } from '../dom.mjs';

const SVG = 'http://www.w3.org/2000/svg';

export function showPicture(id, { data, width, height }, { title, remark, pixelated = false }) {
  const canvas = Object.assign(find(`#${id} canvas`), { width, height });
  canvas.getContext('2d').putImageData(new ImageData(data, width, height), 0, 0);
  canvas.classList.toggle('pixelated', pixelated);
  const caption = [title, `${width}×${height}`, remark].filter(Boolean).join(', ');
  find(`#${id} figcaption`).textContent = caption;
}

export function clearResult(title) {
  const canvas = find('#after canvas');
  canvas.getContext('2d').reset();
  find('#after figcaption').textContent = title;
  showOverlay();
}

function path(className, steps, width) {
  const element = document.createElementNS(SVG, 'path');
  const attributes = { class: className, d: steps.join(''), 'stroke-width': width };
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Draws each `{points, lines}` over the result, in its pixels. Vectors stay sharp at any size. */
export function showOverlay(figures = []) {
  const { width, height } = find('#after canvas');
  const paths = figures.flatMap(({ points, lines }) => {
    // Dots in proportion to what they mark, so that those of a small face do not merge.
    const rows = points.map(([, y]) => y);
    const dot = Math.max(height / 600, (Math.max(...rows) - Math.min(...rows)) / 60);
    const strokes = lines.map(([from, to]) => `M${from}L${to}`);
    const dots = points.map((point) => `M${point}h0`);
    return [path('lines', strokes, dot / 2), path('points', dots, dot)];
  });
  find('#overlay').setAttribute('viewBox', `0 0 ${width} ${height}`);
  find('#overlay').replaceChildren(...paths);
}

/** A message in the middle of the result. */
export function showNotice(message, { offersRetry = false } = {}) {
  // A screen reader would repeat it for each frame of the camera.
  if (find('#notice p').textContent !== message) find('#notice p').textContent = message;
  find('#notice').hidden = !message;
  find('#retry').hidden = !offersRetry;
}

export function showEditor(isShown = false) {
  const editor = find('#element');
  const appears = isShown && editor.hidden;
  editor.hidden = !isShown;
  if (appears) editor.scrollIntoView({ block: 'nearest' });
}

export function showProblem(message) {
  find('#problem').textContent = message;
}

/** `main` is busy until the times are in, and the result until it has been drawn. */
export function showBusy({ result = false, times = result }) {
  find('#after').ariaBusy = result;
  find('main').ariaBusy = times;
}

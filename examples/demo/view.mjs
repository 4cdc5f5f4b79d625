// Shows pictures, times and messages.
import { formatNumber, formatThreads } from '../timing.mjs';
import { find } from './dom.mjs';

export function showPicture(
  id,
  { data, width, height },
  { title, remarks = [], pixelated = false },
) {
  const canvas = Object.assign(find(`#${id} canvas`), { width, height });
  canvas.getContext('2d').putImageData(new ImageData(data, width, height), 0, 0);
  canvas.classList.toggle('pixelated', pixelated);
  const caption = [title, `${width}×${height}`, ...remarks].filter(Boolean).join(', ');
  find(`#${id} figcaption`).textContent = caption;
}

/** Draws over the result, in its pixels' coordinates. Vectors stay sharp at any size. */
export function showOverlay({ points = [], lines = [] } = {}) {
  const { width, height } = find('#after canvas');
  find('#overlay').setAttribute('viewBox', `0 0 ${width} ${height}`);
  // Dots in proportion to what they mark, so that those of a small face do not merge.
  const rows = points.map(([, y]) => y);
  const dot = Math.max(height / 400, (Math.max(...rows) - Math.min(...rows)) / 60);
  find('#overlay').style.setProperty('--dot', `${dot}px`);
  find('#lines').setAttribute('d', lines.map(([from, to]) => `M${from}L${to}`).join(''));
  find('#points').setAttribute('d', points.map((point) => `M${point}h0`).join(''));
}

/** Takes `{ms, info}` for each lane that has been timed, by its id. */
export function showTimes(times) {
  const shortest = Math.min(...Object.values(times).map(({ ms }) => ms));
  for (const lane of document.querySelectorAll('.lane')) {
    const { ms, info } = times[lane.id] ?? {};
    lane.querySelector('.rate').textContent = info ? `${formatNumber(1000 / ms)} fps` : '…';
    lane.querySelector('.time').textContent = info ? `${formatNumber(ms)} ms` : '';
    lane.querySelector('.bar').style.width = `${info ? (100 * shortest) / ms : 0}%`;
    if (!info) continue;
    const textContent = [info.build, formatThreads(info.threads)].filter(Boolean).join(', ');
    Object.assign(lane.querySelector('.build'), { textContent, title: info.reason ?? '' });
  }
  const { compiled, incumbent } = times;
  find('#ratio').textContent = incumbent ? formatNumber(incumbent.ms / compiled.ms) : '…';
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

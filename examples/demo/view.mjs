// Shows pictures and times.
import { formatNumber, formatThreads } from '../timing.mjs';
import { find } from './dom.mjs';

export function showPicture(id, title, { data, width, height }, pixelated = false) {
  const canvas = Object.assign(find(`#${id}`), { width, height });
  canvas.getContext('2d').putImageData(new ImageData(data, width, height), 0, 0);
  canvas.classList.toggle('pixelated', pixelated);
  canvas.nextElementSibling.textContent = `${title}, ${width}×${height}`;
}

/** Takes each engine's reply. The incumbent's is missing while it computes. */
export function showTimes(ours, incumbent) {
  const longest = Math.max(ours.ms, incumbent?.ms ?? 0);
  for (const [id, reply] of Object.entries({ ours, incumbent })) {
    find(`#${id} .time`).textContent = reply ? `${formatNumber(reply.ms)} ms` : '…';
    if (!reply) continue;
    const { build, threads, reason = '' } = reply.info;
    const textContent = [build, formatThreads(threads)].filter(Boolean).join(', ');
    Object.assign(find(`#${id} small`), { textContent, title: reason });
    if (incumbent) find(`#${id} .bar`).style.width = `${(100 * reply.ms) / longest}%`;
  }
  find('#ratio').textContent = incumbent ? formatNumber(incumbent.ms / ours.ms) : '…';
}

// Shows the times of our package and its peer as bars.
import { formatMs, formatNumber, formatThreads, printable } from '../text.mjs';
import { create, find } from './dom.mjs';

export const OURS = 'tfjs-wasm-kernels';
export const INCUMBENT = '@tensorflow/tfjs-backend-wasm';

function laneOf({ id, name, ms, info, failure }, longest, blank) {
  const text = (className, textContent) => create('span', { className, textContent });
  const bar = create('span', { className: 'bar' });
  bar.style.width = `${ms ? (100 * ms) / longest : 0}%`;
  const setting = create('small', { title: info?.reason ?? '' });
  if (info?.build) setting.append(text('build', `${info.build}, `));
  if (info) setting.append(text('threads', formatThreads(info.threads)));
  const time = text('time', ms ? formatMs(ms) : failure ? 'failed' : blank);
  return create('div', { id, className: 'lane' }, text('name', name), setting, bar, time);
}

function verdictOf(lanes, remark) {
  const verdict = (className, ...parts) => create('p', { id: 'verdict', className }, ...parts);
  const failures = lanes
    .filter(({ failure }) => failure)
    .map(({ name, failure }) => `${name} failed. ${failure}`);
  if (failures.length > 0) return verdict('failure', printable(failures.join(' ')));
  const [ours, peer] = [lanes[0], lanes.at(-1)];
  if (!ours.ms || !peer.ms) return verdict('', remark ?? 'Timing…');
  const [threads, theirs] = [ours.info.threads, peer.info.threads];
  const terms = `${formatThreads(threads)} ${threads === theirs ? 'each' : `against ${theirs}`}`;
  const ratio = create('b', { id: 'ratio' }, formatNumber(peer.ms / ours.ms));
  return verdict('', ratio, ' times as fast, ', create('span', {}, `on ${terms}`));
}

/**
 * A lane is `{id, name}`, and later has `{ms, info}` or a `failure`. The first is held against the
 * last. A `remark` says why no times will come.
 */
export function showRace(lanes, remark) {
  const longest = Math.max(...lanes.map(({ ms = 0 }) => ms));
  find('#race').style.setProperty('--lanes', lanes.length);
  find('#race').replaceChildren(
    ...lanes.map((lane) => laneOf(lane, longest, remark ? '–' : '…')),
    verdictOf(lanes, remark),
  );
}

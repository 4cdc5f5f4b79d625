// Computes a choice of the menu, shows its result, and times it on each backend.
import { formatNumber } from '../timing.mjs';
import { Engine } from './engine.mjs';
import { showBusy, showOverlay, showPicture, showTimes } from './view.mjs';

/** Timing waits for a pause this long, so that it does not hold up the rest of a stroke. */
const PAUSE_MS = 250;

/** By the ids of their lanes. The first also computes what is shown. */
const ENGINES = {
  compiled: new Engine('compiled'),
  eager: new Engine('eager'),
  incumbent: new Engine('incumbent'),
};

const jobOf = ({ choice, element, read }) => ({ name: choice.name, element, pixels: read() });

const lacksElement = ({ choice, element }) => choice.usesElement && !element.flat().includes(1);

async function computeFrame(scene, signal, pace) {
  let job;
  const result = await ENGINES.compiled.run(() => (job = jobOf(scene)), signal);
  const unchanged = lacksElement(scene);
  const { pixels = job.pixels, overlay } = unchanged ? {} : result;
  const remarks = [
    unchanged && 'unchanged: the element is empty',
    overlay?.points.length === 0 && 'nobody found',
    pace,
  ];

  const { label: title, pixelated } = scene.choice;
  showPicture('before', job.pixels, { title: scene.isLive ? 'Camera' : 'Photo', pixelated });
  showPicture('after', pixels, { title, remarks, pixelated });
  showOverlay(overlay);
  signal.throwIfAborted();
}

/** One after the other, so that none takes a core from another. */
async function race(scene, signal) {
  const job = { ...jobOf(scene), budgetMs: scene.choice.budgetMs };
  const times = {};
  for (const [id, engine] of Object.entries(ENGINES)) {
    times[id] = await engine.run(() => job, signal);
    signal.throwIfAborted();
    showTimes(times);
  }
}

async function followCamera(scene, signal) {
  const start = performance.now();
  for (let frames = 0; ; frames++) {
    const rate = (1000 * frames) / (performance.now() - start);
    await computeFrame(scene, signal, frames > 0 && `shown at ${formatNumber(rate)} fps`);
    await new Promise(requestAnimationFrame);
  }
}

/** `scene` is `{choice, element, isLive, read}`. Rejects once `signal` says that it is out of date. */
export async function render(scene, signal) {
  showTimes({});
  await computeFrame(scene, signal, scene.isLive && 'paused for timing');
  showBusy({ times: true });
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  signal.throwIfAborted();
  await race(scene, signal);
  showBusy({});
  if (scene.isLive) await followCamera(scene, signal);
}

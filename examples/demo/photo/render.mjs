// Computes a choice of the menu, shows its result, and times it on each backend.
import { formatNumber } from '../../text.mjs';
import { INCUMBENT, OURS, showRace } from '../race.mjs';
import { Engine } from './engine.mjs';
import { showBusy, showNotice, showOverlay, showPicture, clearResult } from './view.mjs';

/** Timing waits for a pause this long, so that it does not hold up the rest of a stroke. */
const PAUSE_MS = 250;
/** The camera's rate is that of so many of the latest frames. */
const RECENT_FRAMES = 20;

const LANES = [
  { id: 'compiled', name: `${OURS}, compiled` },
  { id: 'eager', name: OURS },
  { id: 'incumbent', name: INCUMBENT },
].map((lane) => ({ ...lane, engine: new Engine(lane.id) }));

/** The first lane's also computes what is shown. */
const [{ engine: shownEngine }] = LANES;

const jobOf = ({ choice, element, read }) => ({ name: choice.name, element, pixels: read() });

const lacksElement = ({ choice, element }) => choice.usesElement && !element.flat().includes(1);

const showOriginal = ({ choice, isLive }, pixels) =>
  showPicture('before', pixels, {
    title: isLive ? 'Camera' : 'Photo',
    pixelated: choice.pixelated,
  });

async function computeFrame(scene, signal, remark) {
  const { label: title, pixelated, ifNothing } = scene.choice;
  let job;
  const result = await shownEngine.run('compute', () => (job = jobOf(scene)), signal);
  // A stroke's earlier steps are worth showing, but another effect's result is not.
  if (!scene.isChosen()) signal.throwIfAborted();
  const isEmpty = lacksElement(scene);
  const { pixels = job.pixels, overlay } = isEmpty ? {} : result;
  showOriginal(scene, job.pixels);
  showPicture('after', pixels, { title, remark, pixelated });
  showOverlay(overlay);
  if (isEmpty) showNotice('The element is empty, so the photo is unchanged.');
  else showNotice(overlay?.length === 0 ? ifNothing : '');
  signal.throwIfAborted();
}

/** Shows each frame of the camera at most once, so the rate is never more than the camera's. */
async function followCamera(scene, signal, goesOn = () => true) {
  let times = [];
  while (goesOn()) {
    const arriving = scene.nextFrame();
    times = [...times.slice(-RECENT_FRAMES), performance.now()];
    const rate = (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
    await computeFrame(scene, signal, times.length > 5 && `shown at ${formatNumber(rate)} fps`);
    await arriving;
  }
}

/** The camera goes on until the lane's backend has loaded, which it may never do. */
async function timeLane({ engine }, threads, scene, signal) {
  let isLoading = true;
  const loading = engine.load(scene.choice.name, threads).finally(() => (isLoading = false));
  loading.catch(() => {}); // It is awaited below.
  if (scene.isLive) {
    await followCamera(scene, signal, () => isLoading);
    await computeFrame(scene, signal, 'paused for timing');
  }
  const info = await loading;
  return { info, ms: await engine.run('time', () => scene.timedJob, signal) };
}

/** One after the other, so that none takes a core from another. */
async function race(scene, { threads }, signal) {
  const timedJob = { ...jobOf(scene), budgetMs: scene.choice.budgetMs };
  const lanes = [...LANES];
  for (const [i, lane] of LANES.entries()) {
    signal.throwIfAborted();
    const timing = timeLane(lane, threads, { ...scene, timedJob }, signal);
    lanes[i] = { ...lane, ...(await timing.catch(({ message }) => ({ failure: message }))) };
    signal.throwIfAborted();
    showRace(lanes);
  }
}

/** Leaves no figure or result that is not of the present choice. */
export function renderFailure(choice, error) {
  clearResult(choice.label);
  showNotice(`${choice.label} failed. ${error.message}`, { offersRetry: true });
  showRace(LANES, 'Nothing to time');
  showBusy({});
}

export function renderStart() {
  showNotice('');
  showRace(LANES);
  showBusy({ result: true });
}

/**
 * `scene` is `{choice, element, isChosen, isLive, read, nextFrame}`. Rejects once `signal` says that it is out
 * of date.
 */
export async function render(scene, signal) {
  showOriginal(scene, scene.read());
  const info = await shownEngine.load(scene.choice.name);
  await computeFrame(scene, signal);
  if (lacksElement(scene)) {
    showRace(LANES, 'Nothing to time');
  } else {
    showBusy({ times: true });
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    await race(scene, info, signal);
  }
  showBusy({});
  if (scene.isLive) await followCamera(scene, signal);
}

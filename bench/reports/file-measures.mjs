// Measures one model file on our side and the peer's, each in a fresh process or page.
import { distance, isUnderFloor } from '../distance.mjs';
import { externalFilesOf, locate } from '../locations.mjs';
import { median, timeInStep } from '../timing.mjs';

const MOST_ERROR = 1e-3;
const MOST_DRIFT = 1.25;
const MOST_STEPS = 2;
const VARIED_INPUTS = 8;

/** Resolves to a fresh contender that has given its first result. */
async function open(session, runtime, { file, drive }, ports) {
  const { host } = session;
  const path = await locate(file);
  const external = externalFilesOf(path).map((each) => ({
    name: each.name,
    location: host.share(each.path),
  }));
  const { ask } = await session.fileContender(runtime);
  return { ask, ...(await ask('open', { location: host.share(path), external }, drive, ports)) };
}

async function openBoth(session, { door, rival }, row) {
  await session.restart();
  const ours = await open(session, door, row);
  return [ours, await open(session, rival, row, ours.ports)];
}

const askEach = (pair, command) => Promise.all(pair.map(({ ask }) => ask(command)));

/** Two quantised results differ by their rounding, so each is held against the float model's. */
async function driftOf(session, { rival }, row, ports, [ours, theirs]) {
  await session.restart();
  const original = await open(session, rival, { ...row, file: row.original }, ports);
  const exact = await original.ask('outputs');
  return { value: distance(ours, exact) / distance(theirs, exact), limit: MOST_DRIFT };
}

const takesBytes = ({ inputs }) => inputs.some(({ dtype }) => dtype.endsWith('int8'));

/**
 * A quantised TFLite file has no float original. Our distance is held against that which the peer's
 * result moves when each input moves by a step. Both are rounding noise, so several inputs are pooled.
 */
async function stepsOf({ sizes }, [ours, theirs]) {
  const [apart, moved] = [[], []];
  for (let turn = 0; turn < VARIED_INPUTS; turn++) {
    const outputsOf = ({ ask }, moves) => ask('outputsOfVaried', sizes, turn, moves);
    const expected = await outputsOf(theirs, false);
    apart.push(distance(await outputsOf(ours, false), expected));
    moved.push(distance(await outputsOf(theirs, true), expected));
  }
  const value = Math.hypot(...apart) && Math.hypot(...apart) / Math.hypot(...moved);
  return { value, limit: MOST_STEPS };
}

const errorOf = (...results) => ({
  value: Math.max(...results.map(([ours, theirs]) => distance(ours, theirs))),
  limit: MOST_ERROR,
  isAbsolute: results.some(([, theirs]) => theirs.every(isUnderFloor)),
});

/** Resolves to the `error` of our results, and to pairs of figures, in which ours is the first. */
export async function measureFile(session, suite, row) {
  const starts = [];
  while (starts.length < session.effort.starts) starts.push(await openBoth(session, suite, row));
  const pair = starts.at(-1);
  const first = await askEach(pair, 'outputs');
  const ms = await timeInStep(pair, session.effort);
  const peakBytes = await askEach(pair, 'peakBytes');
  return {
    ms,
    peakBytes,
    firstMs: pair.map((_, side) => median(starts.map((each) => each[side].firstMs))),
    threads: pair.map(({ threads }) => threads),
    error: row.original
      ? await driftOf(session, suite, row, pair[0].ports, first)
      : suite.rival === 'litert' && takesBytes(pair[0].ports)
        ? await stepsOf(session, pair)
        : errorOf(first, await askEach(pair, 'outputs')),
  };
}

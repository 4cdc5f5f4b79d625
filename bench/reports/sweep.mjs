// Times each kernel's draws beside the incumbent, and lists the worst. sweep/index.cjs has the usage.
import { setTimeout } from 'node:timers/promises';
import { formatRatio, formatTime, progress } from '../output.mjs';
import { suites } from '../suites.cjs';
import { geometricMean } from '../timing.mjs';
import { contendersOf } from './comparison.mjs';

export const TARGET = 0.9;
export const SHORTEST_MS = 0.05; // The target is for draws that take the incumbent longer than this.
const LISTED = 10; // At least: every draw that is short of the target is listed.
const SLICE_MS = 2;
const PATIENCE_MS = 10_000;

// Most draws are far ahead, and a glance shows it. The rest get time for V8 to optimise them.
const GLANCE_ROUNDS = 2;
const CLOSE_ROUNDS = 20;
const FAR_AHEAD = 1.5;

/** Resolves to each contender's least time for a call, which other work on the host disturbs least. */
export async function leastTimes(pair, estimates, rounds) {
  const times = [...estimates];
  for (let round = 0; round < rounds; round++) {
    for (const [i, contender] of pair.entries()) {
      if (round > 0 && times[i] > SLICE_MS * rounds) continue;
      const count = Math.ceil(SLICE_MS / Math.max(times[i], 0.01));
      times[i] = Math.min(times[i], await contender.ask('time', count));
    }
  }
  return times;
}

async function measure(session, suite, name, seed) {
  const pair = await contendersOf(session, suite);
  const firstCalls = [];
  for (const each of pair) firstCalls.push((await each.ask('prepare', suite, name, seed)).ms);
  let times = await leastTimes(pair, firstCalls, GLANCE_ROUNDS);
  if (times[1] > SHORTEST_MS && times[1] < FAR_AHEAD * times[0]) {
    times = await leastTimes(pair, times, CLOSE_ROUNDS);
  }
  return { times, ratio: times[1] / times[0] };
}

async function hang() {
  await setTimeout(PATIENCE_MS, undefined, { ref: false });
  throw new Error(`No answer in ${PATIENCE_MS / 1000} s.`);
}

/** Resolves to the draw with its times and ratio, or with the `error` that stopped it. */
async function attempt(session, suite, name, seed) {
  const draw = { name: `${name} ${seed}`, text: suites[suite].rows[name].describe(seed) };
  progress(draw.name);
  try {
    return { ...draw, ...(await Promise.race([measure(session, suite, name, seed), hang()])) };
  } catch (error) {
    // A trap may have left a heap in any state. The incumbent's failures are none of ours.
    const theirs = error.message.startsWith('incumbent');
    if (!theirs) process.exitCode = 1;
    await session.restart(theirs ? 'incumbent' : undefined);
    return { ...draw, error: error.message };
  }
}

const byRatio = (a, b) => a.ratio - b.ratio;
const isLong = ({ times }) => times?.[1] > SHORTEST_MS;
const isShort = ({ ratio }) => ratio < TARGET;

export async function sweep(session, suite, names) {
  const { output, seeds } = session;
  const columns = ['timed', 'over 50 µs', `under ${TARGET}×`, 'lowest', 'mean'];
  const addKernel = output.table(await session.title(suite), columns, names);
  const all = [];
  for (const name of names) {
    const draws = [];
    for (const seed of seeds) draws.push(await attempt(session, suite, name, seed));
    const long = draws.filter(isLong);
    const counts = [draws.filter(({ times }) => times), long, long.filter(isShort)];
    const ratios = long.map(({ ratio }) => ratio);
    const summary = long.length > 0 ? [Math.min(...ratios), geometricMean(ratios)] : [];
    addKernel(name, [...counts.map(({ length }) => length), ...summary.map(formatRatio)]);
    all.push(...draws);
  }

  const worst = all
    .filter(isLong)
    .sort(byRatio)
    .filter((draw, place) => place < LISTED || isShort(draw));
  const listed = [...worst, ...all.filter(({ error }) => error)];
  if (listed.length === 0) return;
  const rowNames = listed.map(({ name }) => name);
  const add = output.table('The worst draws', ['ours', 'incumbent', 'ratio'], rowNames);
  for (const { name, text, times, ratio, error } of listed) {
    if (error) add(name, [], `${text} failed: ${error}`);
    else add(name, [...times.map(formatTime), formatRatio(ratio)], text);
  }
}

// What each tuned path and each pass is worth: the time and the memory of a row without it, beside
// those with it. Only the rows that take a path are timed.
import { formatBytes, formatRatio, formatTime, progress } from '../output.mjs';
import { suites } from '../suites.cjs';
import { interleave, median } from '../timing.mjs';
import { leastTimes, SHORTEST_MS, TARGET } from './sweep.mjs';

// A path earns its place by this gain in time or in memory, or by keeping a draw of the sweep from
// trailing the incumbent.
const LEAST_GAIN = 1.03;

const SLICE_MS = 8;
const SHARE_OF_EFFORT = 0.4;
const GLANCE_ROUNDS = 3;
const CLOSE_ROUNDS = 15;

/**
 * Calls `measure(path, sides, trials)` for each path that the row takes and can do without. The
 * first side has all paths, and the second lacks that one.
 */
async function forEachPathOf(session, row, measure) {
  const contender = suites[row[0]].compiles ? 'compiled' : 'ours';
  const sides = await Promise.all([1, 2].map((copy) => session.contender(contender, copy)));
  const full = await sides[0].ask('prepareWithout', undefined, ...row);
  for (const [path, count] of Object.entries(full.counts)) {
    if (!session.pathFilters.some((part) => path.includes(part))) continue;
    const without = await sides[1].ask('prepareWithout', path, ...row);
    if (without.counts[path] !== count) await measure(path, sides, [full, without]);
  }
}

/** The median of the ratios of adjacent slices, which a change in the machine's speed leaves alone. */
async function timeRatio(sides, trials, { timedMs, rounds }) {
  const samplers = sides.map((side, i) => {
    let { ms } = trials[i];
    return async () => (ms = await side.ask('time', Math.ceil(SLICE_MS / ms)));
  });
  // V8 has yet to optimise whatever takes the path's place.
  await interleave(samplers, { timedMs: timedMs * SHARE_OF_EFFORT ** 2, rounds: 1 });
  const [full, without] = await interleave(samplers, {
    timedMs: timedMs * SHARE_OF_EFFORT,
    rounds: 2 * rounds,
  });
  return { ms: median(full), gain: median(without.map((ms, i) => ms / full[i])) };
}

async function measureRows(session, rows, note) {
  const labels = rows.map(({ label }) => label);
  const title = await session.title('Rows without a path');
  const add = session.output.table(title, ['with all', 'time', 'memory'], labels);
  await session.eachRow(labels, add, (label) => {
    const { suite, name } = suites.paths.rows[label];
    return forEachPathOf(session, [suite, name], async (path, sides, trials) => {
      const { ms, gain } = await timeRatio(sides, trials, session.effort);
      const [bytes, bytesWithout] = trials.map((trial) => trial.bytes);
      add(label, [formatTime(ms), ...[gain, bytesWithout / bytes].map(formatRatio)], path);
      note(path).rows.push({
        label,
        gain,
        memoryGain: bytesWithout / bytes,
        saved: bytesWithout - bytes,
      });
    });
  });
}

/** Resolves to the times with a path, without it, and of the incumbent, if the path saves the draw. */
async function timesIfSaved(session, row, sides, times) {
  if (times[1] < LEAST_GAIN * times[0] || times[1] < SHORTEST_MS) return undefined;
  const incumbent = await session.contender('incumbent');
  const all = [...sides, incumbent];
  const trails = (ours, theirs) => theirs > SHORTEST_MS && theirs < TARGET * ours;
  try {
    const estimates = [...times, (await incumbent.ask('prepare', ...row)).ms];
    const [theirs] = await leastTimes([incumbent], estimates.slice(2), GLANCE_ROUNDS);
    if (!trails(times[1], theirs)) return undefined;
    const close = await leastTimes(all, [...times, theirs], CLOSE_ROUNDS);
    return trails(close[1], close[2]) && close[1] >= LEAST_GAIN * close[0] ? close : undefined;
  } catch (error) {
    // The incumbent's failures are none of ours.
    if (!error.message.startsWith('incumbent')) throw error;
    await session.restart('incumbent');
    return undefined;
  }
}

async function measureDraws(session, rows, note) {
  const labels = rows.flatMap(({ name }) => session.seeds.map((seed) => `${name} ${seed}`));
  const title = await session.title('Draws that trail the incumbent without a path');
  const add = session.output.table(title, ['with all', 'without', 'incumbent'], labels);
  for (const { suite, name } of rows) {
    for (const seed of session.seeds) {
      const [row, label] = [[suite, name, seed], `${name} ${seed}`];
      progress(label);
      await forEachPathOf(session, row, async (path, sides, trials) => {
        const times = await leastTimes(
          sides,
          trials.map(({ ms }) => ms),
          GLANCE_ROUNDS,
        );
        const saved = await timesIfSaved(session, row, sides, times);
        if (saved)
          add(label, saved.map(formatTime), `${path}: ${suites[suite].rows[name].describe(seed)}`);
        note(path).draws.push({ gain: times[1] / times[0], isSaved: Boolean(saved) });
      });
    }
  }
}

const greatest = (items, key) => items.toSorted((a, b) => b[key] - a[key])[0];

async function summarise(session, worth) {
  const columns = ['rows', 'best gain', 'most saved', 'draws', 'median gain', 'draws saved'];
  const add = session.output.table(await session.title('Worth of each path'), columns, [
    ...worth.keys(),
  ]);
  for (const [path, { rows, draws }] of worth) {
    const [fastest, leanest] = ['gain', 'memoryGain'].map((key) => greatest(rows, key));
    const savesMemory = leanest?.memoryGain >= LEAST_GAIN;
    const saved = draws.filter(({ isSaved }) => isSaved).length;
    const earns = fastest?.gain >= LEAST_GAIN || savesMemory || saved > 0;
    const cells = [
      rows.length,
      fastest && formatRatio(fastest.gain),
      savesMemory ? formatBytes(leanest.saved) : '',
      draws.length,
      draws.length > 0 ? formatRatio(median(draws.map(({ gain }) => gain))) : '',
      saved,
    ];
    add(path, cells, [fastest?.label, !earns && 'earns nothing here'].filter(Boolean).join(', '));
  }
}

export async function paths(session, suite, labels) {
  const known = await (await session.contender('ours')).ask('optionalPaths');
  const chosen = known.filter((path) => session.pathFilters.some((part) => path.includes(part)));
  if (chosen.length === 0) throw new Error(`No path matches. There are: ${known.join(', ')}.`);
  const worth = new Map(chosen.toSorted().map((path) => [path, { rows: [], draws: [] }]));
  const note = (path) => worth.get(path);
  const rows = labels.map((label) => ({ label, ...suites[suite].rows[label] }));
  const { timed, swept } = Object.groupBy(rows, (row) =>
    row.suite === 'sweep' ? 'swept' : 'timed',
  );
  if (timed) await measureRows(session, timed, note);
  if (swept) await measureDraws(session, swept, note);
  await summarise(session, worth);
}

// Where a model's time goes, by kernel and by kernel and shapes, beside the rival's.
import { formatRatio, formatTime } from '../output.mjs';
import { suites } from '../suites.cjs';
import { interleave, median, warmUp } from '../timing.mjs';
import { contendersOf } from './comparison.mjs';

const OUTSIDE = '(outside kernels)';
const MOST_ROWS = 30;

/** Groups each run's calls by `keyOf`, and returns each group's count and median time. */
function summarise(runs, keyOf) {
  const groups = new Map();
  runs.forEach(({ total, calls }, run) => {
    const outside = { kernel: OUTSIDE, ms: calls.reduce((rest, { ms }) => rest - ms, total) };
    for (const call of [...calls, outside]) {
      const key = keyOf(call);
      if (!groups.has(key)) groups.set(key, { count: 0, times: runs.map(() => 0) });
      groups.get(key).times[run] += call.ms;
      if (run === 0) groups.get(key).count++;
    }
  });
  return new Map([...groups].map(([key, { count, times }]) => [key, { count, ms: median(times) }]));
}

async function profileRow(session, suite, name) {
  const { effort, output } = session;
  const { rival } = suites[suite];
  const pair = await contendersOf(session, suite);
  for (const contender of pair) {
    await contender.ask('prepare', suite, name);
    await warmUp(contender, effort);
  }
  const runs = await interleave(
    pair.map((contender) => () => contender.ask('profile')),
    effort,
  );
  const totals = runs.map((each) => median(each.map((run) => run.total)));

  const views = {
    kernel: ({ kernel }) => kernel,
    shape: ({ kernel, shapes = '' }) => `${kernel} ${shapes}`,
  };
  for (const [view, keyOf] of Object.entries(views)) {
    const [ours, theirs] = runs.map((each) => summarise(each, keyOf));
    const slowest = [...ours].sort(([, a], [, b]) => b.ms - a.ms).slice(0, MOST_ROWS);
    const add = output.table(
      await session.title(`${name} by ${view}`),
      ['calls', 'share', 'ours', rival, 'ratio'],
      slowest.map(([key]) => key),
    );
    const addTimes = (key, count, ms, rivalMs) =>
      add(key, [
        count,
        `${((100 * ms) / totals[0]).toFixed(1)}%`,
        formatTime(ms),
        ...(ms && rivalMs ? [formatTime(rivalMs), formatRatio(rivalMs / ms)] : []),
      ]);
    for (const [key, { count, ms }] of slowest) addTimes(key, count, ms, theirs.get(key)?.ms);
    addTimes('total', runs[0][0].calls.length, ...totals);
  }
}

export async function profile(session, suite, names) {
  for (const name of names) await profileRow(session, suite, name);
}

// Times the rows of a suite beside its rival, and holds the ratios against their targets.
import { formatRatio, formatThreads, formatTime } from '../output.mjs';
import { suites } from '../suites.cjs';
import { geometricMean, timeSideBySide } from '../timing.mjs';

const MEAN = 'geometric mean';
const TOLERANCE = 1e-2; // Of an output's largest magnitude: this catches a wrong result, no more.

/** Whether two contenders' samples of each output agree. */
const agree = (ours, theirs) =>
  theirs.every((expected, output) => {
    const limit = TOLERANCE * Math.max(...expected.map(Math.abs));
    return expected.every((value, i) => Math.abs(ours[output]?.[i] - value) <= limit);
  });

export const contendersOf = (session, suite) =>
  Promise.all(['ours', suites[suite].rival].map((id) => session.contender(id)));

async function measure(session, suite, name) {
  const pair = await contendersOf(session, suite);
  const firstCalls = await Promise.all(pair.map((each) => each.ask('prepare', suite, name)));
  const times = await timeSideBySide(pair, session.effort);
  return {
    times,
    ratio: times[1] / times[0],
    agrees: agree(...firstCalls.map((call) => call.values)),
  };
}

/** Resolves to what the chart needs. */
export async function compare(session, suite, names) {
  const { rows, rival, targets } = suites[suite];
  const [ours, theirs] = await contendersOf(session, suite);
  const { each, mean } = targets?.(ours.info) ?? {};
  const conditions = await session.conditions();
  const columns = ['ours', rival, 'ratio', 'target'];
  const title = `${await session.title(suite)} (${rival}: ${formatThreads(theirs.info.threads)})`;
  const add = session.output.table(title, columns, [...names, MEAN]);
  function addRatio(name, times, ratio, target, agrees = true) {
    const notes = [ratio < target && 'short', !agrees && 'results differ'].filter(Boolean);
    add(name, [...times, formatRatio(ratio), target && `${target}×`], notes.join(', '));
  }

  const measured = [];
  await session.eachRow(names, add, async (name) => {
    const { times, ratio, agrees } = await measure(session, suite, name);
    addRatio(name, times.map(formatTime), ratio, rows[name].target ?? each, agrees);
    measured.push({ name, ratio });
  });
  if (measured.length > 1) {
    const whole = measured.length === Object.keys(rows).length;
    const ratio = geometricMean(measured.map((row) => row.ratio));
    addRatio(MEAN, ['', ''], ratio, whole ? mean : undefined);
  }
  return { suite, conditions, rows: measured };
}

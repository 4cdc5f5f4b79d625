// Times the rows of a suite beside its rival, and holds the ratios against their targets.
import { formatRatio, formatThreads, formatTime } from '../output.mjs';
import { suites } from '../suites.cjs';
import { geometricMean, timeSideBySide } from '../timing.mjs';

const MEAN = 'geometric mean';
const CALLS_BEFORE_REPLAY = 3;
const TOLERANCE = 1e-2; // Of an output's largest magnitude: this catches a wrong result, no more.

/** Whether two contenders' samples of each output agree. */
const agree = (ours, theirs) =>
  theirs.every((expected, output) => {
    const limit = TOLERANCE * Math.max(...expected.map(Math.abs));
    const isClose = (a, b) => a === b || Math.abs(a - b) <= limit;
    return expected.every((value, i) => isClose(ours[output]?.[i], value));
  });

export const contendersOf = (session, suite) =>
  Promise.all(['ours', suites[suite].rival].map((id) => session.contender(id)));

/** The rival comes last, and may be one of ours. */
const timedIn = ({ rival, timed = ['ours'] }) => [...timed, rival];

/** Resolves to the time of each contender, the rival's last, and the ratio of each of ours. */
async function measure(session, suite, name) {
  const contenders = await Promise.all(timedIn(suites[suite]).map((id) => session.contender(id)));
  const firstCalls = await Promise.all(contenders.map((each) => each.ask('prepare', suite, name)));
  const values = firstCalls.map((call) => call.values);
  let agrees = values.every((each) => agree(each, values.at(-1)));
  if (suites[suite].compiles) {
    // The first calls record. All make as many, since a row may train.
    for (const each of contenders) await each.ask('time', CALLS_BEFORE_REPLAY);
    const later = await Promise.all(contenders.map((each) => each.ask('values')));
    agrees &&= agree(later.at(-2), later.at(-1));
  }
  const { batches = 1 } = suites[suite].rows[name];
  const times = (await timeSideBySide(contenders, session.effort)).map((time) => time / batches);
  return { times, ratios: times.slice(0, -1).map((time) => times.at(-1) / time), agrees };
}

/** Resolves to what the chart needs: of a suite that compiles, the compiled ratios. */
export async function compare(session, suite, names) {
  const { rows, rival, targets, compiles } = suites[suite];
  const [ours, theirs] = await contendersOf(session, suite);
  const { each, mean } = targets?.(ours.info) ?? {};
  const conditions = await session.conditions();
  const timed = timedIn(suites[suite]).map((id) => (compiles && id === 'ours' ? 'eager' : id));
  const columns = [...timed, ...(timed.length > 2 ? ['eager ratio'] : []), 'ratio', 'target'];
  const title = `${await session.title(suite)} (${rival}: ${formatThreads(theirs.info.threads)})`;
  const add = session.output.table(title, columns, [...names, MEAN]);
  function addRatios(name, times, ratios, target, agrees = true) {
    const notes = [ratios.at(-1) < target && 'short', !agrees && 'results differ'].filter(Boolean);
    add(name, [...times, ...ratios.map(formatRatio), target && `${target}×`], notes.join(', '));
  }

  const measured = [];
  await session.eachRow(names, add, async (name) => {
    const { times, ratios, agrees } = await measure(session, suite, name);
    addRatios(name, times.map(formatTime), ratios, rows[name].target ?? each, agrees);
    measured.push({ name, ratios, ratio: ratios.at(-1) });
  });
  if (measured.length > 1) {
    const whole = measured.length === Object.keys(rows).length;
    const means = measured[0].ratios.map((_, i) =>
      geometricMean(measured.map((row) => row.ratios[i])),
    );
    addRatios(
      MEAN,
      timed.map(() => ''),
      means,
      whole ? mean : undefined,
    );
  }
  return { suite, conditions, rows: measured };
}

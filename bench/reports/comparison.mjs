// Times the rows of a suite beside its rival, and holds the ratios against their targets.
import { formatRatio, formatThreads, formatTime, progress } from '../output.mjs';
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

async function measure({ contenders, effort }, suite, name) {
  const pair = await Promise.all(['ours', suites[suite].rival].map((id) => contenders.get(id)));
  const results = await Promise.all(pair.map((each) => each.ask('prepare', suite, name)));
  const [ours, theirs] = await timeSideBySide(pair, effort);
  return { name, ours, theirs, ratio: theirs / ours, agrees: agree(...results) };
}

/** Resolves to the rows that could be measured. */
export async function compare(session, suite, names) {
  const { contenders, output } = session;
  const { rows, rival, targets } = suites[suite];
  const { info } = await contenders.get('ours');
  const { each, mean } = targets?.(info) ?? {};
  const title = `${suite}: ${contenders.host.name}, ${info.build}, ${formatThreads(info.threads)}`;
  const add = output.table(title, ['ours', rival, 'ratio', 'target'], [...names, MEAN]);
  const addRatio = (name, times, ratio, target, ...notes) =>
    add(
      name,
      [...times, formatRatio(ratio), target && `${target}×`],
      [ratio < target && 'short', ...notes].filter(Boolean).join(', '),
    );

  const measured = [];
  for (const [index, name] of names.entries()) {
    progress(`${index + 1}/${names.length} ${name}`);
    try {
      const row = await measure(session, suite, name);
      const times = [row.ours, row.theirs].map(formatTime);
      addRatio(name, times, row.ratio, rows[name].target ?? each, !row.agrees && 'results differ');
      measured.push(row);
    } catch (error) {
      add(name, [], `failed: ${error.message}`);
      process.exitCode = 1;
      await contenders.close(); // A trap may have left a heap in any state.
    }
  }
  if (measured.length > 1) {
    const whole = measured.length === Object.keys(rows).length;
    const ratio = geometricMean(measured.map((row) => row.ratio));
    addRatio(MEAN, ['', ''], ratio, whole ? mean : undefined);
  }
  return { title, rows: measured };
}

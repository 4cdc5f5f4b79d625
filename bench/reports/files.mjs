// Model files beside their format's own runtime: speed and results, then the first result and memory.
import { FLOOR } from '../distance.mjs';
import { absenceOf } from '../locations.mjs';
import { formatBytes, formatRatio, formatThreads, formatTime } from '../output.mjs';
import { hasVnni } from '../processor.mjs';
import { suites } from '../suites.cjs';
import { geometricMean } from '../timing.mjs';
import { measureFile } from './file-measures.mjs';
import { hasPeer } from './peers.mjs';

const MEAN = 'geometric mean';

/** Each `limit` is the most that ours may be of the peer's. */
const COSTS = [
  { subject: 'from bytes to the first result', key: 'firstMs', format: formatTime, limit: 0.6 },
  { subject: "the process's peak memory", key: 'peakBytes', format: formatBytes, limit: 0.7 },
];

const listed = (...notes) => notes.filter(Boolean).join(', ');
const formatError = (value) => (value < 0.01 ? value.toExponential(1) : value.toFixed(2));
const ratioCells = (ratio, target) => [formatRatio(ratio), target && `${target}×`];

function addSpeed(add, { name, ms, ratio, error, threads }, target, threadsInTitle) {
  const notes = listed(
    ratio < target && 'short',
    !(error.value <= error.limit) && 'results differ',
    error.isAbsolute && `its norm is under the floor of ${FLOOR}`,
    threads.some((count) => count !== threadsInTitle) &&
      `ran on ${threads.map(formatThreads).join(' and ')}`,
  );
  const errorCells = [formatError(error.value), error.limit];
  add(name, [...ms.map(formatTime), ...ratioCells(ratio, target), ...errorCells], notes);
}

function addCosts(add, measured, { key, format, limit }) {
  const addShare = (name, figures, share) =>
    add(name, [...figures, ...ratioCells(share, limit)], share > limit ? 'over' : '');
  const shareOf = ({ [key]: [ours, theirs] }) => ours / theirs;
  for (const row of measured) addShare(row.name, row[key].map(format), shareOf(row));
  if (measured.length > 1) addShare(MEAN, ['', ''], geometricMean(measured.map(shareOf)));
}

/** A name that is none of the suite's rows is a file's path. Resolves to what the chart needs. */
export async function compareFiles(session, suiteName, names) {
  if (!hasPeer(suiteName)) return undefined;
  const suite = suites[suiteName];
  const { rows, rival, targets, errorTitle = 'error' } = suite;
  const rowOf = (name) => rows[name] ?? { file: { given: name }, drive: ['madeUp', session.sizes] };
  const setting = { ...(await session.contender('ours')).info, vnni: hasVnni() };
  const conditions = await session.conditions();
  const table = (subject, ...columns) =>
    session.output.table(
      `${suiteName}, ${subject}: ${conditions}, ${setting.vnni ? 'with' : 'without'} VNNI`,
      ['ours', rival, ...columns],
      [...names, MEAN],
    );

  const add = table('a call', 'ratio', 'target', errorTitle, 'limit');
  const measured = [];
  await session.eachRow(names, add, async (name) => {
    const row = rowOf(name);
    const absence =
      (await absenceOf(row.file)) ?? (row.original && (await absenceOf(row.original)));
    if (absence) return add(name, [], absence);
    const figures = await measureFile(session, suite, row);
    measured.push({ name, ...figures, ratio: figures.ms[1] / figures.ms[0] });
    addSpeed(add, measured.at(-1), targets(setting, row).each, setting.threads);
  });
  if (measured.length > 1) {
    const isWhole = measured.map(({ name }) => name).join() === Object.keys(rows).join();
    const target = isWhole ? targets(setting).mean : undefined;
    const mean = geometricMean(measured.map(({ ratio }) => ratio));
    add(MEAN, ['', '', ...ratioCells(mean, target)], mean < target ? 'short' : '');
  }
  for (const cost of COSTS.filter(({ key }) => measured[0]?.[key][0])) {
    addCosts(table(cost.subject, 'share', 'limit'), measured, cost);
  }
  return { suite: suiteName, conditions, rows: measured };
}

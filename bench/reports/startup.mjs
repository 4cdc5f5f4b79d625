// What a fresh process or page pays for its first inference, and the heap that it settles on.
import { formatBytes, formatRatio, formatTime } from '../output.mjs';
import { interleave, median } from '../timing.mjs';

const SETTLING_CALLS = 10;

const LINES = {
  'backend start': { key: 'startMs', format: formatTime },
  'first inference': { key: 'firstMs', format: formatTime },
  'start and first inference': { key: 'bothMs', format: formatTime, target: 1 },
  'first three inferences': { key: 'threeMs', format: formatTime },
  'settled heap': { key: 'heapBytes', format: formatBytes, target: 1 },
};

async function coldRun(session, id, suite, name) {
  await session.restart();
  const contender = await session.contender(id);
  const { startMs } = contender.info;
  const firstMs = (await contender.ask('prepare', suite, name)).ms;
  const threeMs = firstMs + 2 * (await contender.ask('time', 2));
  await contender.ask('time', SETTLING_CALLS);
  return {
    startMs,
    firstMs,
    threeMs,
    bothMs: startMs + firstMs,
    heapBytes: await contender.ask('heapBytes'),
  };
}

export async function startup(session, suite, [name]) {
  const title = await session.title(`${suite} of ${name}`);
  const add = session.output.table(
    title,
    ['eager', 'compiled', 'incumbent', 'eager ratio', 'target'],
    Object.keys(LINES),
  );
  await session.eachRow([name], add, async () => {
    const samplers = ['ours', 'compiled', 'incumbent'].map(
      (id) => () => coldRun(session, id, suite, name),
    );
    const runs = await interleave(samplers, session.effort);
    for (const [line, { key, format, target }] of Object.entries(LINES)) {
      const [ours, compiled, theirs] = runs.map((each) => median(each.map((run) => run[key])));
      const ratio = theirs / ours;
      const cells = [
        ...[ours, compiled, theirs].map(format),
        formatRatio(ratio),
        target && `${target}×`,
      ];
      add(line, cells, ratio < target ? 'short' : '');
    }
  });
}

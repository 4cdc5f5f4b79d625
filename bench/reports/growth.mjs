// How our time and scratch memory grow when a job becomes ten times larger.
import { formatBytes, formatRatio, formatTime } from '../output.mjs';
import { suites } from '../suites.cjs';
import { timeSideBySide } from '../timing.mjs';

const SCALES = [1, 10];
const CACHE_ALLOWANCE = 2; // The larger job may no longer fit the processor's caches.

export async function growth(session, suite, names) {
  const columns = ['time', 'time at 10×', 'growth', 'job needs', 'scratch', 'scratch at 10×'];
  const add = session.output.table(await session.title(suite), columns, names);
  await session.eachRow(names, add, async (name) => {
    // Fresh backends, so that no buffer is left over from another row.
    await session.restart();
    const pair = await Promise.all(SCALES.map((scale) => session.contender('ours', scale)));
    const firstCalls = await Promise.all(
      pair.map((each, i) => each.ask('prepare', suite, name, SCALES[i])),
    );
    const times = await timeSideBySide(pair, session.effort);
    const ratio = times[1] / times[0];
    const { needs } = suites[suite].rows[name];
    const scratch = firstCalls.map(({ scratchBytes }) => formatBytes(scratchBytes));
    const cells = [...times.map(formatTime), ...[ratio, needs].map(formatRatio), ...scratch];
    add(name, cells, ratio > CACHE_ALLOWANCE * needs ? 'grows too fast' : '');
  });
}

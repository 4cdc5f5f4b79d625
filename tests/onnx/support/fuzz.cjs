// Runs a worker that tries changed files, and checks all that it reports.
const { once } = require('node:events');
const { Worker } = require('node:worker_threads');
const { SEED } = require('./plain.cjs');

const RUNS_FACTOR = Number(process.env.TEST_RUNS_FACTOR ?? 1);
const HANG_MS = 60_000;

/** Defines the test. `prepare` resolves to more data for the worker, which ends by itself. */
function testChangedFiles(script, cases, prepare = () => ({})) {
  const count = Math.ceil(cases * RUNS_FACTOR);
  async function run() {
    // Only another thread can end one that hangs, or outlive its running out of memory.
    const worker = new Worker(script, {
      workerData: { ...(await prepare()), first: SEED * 1e6, count },
      resourceLimits: { maxOldGenerationSizeMb: 512 },
    });
    const [counts, faults] = [{ ran: 0, refused: 0, failed: 0 }, []];
    let current;
    const note = (fault) => faults.push(`${current}: ${fault}`);
    const watchdog = setTimeout(() => note('it hangs') && worker.terminate(), HANG_MS);
    worker.on('message', ({ starting, outcome, fault, grown }) => {
      watchdog.refresh();
      if (starting) return void (current = starting);
      counts[outcome]++;
      if (fault) note(fault);
      if (grown > 0) note(`it leaves ${grown} bytes`);
    });
    await once(worker, 'exit').catch((error) => note(error.stack));
    clearTimeout(watchdog);
    expect(faults).toEqual([]);
    expect(counts.ran + counts.refused).toBe(count);
    expect(Math.min(counts.ran, counts.refused)).toBeGreaterThan(count / 10);
  }
  test(`${count} changed files`, run, (2 + RUNS_FACTOR) * HANG_MS);
}

module.exports = { testChangedFiles };

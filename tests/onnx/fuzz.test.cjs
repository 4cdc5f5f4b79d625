// A changed model gives a result or an error of ours, and harms no other on its instance.
const { once } = require('node:events');
const { join } = require('node:path');
const { Worker } = require('node:worker_threads');
const { modelFile } = require('./support/files.cjs');
const MODELS = require('./support/fuzz-models.cjs');
const { runOnce, SEED } = require('./support/plain.cjs');

const RUNS_FACTOR = Number(process.env.TEST_RUNS_FACTOR ?? 1);
const CASES = Math.ceil(2000 * RUNS_FACTOR);
const HANG_MS = 60_000;

test.each(Object.entries(MODELS))('the model of %s runs as it is', async (_, model) => {
  const results = await runOnce(modelFile(model), model.feeds);
  expect(Object.keys(results)).toHaveLength(model.outputs.length);
});

test(
  `${CASES} changed models`,
  async () => {
    // Only another thread can end one that hangs, or outlive its running out of memory.
    const worker = new Worker(join(__dirname, 'support/fuzz-worker.cjs'), {
      workerData: { first: SEED * 1e6, count: CASES },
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
    expect(counts.ran + counts.refused).toBe(CASES);
    expect(Math.min(counts.ran, counts.refused)).toBeGreaterThan(CASES / 10);
  },
  (2 + RUNS_FACTOR) * HANG_MS,
);

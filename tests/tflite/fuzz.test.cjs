// A changed file gives a result or an error of ours.
const { once } = require('node:events');
const { join } = require('node:path');
const { Worker } = require('node:worker_threads');
const { SEED } = require('../onnx/support/plain.cjs');
const detection = require('./support/detection-models.cjs');
const { feedsOf, floats, op, weights } = require('./support/files.cjs');
const { useLitert, write } = require('./support/litert.cjs');
const OPS = require('./support/op-models.cjs');
const { exact, modelsOf } = require('./support/quantized-models.cjs');
const { pruned, sparse } = require('./support/sparse.cjs');
const { control, recurrent } = require('./support/stateful-models.cjs');

const RUNS_FACTOR = Number(process.env.TEST_RUNS_FACTOR ?? 1);
const CASES = Math.ceil(600 * RUNS_FACTOR);
const HANG_MS = 60_000;

const blocks = op('DENSIFY', [sparse(pruned(weights(4, 6), 5), { blocks: { 1: 2 } })]);
const MODELS = [
  OPS,
  control,
  recurrent,
  detection.models,
  exact,
  modelsOf('int8'),
  { DENSIFY: op('ADD', [floats(6), blocks]) },
].flatMap(Object.entries);

useLitert();

test(
  `${CASES} changed files`,
  async () => {
    const originals = [];
    for (const [name, model] of MODELS) {
      const feeds = feedsOf(model).map(({ data, shape }) => ({ data, shape }));
      originals.push({ name, file: await write(model), feeds });
    }
    // Only another thread can end one that hangs, or outlive its running out of memory.
    const worker = new Worker(join(__dirname, 'support/fuzz-worker.cjs'), {
      workerData: { originals, build: globalThis.TEST_BUILD, first: SEED * 1e6, count: CASES },
      resourceLimits: { maxOldGenerationSizeMb: 512 },
    });
    const [counts, faults] = [{ ran: 0, refused: 0, failed: 0 }, []];
    let current;
    const note = (fault) => faults.push(`${current}: ${fault}`);
    const watchdog = setTimeout(() => note('it hangs') && worker.terminate(), HANG_MS);
    worker.on('message', ({ starting, outcome, fault }) => {
      watchdog.refresh();
      if (starting) return void (current = starting);
      counts[outcome]++;
      if (fault) note(fault);
      if (counts.ran + counts.refused + counts.failed === CASES) void worker.terminate();
    });
    await once(worker, 'exit').catch((error) => note(error.stack));
    clearTimeout(watchdog);
    expect(faults).toEqual([]);
    expect(counts.ran + counts.refused).toBe(CASES);
    expect(Math.min(counts.ran, counts.refused)).toBeGreaterThan(CASES / 10);
  },
  (2 + RUNS_FACTOR) * HANG_MS,
);

// Tries changed models, and tells of each before it starts, so that a hang or a crash has a name.
const assert = require('node:assert');
const { parentPort, workerData } = require('node:worker_threads');
const { isOurs } = require('./errors.cjs');
const { modelFile } = require('./files.cjs');
const { changedModel } = require('./fuzz-changes.cjs');
const { floats, listed, seeded, SUM } = require('./plain.cjs');
const { bytesInUse, withSession } = require('./shared-instance.cjs');

/** The second run replays the plans of the first. */
const attempt = ({ file, feeds }) =>
  withSession(file, (run) => run(feeds).then(() => run(feeds))).then(
    () => ({ outcome: 'ran' }),
    (error) => (isOurs(error) ? { outcome: 'refused' } : { outcome: 'failed', fault: error.stack }),
  );

withSession(modelFile(SUM), async (run) => {
  const runGoodModel = async () =>
    assert.deepStrictEqual(listed(await run({ x: floats(1, 2, 3) })), { y: [11, 22, 33] });
  await runGoodModel();
  for (let seed = workerData.first; seed < workerData.first + workerData.count; seed++) {
    const changed = changedModel(seeded(seed));
    parentPort.postMessage({ starting: `seed ${seed}, ${changed.what}` });
    // A table of the module may grow once, but a leak grows each time.
    let [result, grown] = [undefined, 1];
    for (let tries = 0; tries < 4 && grown > 0; tries++) {
      const before = bytesInUse();
      result = await attempt(changed);
      await runGoodModel();
      grown = bytesInUse() - before;
    }
    parentPort.postMessage({ ...result, grown });
  }
});

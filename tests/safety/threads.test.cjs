// Threads change how long a call takes, and nothing else.
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { once } = require('node:events');
const converter = require('@tensorflow/tfjs-converter');
const { compileModels } = require('tfjs-wasm-kernels');
const { models } = require('../../bench/models.cjs');
const { has } = require('../support/builds.cjs');
const { build, pathsTaken, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { SIZES, fingerprints } = require('./programs/index.cjs');

async function fingerprintsOn(threads) {
  await startBackend({ threads });
  try {
    let prints;
    const paths = pathsTaken(() => (prints = [SIZES.deep, SIZES.large].map(fingerprints)));
    expect(paths.includes('threads/shared')).toBe(threads > 1);
    return prints;
  } finally {
    stopBackend();
  }
}

(has(build, 'threads') ? describe : describe.skip)('a threaded build', () => {
  let onOneThread;
  beforeAll(async () => void (onOneThread = await fingerprintsOn(1)));

  test.each([2, 3, 8])(
    'gives the same bits on %i threads as on one',
    async (threads) => {
      expect(await fingerprintsOn(threads)).toEqual(onOneThread);
    },
    300_000,
  );

  test.each(['facemesh', 'movenet_lightning'])(
    'replays %s with the same bits on any number',
    async (name) => {
      const replayOn = async (threads) => {
        await startBackend({ threads });
        const undo = compileModels(converter);
        try {
          const run = await models[name].make({ ...tf, ...converter });
          const results = [run(), run()];
          expect(pathsTaken(() => results.push(run()))).toContain('plan/bands');
          return [results[2]]
            .flat()
            .map((each) => Buffer.from(each.dataSync().buffer).toString('base64'));
        } finally {
          undo();
          stopBackend();
        }
      };
      const onOne = await replayOn(1);
      for (const threads of [2, 5]) expect(await replayOn(threads)).toEqual(onOne);
    },
  );

  test('carries on when a worker has been terminated from outside', async () => {
    const workers = [];
    const watch = ({ worker }) => workers.push(worker);
    subscribe('worker_threads', watch);
    await startBackend({ threads: 3 });
    unsubscribe('worker_threads', watch);
    const sum = () => tf.tidy(() => tf.sum(tf.exp(tf.zeros([1 << 20]))).arraySync());
    try {
      expect(workers).toHaveLength(2);
      for (const worker of workers) {
        expect(sum()).toBe(1 << 20);
        await worker.terminate();
      }
      expect(pathsTaken(() => expect(sum()).toBe(1 << 20))).not.toContain('threads/shared');
    } finally {
      stopBackend();
    }
  });

  test('leaves no worker behind after fifty backends', async () => {
    const exits = [];
    const watch = ({ worker }) => exits.push(once(worker, 'exit'));
    subscribe('worker_threads', watch);
    for (let i = 0; i < 50; i++) {
      await startBackend({ threads: 2 });
      expect(tf.tidy(() => tf.sum(tf.ones([1 << 18])).arraySync())).toBe(1 << 18);
      stopBackend();
    }
    unsubscribe('worker_threads', watch);
    // Workers do not keep the process alive, so the test's own timeout has to.
    expect(await Promise.all(exits)).toHaveLength(50);
  });
});

// Threads change how long a call takes, and nothing else.
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { once } = require('node:events');
const converter = require('@tensorflow/tfjs-converter');
const { compileModels } = require('tfjs-wasm-kernels');
const { models } = require('../../fixtures/models.cjs');
const { has } = require('../support/builds.cjs');
const { build, pathsTaken, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { SIZES, fingerprints } = require('./programs/index.cjs');

/** The module's clock. It stands still unless a test moves it, so that workers are never rested. */
const clock = { now: 0, step: 0 };
beforeAll(() => {
  jest.spyOn(performance, 'now').mockImplementation(() => (clock.now += clock.step));
});
afterEach(() => void (clock.step = 0));
afterAll(() => jest.restoreAllMocks());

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

async function startAndGetWorkers(threads) {
  const workers = [];
  const watch = ({ worker }) => workers.push(worker);
  subscribe('worker_threads', watch);
  await startBackend({ threads });
  unsubscribe('worker_threads', watch);
  return workers;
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

  test.each(['movenet_lightning'])('replays %s with the same bits on any number', async (name) => {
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
  });

  describe('on a busy machine', () => {
    beforeEach(() => startBackend({ threads: 2 }));
    afterEach(stopBackend);

    function restsDuring(run, times) {
      const paths = pathsTaken(() => Array.from({ length: times }, () => void tf.tidy(run)));
      return paths.includes('threads/resting');
    }

    test('works alone after loops have stalled, and then tries again', () => {
      const x = tf.ones([1 << 16]);
      const run = () => tf.exp(x);
      clock.step = 5;
      expect(restsDuring(run, 2)).toBe(false);
      expect(restsDuring(run, 10)).toBe(true);
      clock.step = 0;
      expect(restsDuring(run, 1)).toBe(true);
      clock.now += 1000;
      expect(restsDuring(run, 10)).toBe(false);
      x.dispose();
    });

    test('does not take one large segment for a stall', () => {
      const [x, segments] = [tf.ones([1 << 16, 64]), tf.zeros([1 << 16], 'int32')];
      // About what one thread needs for all of it.
      clock.step = 3;
      expect(restsDuring(() => tf.unsortedSegmentSum(x, segments, 8), 30)).toBe(false);
      tf.dispose([x, segments]);
    });
  });

  test('carries on when a worker has been terminated from outside', async () => {
    const workers = await startAndGetWorkers(3);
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

  test('earns no credit against stalls from loops that no worker shared', async () => {
    const workers = await startAndGetWorkers(2);
    try {
      await workers[0].terminate();
      const x = tf.ones([1 << 16]);
      const paths = pathsTaken(() => {
        // Each stall of 5 ms is followed by loops that would make up for it, had they been shared.
        for (let i = 0; i < 400; i++) {
          clock.step = i % 40 === 0 ? 5 : 0.4;
          tf.exp(x).dispose();
        }
      });
      expect(paths).toContain('threads/resting');
      x.dispose();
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

// The installed package in each Node that it supports.
/* global probe */
const { inNode, NODES } = require('./support/node.cjs');
const { BEST, working } = require('./support/outcomes.cjs');
const { app, checkout, run, writeFiles } = require('./support/project.cjs');

describe.each([
  [20, working('simd-threads', 2, /no relaxed SIMD/)],
  [24, BEST],
])('Node %i', (version, threaded) => {
  const bare = { version, bare: true };

  test('require has threads, adds nothing to the process, and lets it end', async () => {
    const program = async () => {
      const tf = require('@tensorflow/tfjs-core');
      const known = Object.keys(globalThis);
      const result = await probe(tf, require('tfjs-wasm-kernels'));
      return {
        result,
        globals: Object.keys(globalThis).filter((name) => !known.includes(name)),
        listeners: ['uncaughtException', 'unhandledRejection'].flatMap((name) =>
          process.listeners(name),
        ),
      };
    };
    expect(await inNode(program, bare)).toEqual({
      outcome: { result: threaded, globals: [], listeners: [] },
      stderr: '',
    });
  });

  test.each(['main.mjs', 'main-with-module.mjs'])('import has threads in %s', async (file) => {
    const script = `import './${file}'; console.log(JSON.stringify(await outcome));`;
    const { stdout, stderr } = await run(NODES[version], ['--input-type=module', '--eval', script]);
    expect({ outcome: JSON.parse(stdout), stderr }).toEqual({ outcome: threaded, stderr: '' });
  });

  test('idle threads use no CPU', async () => {
    const program = async (tf, wasm) => {
      const { threads } = await probe(tf, wasm);
      // V8 may still be compiling in the background, so wait for a quiet interval.
      let microseconds = Infinity;
      for (let tries = 0; tries < 20 && microseconds > 3000; tries++) {
        const before = process.cpuUsage();
        await new Promise((resolve) => setTimeout(resolve, 300));
        const { user, system } = process.cpuUsage(before);
        microseconds = user + system;
      }
      return { threads, microseconds };
    };
    const { outcome } = await inNode(program, { version });
    expect(outcome.threads).toBe(2);
    expect(outcome.microseconds).toBeLessThanOrEqual(3000);
  });

  test('the heaps of disposed instances go, with no call of gc', async () => {
    const program = async () => {
      const { load } = require('tfjs-wasm-kernels/module');
      const megabytes = () => process.memoryUsage.rss() / 1e6;
      const start = megabytes();
      let peak = 0;
      for (let i = 0; i < 12; i++) {
        const instance = await load({ threads: 2 });
        instance.createTensor('float32', 50e6);
        peak = Math.max(peak, megabytes() - start);
        instance.dispose();
      }
      for (let tries = 0; tries < 50 && megabytes() - start > 150; tries++) {
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      return { peak, left: megabytes() - start };
    };
    // Each heap has 200 MB, and all together have 2,400.
    const { peak, left } = (await inNode(program, bare)).outcome;
    expect(peak).toBeGreaterThan(150);
    expect(peak).toBeLessThan(1500);
    expect(left).toBeLessThanOrEqual(150);
  });

  test('a worker_threads worker has threads of its own', async () => {
    const program = () => {
      const { Worker } = require('node:worker_threads');
      const source = `import('./main.mjs').then(() => outcome)
        .then((result) => require('node:worker_threads').parentPort.postMessage(result));`;
      return new Promise((resolve) => new Worker(source, { eval: true }).once('message', resolve));
    };
    expect(await inNode(program, bare)).toEqual({ outcome: threaded, stderr: '' });
  });

  test("a user's Jest test has threads, with default settings", async () => {
    const folder = app(`jest-${version}`);
    writeFiles(folder, {
      'package.json': '{}',
      'user.test.js': `require('../probe.js');
        test('computes', async () => {
          expect(await probe(require('@tensorflow/tfjs-core'), require('tfjs-wasm-kernels')))
            .toMatchObject({ computes: true, threads: 2 });
        });`,
    });
    const jest = require.resolve('jest/bin/jest', { paths: [checkout] });
    const { stderr } = await run(NODES[version], [jest], { cwd: folder });
    expect(stderr).toMatch(/Tests: +1 passed/);
    expect(stderr).not.toMatch(/did not exit|failed to exit/);
  });
});

test('require and import give one copy', async () => {
  const program = async (tf, wasm) => {
    const imported = await import('tfjs-wasm-kernels');
    return Object.keys(wasm)
      .filter((name) => imported[name] === wasm[name])
      .sort();
  };
  expect((await inNode(program)).outcome).toEqual([
    'BackendWasm',
    'compile',
    'compileModels',
    'extendOps',
    'getBuildInfo',
    'getThreadsCount',
    'setThreadsCount',
    'setWasmBinary',
    'setWasmPath',
    'setWasmPaths',
    'version_wasm',
  ]);
});

test('without WebAssembly tf.js picks another backend', async () => {
  const program = async (tf) => {
    require('@tensorflow/tfjs-backend-cpu');
    const started = await tf.setBackend('wasm');
    await tf.ready();
    return { started, backend: tf.getBackend(), sum: tf.add(1, 2).arraySync() };
  };
  const { outcome, stderr } = await inNode(program, { flags: ['--jitless'] });
  expect(outcome).toEqual({ started: false, backend: 'cpu', sum: 3 });
  expect(stderr).toMatch(/no WebAssembly/);
});

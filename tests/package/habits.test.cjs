// What users of @tensorflow/tfjs-backend-wasm do, done to the installed package.
/* global probe */
const { version } = require('../../package.json');
const { inNode } = require('./support/node.cjs');
const { BEST, working } = require('./support/outcomes.cjs');
const { app } = require('./support/project.cjs');

const DIST = app('node_modules/tfjs-wasm-kernels/dist/');
const THREE_FILES = ['', '-simd', '-threaded-simd'].map((name) => `tfjs-backend-wasm${name}.wasm`);

const outcomeOf = async (program, ...args) => (await inNode(program, { args })).outcome;

describe('flags', () => {
  test.each([
    ['WASM_HAS_SIMD_SUPPORT', 'scalar', 1],
    ['WASM_HAS_RELAXED_SIMD_SUPPORT', 'simd-threads', 2],
    ['WASM_HAS_MULTITHREAD_SUPPORT', 'relaxed-simd', 1],
  ])('%s tells what the host has, and false gives %s', async (flag, build, threads) => {
    const program = async (tf, wasm, name) => {
      const detected = await tf.env().getAsync(name);
      tf.env().set(name, false);
      return [detected, await probe(tf, wasm)];
    };
    expect(await outcomeOf(program, flag)).toEqual([true, working(build, threads, flag)]);
  });
});

describe('paths', () => {
  test('setWasmPath runs the one file that it names', async () => {
    const program = (tf, wasm, path) => (wasm.setWasmPath(path), probe(tf, wasm));
    expect(await outcomeOf(program, DIST + THREE_FILES[0])).toEqual(working('scalar', 1));
  });

  test('a map of the three files gives the best of them, and a shorter one is refused', async () => {
    const program = async (tf, wasm, files) => {
      const entries = files.map((file) => [
        file,
        require.resolve(`tfjs-wasm-kernels/dist/${file}`),
      ]);
      const refusal = await Promise.try(
        wasm.setWasmPaths,
        Object.fromEntries(entries.slice(1)),
      ).catch(String);
      wasm.setWasmPaths(Object.fromEntries(entries));
      return [refusal, await probe(tf, wasm)];
    };
    expect(await outcomeOf(program, THREE_FILES)).toEqual([
      expect.stringContaining(`no entries found for ${THREE_FILES[0]}`),
      working('simd-threads', 2),
    ]);
  });

  test.each([
    ['setWasmPaths', 'app:', BEST, 'app:tfjs-backend-wasm-threaded-relaxed-simd.wasm'],
    ['setWasmPath', `app:${THREE_FILES[1]}`, working('simd', 1), `app:${THREE_FILES[1]}`],
  ])("%s with usePlatformFetch uses the platform's fetch", async (setter, path, result, url) => {
    const program = async (tf, wasm, dist, name, location) => {
      const urls = [];
      // As on React Native and mini-programs, the answer is no genuine Response.
      tf.env().platform.fetch = async (asked) => {
        urls.push(asked);
        const bytes = Uint8Array.from(require('node:fs').readFileSync(asked.replace('app:', dist)));
        return { ok: true, status: 200, arrayBuffer: async () => bytes.buffer };
      };
      wasm[name](location, true);
      return [await probe(tf, wasm), urls];
    };
    expect(await outcomeOf(program, DIST, setter, path)).toEqual([result, [url]]);
  });

  const INCUMBENT = app('node_modules/@tensorflow/tfjs-backend-wasm/dist/');
  test.each([
    ['setWasmPaths', INCUMBENT],
    ['setWasmPaths', Object.fromEntries(THREE_FILES.map((file) => [file, INCUMBENT + file]))],
    ['setWasmPath', INCUMBENT + THREE_FILES[1]],
  ])("%s to the incumbent's files warns, and runs our own (%#)", async (setter, path) => {
    const program = (tf, wasm, name, place) => (wasm[name](place), probe(tf, wasm));
    expect(await inNode(program, { args: [setter, path] })).toEqual({
      outcome: BEST,
      stderr: expect.stringMatching(/its own is used[^]*another package's binary/),
    });
  });

  test.each(['bytes', 'a compiled module'])('setWasmBinary takes %s', async (form) => {
    const program = (tf, wasm, path, compile) => {
      const bytes = require('node:fs').readFileSync(path);
      wasm.setWasmBinary(compile ? new WebAssembly.Module(bytes) : bytes);
      return probe(tf, wasm);
    };
    expect(await outcomeOf(program, DIST + THREE_FILES[2], form !== 'bytes')).toEqual(
      working('simd-threads', 2),
    );
  });
});

describe('threads', () => {
  const v2 = (group, quota) => ({ [`/sys/fs/cgroup${group}/cpu.max`]: `${quota} 100000\n` });
  const v1 = (quota) => ({
    '/proc/self/cgroup': '5:cpuset:/\n4:cpu,cpuacct:/docker/a1\n0::/\n',
    '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': `${quota}\n`,
    '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
  });
  const nested = { '/proc/self/cgroup': '0::/a/b\n', ...v2('/a/b', 400000), ...v2('/a', 300000) };
  test.each([
    [3, 'no cgroups', 3, {}],
    [64, 'no quota', 8, v2('', 'max')],
    [64, 'a quota of 2.5', 2, v2('', 250000)],
    [64, 'a quota of 0.5', 1, v2('', 50000)],
    [64, "a parent group's quota of 3", 3, nested],
    [64, 'a quota of 2 under cgroups 1', 2, v1(200000)],
    [3, 'no quota under cgroups 1', 3, v1(-1)],
  ])('%i cores and %s give %i threads by default', async (cores, _, threads, cgroups) => {
    const program = async (count, files) => {
      const fs = require('node:fs');
      const { readFileSync } = fs;
      fs.readFileSync = (path, ...rest) =>
        files[path] ?? readFileSync(/^\/(proc|sys)\//.test(path) ? 'missing' : path, ...rest);
      require('node:os').availableParallelism = () => count;
      const { getThreadsCount } = require('tfjs-wasm-kernels');
      await require('@tensorflow/tfjs-core').setBackend('wasm');
      return getThreadsCount();
    };
    const options = { version: 20, bare: true, args: [cores, cgroups] };
    expect((await inNode(program, options)).outcome).toBe(threads);
  });

  test('setThreadsCount sets how many workers start; getThreadsCount throws until then', async () => {
    const program = async (tf, wasm) => {
      let workers = 0;
      process.on('worker', () => workers++);
      wasm.setThreadsCount(3);
      const early = await Promise.try(wasm.getThreadsCount).catch(String);
      await tf.setBackend('wasm');
      return { early, threads: wasm.getThreadsCount(), workers };
    };
    expect(await outcomeOf(program)).toEqual({
      early: expect.stringContaining('not initialized'),
      threads: 3,
      workers: 2,
    });
  });
});

describe('with tf.js', () => {
  test('tf.ready prefers the backend beside the all-in-one package, and layers run on it', async () => {
    const program = async () => {
      const tf = require('@tensorflow/tfjs');
      const { BackendWasm, version_wasm } = require('tfjs-wasm-kernels');
      await tf.ready();
      const relu = tf.layers.activation({ activation: 'relu' }).apply(tf.tensor([-1, 2]));
      return [tf.backend() instanceof BackendWasm, relu.add(1).arraySync(), version_wasm];
    };
    expect(await inNode(program, { bare: true })).toEqual({
      outcome: [true, [1, 3], version],
      stderr: '',
    });
  });

  test('tf.time, tf.profile and tf.memory report', async () => {
    const program = async (tf) => {
      await tf.setBackend('wasm');
      const x = tf.ones([100]);
      const time = await tf.time(() => tf.neg(x).dispose());
      const { kernels, newBytes } = await tf.profile(() => tf.neg(x));
      return { time, kernels, newBytes, memory: tf.memory() };
    };
    const ms = expect.any(Number);
    expect(await outcomeOf(program)).toMatchObject({
      time: { kernelMs: ms, wallMs: ms },
      kernels: [{ name: 'Neg', kernelTimeMs: ms, outputShapes: [[100]] }],
      newBytes: 400,
      memory: { numTensors: 2, numDataBuffers: 2, numBytes: 800, unreliable: false },
    });
  });

  test('live tensors of each dtype follow a switch of backends, there and back', async () => {
    const program = async (tf) => {
      require('@tensorflow/tfjs-backend-cpu');
      await tf.setBackend('wasm');
      const wasm = tf.backend();
      const tensors = [
        tf.tensor([0.5, 2]),
        tf.tensor([1, 2 ** 31 - 1], [2], 'int32'),
        tf.tensor([true, false]),
        tf.tensor(['a', 'ü']),
      ];
      const rounds = [];
      for (const backend of ['cpu', 'wasm']) {
        await tf.setBackend(backend);
        // The cpu backend can take a complex tensor from no other, so this one goes one way.
        if (backend === 'cpu') tensors.push(tf.tidy(() => tf.complex([1, 2], [3, 4])));
        const twice = (x) => tf.tidy(() => tf.concat([x, x]).dataSync().join());
        rounds.push({ values: tensors.map(twice), inWasm: wasm.numDataIds() });
      }
      tf.dispose(tensors);
      return { rounds, left: [wasm.numDataIds(), tf.findBackend('cpu').numDataIds()] };
    };
    const values = ['0.5,2', '1,2147483647', '1,0', 'a,ü', '1,3,2,4'].map((x) => `${x},${x}`);
    expect(await outcomeOf(program)).toEqual({
      rounds: [
        { values, inWasm: 0 },
        { values, inWasm: 5 },
      ],
      left: [0, 0],
    });
  });

  test('tf.removeBackend ends the workers and frees the heap, though a tensor lives', async () => {
    const program = async (tf, wasm) => {
      const pause = () => new Promise((resolve) => setTimeout(resolve, 50));
      let workers = 0;
      process.on('worker', (worker) => (workers++, worker.on('exit', () => workers--)));
      await probe(tf, wasm);
      globalThis.kept = tf.ones([10]);
      const memory = new WeakRef(tf.backend().wasm.wasmMemory);
      const state = () => ({ workers, heap: memory.deref() !== undefined });
      const before = state();
      tf.removeBackend('wasm');
      for (let tries = 0; tries < 100 && (workers > 0 || state().heap); tries++) {
        await pause();
        globalThis.gc();
      }
      return [before, state()];
    };
    expect((await inNode(program, { flags: ['--expose-gc'] })).outcome).toEqual([
      { workers: 1, heap: true },
      { workers: 0, heap: false },
    ]);
  });

  test.each([
    ['before', ['@tensorflow/tfjs-backend-wasm', 'tfjs-wasm-kernels']],
    ['after', ['tfjs-wasm-kernels', '@tensorflow/tfjs-backend-wasm']],
  ])('the incumbent, imported %s the package, is not mixed up with it', async (_, names) => {
    const program = async (packages) => {
      const tf = require('@tensorflow/tfjs-core');
      packages.forEach((name) => require(name));
      await tf.setBackend('wasm');
      const ours = tf.backend() instanceof require('tfjs-wasm-kernels').BackendWasm;
      return { ours, sum: tf.add([1, 2], 1).arraySync() };
    };
    const { outcome, stderr } = await inNode(program, { bare: true, args: [names] });
    expect(outcome).toEqual({ ours: true, sum: [2, 3] });
    expect(stderr).toMatch(/Import only one/);
  });
});

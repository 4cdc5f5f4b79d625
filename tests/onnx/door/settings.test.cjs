// What /onnx sets up once in a process. Each process here must also end by itself.
/* global failureOf */
const { dirname } = require('node:path');
const builds = require('../../../builds.json');
const { inNewProcess } = require('./support/processes.cjs');
const { sumAndProduct } = require('./support/small-models.cjs');

const { file, features } = builds[globalThis.TEST_BUILD];
const dist = dirname(require.resolve(`tfjs-wasm-kernels/dist/${file}.wasm`));

async function sumOf({ InferenceSession, Tensor }, model, options) {
  const session = await InferenceSession.create(model, options);
  return (await session.run({ x: new Tensor('float32', [1, 2], [1, 2]) })).sum.data.join();
}

describe.each([false, true])('with env.wasm.proxy = %s', (proxy) => {
  test('sessions that start at once share one instance, of numThreads threads', async () => {
    const program = async ({ env, InferenceSession }, model) => {
      let workers = 0;
      process.on('worker', () => workers++);
      await Promise.all([1, 2, 3].map(() => InferenceSession.create(model)));
      env.wasm.numThreads = 1;
      await InferenceSession.create(model);
      return { workers, threads: env.wasm.numThreads };
    };
    const threads = features.includes('threads') ? 3 : 1;
    expect(await inNewProcess({ proxy, numThreads: 3 }, program, sumAndProduct)).toEqual({
      // The proxy's threads are its own workers.
      workers: proxy ? 1 : threads - 1,
      threads,
    });
  });

  test("settings that name the peer's files, or only tune it, are ignored", async () => {
    const settings = {
      proxy,
      wasmPaths: '/nowhere/',
      wasmBinary: [0],
      simd: false,
      initTimeout: 1,
    };
    const options = {
      graphOptimizationLevel: 'disabled',
      executionMode: 'parallel',
      enableCpuMemArena: false,
      enableMemPattern: false,
      intraOpNumThreads: 3,
      logSeverityLevel: 0,
      preferredOutputLocation: 'cpu',
      extra: { session: { disable_prepacking: '1' } },
    };
    expect(await inNewProcess(settings, sumOf, sumAndProduct, options)).toBe('11,22');
  });

  test('setWasmPaths says where the binaries are, and may be corrected', async () => {
    const program = async ({ InferenceSession, setWasmPaths }, model, dist) => {
      setWasmPaths(`${dist}/nowhere/`);
      const failure = await failureOf(InferenceSession.create(model));
      setWasmPaths(require('node:url').pathToFileURL(`${dist}/`));
      return [failure, (await InferenceSession.create(model)).inputNames];
    };
    expect(await inNewProcess({ proxy }, program, sumAndProduct, dist)).toEqual([
      expect.stringContaining(`Could not use ${dist}/nowhere/`),
      ['x'],
    ]);
  });
});

test("the proxy needs no WebAssembly on the caller's thread", async () => {
  const program = `(...all) => (delete globalThis.WebAssembly, (${sumOf})(...all))`;
  expect(await inNewProcess({ proxy: true }, program, sumAndProduct)).toBe('11,22');
  await expect(inNewProcess({}, program, sumAndProduct)).rejects.toThrow('no WebAssembly');
});

test('a process waits for the answers of the proxy', async () => {
  const program = `(...all) => {
    process.exitCode = 1;
    (${sumOf})(...all).then(() => (process.exitCode = 0));
    return 'begun';
  }`;
  expect(await inNewProcess({ proxy: true }, program, sumAndProduct)).toBe('begun');
});

test('every subpath and kind of import gives the same objects', async () => {
  const program = async (ort) => {
    const forms = [];
    for (const subpath of ['', '/wasm', '/webgpu', '/all', '/inline', '/inline/wasm']) {
      const name = `tfjs-wasm-kernels/onnx${subpath}`;
      const imported = await import(require.resolve(name));
      forms.push(require(name), require(name).default, imported, imported.default);
    }
    const names = ['InferenceSession', 'Tensor', 'env', 'setWasmPaths'];
    return names.filter((name) => ort[name] && forms.every((form) => form[name] === ort[name]));
  };
  expect(await inNewProcess({}, program)).toEqual([
    'InferenceSession',
    'Tensor',
    'env',
    'setWasmPaths',
  ]);
});

test('the peer runs in the same process, with settings of its own', async () => {
  const program = `async (ours, model) => {
    const peer = require('onnxruntime-web');
    peer.env.wasm.numThreads = 1;
    const sums = await Promise.all([ours, peer].map((ort) => (${sumOf})(ort, model)));
    return [...sums, ours.env === peer.env, Object.keys(peer).filter((name) => !(name in ours))];
  }`;
  expect(await inNewProcess({}, program, sumAndProduct)).toEqual(['11,22', '11,22', false, []]);
});

// tfjs-wasm-kernels/module, from the installed package.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const builds = require('../../builds.json');
const { version } = require('../../package.json');
const {
  app,
  checkout,
  createProject,
  run,
  scratch,
  tarball,
  writeFiles,
} = require('./support/project.cjs');

const DIST = app('node_modules/tfjs-wasm-kernels/dist/');
const SCALAR = 'tfjs-backend-wasm.wasm';

const { load } = require(`${DIST}module.cjs`);

const loaded = [];
afterEach(() => loaded.splice(0).forEach((module) => module.dispose()));

async function start(options) {
  loaded.push(await load({ threads: 1, ...options }));
  return loaded.at(-1);
}

function transposed({ createTensor, kernels, readTensor }) {
  const [x, out] = [createTensor('int32', [1, 2, 3, 4, 5, 6]), createTensor('int32', 6)];
  kernels.Transpose(x, out, [2, 3], [1, 0]);
  return Array.from(readTensor(out));
}
const TRANSPOSED = [1, 4, 2, 5, 3, 6];

test('it runs where no TensorFlow.js is installed', async () => {
  const cwd = await createProject(scratch('bare'), tarball());
  writeFiles(cwd, { 'main.mjs': readFileSync(app('main-with-module.mjs')) });
  const script = 'import "./main.mjs"; console.log((await outcome).computes);';
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script], {
    cwd,
  });
  expect(stdout).toBe('true\n');
  await expect(
    run(process.execPath, ['--require', '@tensorflow/tfjs-core', '--eval', ''], { cwd }),
  ).rejects.toThrow('Cannot find module');
});

describe('load', () => {
  test.each(Object.keys(builds))('runs %s when asked to', async (build) => {
    const module = await start({ build });
    expect(module.info.build).toBe(build);
    expect(transposed(module)).toEqual(TRANSPOSED);
  });

  const bytes = readFileSync(DIST + SCALAR);
  test.each([
    ['a Buffer', { binary: bytes }],
    ['an ArrayBuffer', { binary: Uint8Array.from(bytes).buffer }],
    ['a view into more', { binary: Uint8Array.from([9, ...bytes, 9]).subarray(1, -1) }],
    ['a compiled module', { binary: new WebAssembly.Module(bytes) }],
    ['a map with a file URL', { paths: { [SCALAR]: pathToFileURL(DIST + SCALAR) } }],
    ['a fetch', { build: 'scalar', paths: 'app:', fetch: async () => new Response(bytes) }],
  ])('takes %s', async (_, options) => {
    const module = await start(options);
    expect(module.info.build).toBe('scalar');
    expect(transposed(module)).toEqual(TRANSPOSED);
  });

  const otherVersion = version.replace(/\d/g, '9');
  const relabelled = bytes.toString('latin1').replace(`"${version}"`, `"${otherVersion}"`);
  const incumbent = join(checkout, 'node_modules/@tensorflow/tfjs-backend-wasm/dist', SCALAR);
  test.each([
    ['a wrong path', undefined, 'no such file'],
    ['an HTML page', '\n<!doctype html>', 'an HTML page'],
    ['half a binary', bytes.subarray(0, bytes.length / 2), 'WebAssembly.compile'],
    ["the incumbent's binary", readFileSync(incumbent), "another package's binary"],
    ['another version', Buffer.from(relabelled, 'latin1'), `from version ${otherVersion}`],
  ])('rejects %s with its place, the cause and the cure', async (what, content, cause) => {
    const folder = scratch('broken', what);
    if (content) writeFiles(folder, { [SCALAR]: content });
    const { message } = await load({ paths: `${folder}/` }).catch((error) => error);
    expect(message.split('\n').find((line) => line.includes(join(folder, SCALAR)))).toContain(
      cause,
    );
    expect(message).toContain(`dist/ of tfjs-wasm-kernels ${version}`);
    expect(transposed(await start({ paths: DIST }))).toEqual(TRANSPOSED);
  });

  test.each([
    [{ threads: 0 }, /threads is 0/],
    [{ threads: 1.5 }, /threads is 1.5/],
    [{ build: 'fast' }, /build is fast, but must be one of .*scalar/],
    [{ paths: {} }, /map of paths has no/],
    [{ binary: 'file.wasm' }, /binary .* must be bytes or a WebAssembly.Module/],
  ])('rejects %j', (options, message) => expect(load(options)).rejects.toThrow(message));
});

describe('tensors', () => {
  let module;
  beforeEach(async () => (module = await start()));

  test.each([
    ['float32', [0.5, -0, NaN, Infinity], 4],
    ['int32', [2 ** 31 - 1, -(2 ** 31)], 2],
    ['bool', [1, 0, 1], 3],
    ['complex64', [1, 2, 3, 4], 2],
    ['float32', [], 0],
  ])('%s %j is made, read, written and freed', (dtype, values, count) => {
    const inUse = module.wasm._memory_in_use();
    const [made, zeros] = [values, count].map((from) => module.createTensor(dtype, from));
    expect(Array.from(module.readTensor(made))).toEqual(values);
    expect(Array.from(module.readTensor(zeros))).toEqual(values.map(() => 0));
    module.writeTensor(zeros, values);
    expect(Array.from(module.readTensor(zeros))).toEqual(values);
    [made, zeros].forEach(module.disposeTensor);
    expect(module.wasm._memory_in_use()).toBe(inUse);
    expect(() => module.readTensor(made)).toThrow(String(made));
    expect(() => module.disposeTensor(made)).toThrow(String(made));
  });

  test('bad arguments are named', () => {
    const id = module.createTensor('float32', 2);
    expect(() => module.createTensor('string', 1)).toThrow('dtype is string');
    expect(() => module.createTensor('float32', -1)).toThrow('count');
    expect(() => module.createTensor('float32', null)).toThrow('values are null');
    expect(() => module.createTensor('complex64', [1, 2, 3])).toThrow('4 values, but got 3');
    expect(() => module.writeTensor(id, [1])).toThrow('takes 2 values, but got 1');
    expect(() => module.readTensor(id + 0.5)).toThrow('32-bit integer');
    expect(() => module.cwrap('Dilation', 'number')).toThrow('no export named Dilation');
  });

  test('a refused call gives a status through cwrap, and throws through the bindings', () => {
    const x = module.createTensor('float32', [1, 2]);
    expect(module.cwrap('Neg', 'number', ['number', 'number'])(x, 12345)).toBe(2);
    expect(module.lastError()).toMatch(/^Neg: out.*12345/);
    expect(() => module.kernels.Neg(x, 12345)).toThrow(module.lastError());
  });

  test('after dispose, calls throw', () => {
    module.dispose();
    expect(() => module.createTensor('float32', 1)).toThrow('disposed');
    expect(() => module.kernels).toThrow('disposed');
  });
});

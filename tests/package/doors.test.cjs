// /model and /onnx, in a project that has installed the tarball and nothing else.
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { gzipSync } = require('node:zlib');
const { ISOLATED, pageOf, STRICT, useBrowser } = require('./support/browser.cjs');
const { doorFiles, DOORS, transpose, WORKING } = require('./support/doors.cjs');
const { NODES } = require('./support/node.cjs');
const { checkout, run, runTool, scratch, tarball, writeFiles } = require('./support/project.cjs');
const { startServer } = require('./support/server.cjs');

const { serve, visit } = useBrowser();

const cwd = scratch('doors');
const DIST = '/node_modules/tfjs-wasm-kernels/dist';
const ON_PAGE = ['model', 'onnx', 'proxy'];
const MODEL = { '/transpose.onnx': transpose };

beforeAll(async () => {
  writeFiles(cwd, { ...doorFiles, 'package.json': '{ "private": true }' });
  await run('npm', ['install', '--prefer-offline', '--no-audit', tarball()], { cwd });
});

async function expectWorking(url, binaries = [expect.stringContaining('.wasm')]) {
  expect(await visit(url)).toMatchObject({ outcome: WORKING, binaries, complaints: [] });
}

/** Resolves to the bundle of a script. */
async function withEsbuild(source, ...flags) {
  writeFiles(cwd, { 'entry.mjs': source });
  const args = ['entry.mjs', '--bundle', '--log-level=warning', ...flags];
  const { stdout, stderr } = await runTool('esbuild', args, { cwd, maxBuffer: Infinity });
  expect(stderr).toBe('');
  return stdout;
}

test('npm installs no TensorFlow.js with it', () => {
  expect(readdirSync(join(cwd, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual([
    'onnxruntime-common',
    'tfjs-wasm-kernels',
  ]);
});

describe.each(Object.keys(NODES))('Node %s', (version) => {
  async function expectRuns(file) {
    const script = `import('./${file}').then(async () => console.log(JSON.stringify(await outcome)));`;
    const { stdout, stderr } = await run(NODES[version], ['--eval', script], { cwd });
    expect([JSON.parse(stdout), stderr]).toEqual([WORKING, '']);
  }

  test.each(ON_PAGE)('runs %s with threads, and ends', (door) => expectRuns(`${door}.mjs`));

  test('runs the proxy from a server bundle', async () => {
    writeFiles(cwd, {
      'server.cjs': await withEsbuild("import './proxy.mjs';", '--platform=node'),
    });
    await expectRuns('server.cjs');
  });
});

describe('Vite', () => {
  beforeAll(() => {
    const input = DOORS.map((door) => `${door}.html`);
    const config = { server: { headers: ISOLATED }, build: { rollupOptions: { input } } };
    writeFiles(cwd, { 'vite.config.mjs': `export default ${JSON.stringify(config)};` });
  });

  describe('build', () => {
    const root = join(cwd, 'out/vite');
    let log;
    beforeAll(async () => (log = await runTool('vite', ['build', '--outDir', root], { cwd })));

    // On a busy machine it also reports how long its plug-ins took.
    test('does not warn of the package, or of the size of a chunk', () => {
      expect(log.stdout).toContain('built in');
      expect(log.stderr).not.toMatch(/tfjs-wasm-kernels|doesn't exist|\(!\)/);
    });

    test.each(DOORS)('runs %s with threads under a strict policy', async (door) =>
      expectWorking(`${await serve({ root, headers: STRICT })}/${door}.html`),
    );

    test.each(['model', 'onnx'])('%s downloads at most 500 KB, gzipped', async (door) => {
      const requests = [];
      const origin = await serve({ root, onRequest: (path) => requests.push(path) });
      await expectWorking(`${origin}/${door}.html`);
      const sizeOf = (path) => gzipSync(readFileSync(join(root, path))).length;
      const scripts = [...new Set(requests)].filter((path) => path.endsWith('.js'));
      const binaries = readdirSync(root, { recursive: true }).filter((path) =>
        path.endsWith('.wasm'),
      );
      const total = scripts.reduce(
        (sum, path) => sum + sizeOf(path),
        Math.max(...binaries.map(sizeOf)),
      );
      expect(total).toBeLessThanOrEqual(500_000);
    });
  });

  describe('dev server', () => {
    let vite;
    beforeAll(async () => {
      const program = join(checkout, 'node_modules/.bin/vite');
      vite = await startServer(program, ['--host', '127.0.0.1', '--port', '0'], { cwd });
    });
    afterAll(() => vite.stop());

    test.each(DOORS)('runs %s with threads', async (door) => {
      await expectWorking(`${vite.origin}/${door}.html`);
      expect(vite.log()).not.toMatch(/does not exist|error|warn/i);
    });
  });
});

describe('webpack', () => {
  const root = join(cwd, 'out/webpack');
  let stats;
  beforeAll(async () => {
    stats = await promisify(require('webpack'))({
      mode: 'production',
      context: cwd,
      entry: Object.fromEntries(DOORS.map((door) => [door, `./${door}.mjs`])),
      output: { path: root },
      optimization: { minimize: false },
      performance: false,
    });
  });

  test('has no warnings or errors', () => {
    expect(stats.toJson('errors-warnings')).toMatchObject({ warnings: [], errors: [] });
  });

  test.each(DOORS)('runs %s with threads under a strict policy', async (door) => {
    const files = { ...MODEL, '/': `<!doctype html><script src="/${door}.js"></script>` };
    await expectWorking(await serve({ root, headers: STRICT, files }));
  });
});

describe('esbuild', () => {
  const serveBundle = (bundle, site) =>
    serve({ root: cwd, files: { '/': pageOf('/main.js'), '/main.js': bundle }, ...site });

  test.each([
    ['model', 'model', 'esm'],
    ['onnx', 'onnx', 'esm'],
    ['proxy', 'onnx', 'esm'],
    ['proxy', 'onnx', 'iife'],
  ])('runs %s with /%s/inline, as %s', async (door, entry, format) => {
    const source = `import 'tfjs-wasm-kernels/${entry}/inline'; import './${door}.mjs';`;
    await expectWorking(
      await serveBundle(await withEsbuild(source, '--minify', `--format=${format}`)),
      [],
    );
  });

  test.each(['onnx', 'proxy'])('runs %s with setWasmPaths, under a strict policy', async (door) => {
    writeFiles(cwd, {
      'paths.mjs': `import { setWasmPaths } from 'tfjs-wasm-kernels/onnx'; setWasmPaths('${DIST}/');`,
    });
    const bundle = await withEsbuild(
      `import './paths.mjs'; import './${door}.mjs';`,
      '--format=esm',
    );
    await expectWorking(await serveBundle(bundle, { headers: STRICT }));
  });

  test.each(['onnx', 'proxy'])('with neither, the error of %s names the cure', async (door) => {
    const origin = await serveBundle(await withEsbuild(`import './${door}.mjs';`, '--format=esm'));
    await expect(visit(origin)).rejects.toThrow('/inline');
  });
});

describe('with no bundler', () => {
  function serveUnbundled(door, dist, headers) {
    const imports = {
      'tfjs-wasm-kernels/model': `${dist}/model.mjs`,
      'tfjs-wasm-kernels/onnx': `${dist}/onnx.mjs`,
    };
    const page = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>
      <script type="module" src="/${door}.mjs"></script>`;
    return serve({ root: cwd, files: { '/': page }, headers });
  }

  test.each(ON_PAGE)('%s needs only an import map', async (door) =>
    expectWorking(await serveUnbundled(door, DIST)),
  );

  test.each(ON_PAGE)('%s may come from another origin', async (door) => {
    const headers = {
      'Access-Control-Allow-Origin': '*',
      'Cross-Origin-Resource-Policy': 'cross-origin',
    };
    const cdn = await serve({ root: cwd, headers });
    await expectWorking(await serveUnbundled(door, cdn + DIST));
  });

  test.each(ON_PAGE)('%s has one thread without isolation', async (door) => {
    expect(await visit(await serveUnbundled(door, DIST, {}))).toMatchObject({
      outcome: { ...WORKING, threads: 1 },
      complaints: [],
    });
  });
});

describe.each([
  ['nodenext', 'nodenext', ['cts', 'mts']],
  ['preserve', 'bundler', ['mts']],
])('strict types under %s', (module, moduleResolution, extensions) => {
  function check(name, lib, source) {
    const files = extensions.map((extension) => `user.${extension}`);
    const compilerOptions = {
      module,
      moduleResolution,
      lib,
      strict: true,
      noEmit: true,
      types: [],
    };
    const folder = join(cwd, `types-${name}-${module}`);
    writeFiles(folder, {
      ...Object.fromEntries(files.map((file) => [file, source])),
      'tsconfig.json': JSON.stringify({ compilerOptions, files }),
    });
    return runTool('tsc', [], { cwd: folder });
  }

  test('/model needs no library but ES2020', () =>
    check(
      'model',
      ['es2020'],
      `import { loadModel, type Model } from 'tfjs-wasm-kernels/model';
      export { loadModel as inline } from 'tfjs-wasm-kernels/model/inline';
      export async function first(): Promise<[number, bigint]> {
        const model: Model = await loadModel('a.onnx', { onProgress: ({ loaded }) => loaded + 1 });
        const feeds = { x: { data: new Float32Array(1), shape: [1] } };
        // @ts-expect-error A feed is more than its data.
        model.run({ x: feeds.x.data });
        return [model.run(feeds).y.data[0], model.run<'int64'>(feeds).y.data[0]];
      }`,
    ));

  test("/onnx has the peer's, by name and as its default", () =>
    check(
      'onnx',
      ['es2020', 'dom'],
      `import ort, { env, InferenceSession, setWasmPaths, Tensor } from 'tfjs-wasm-kernels/onnx';
      export * as wasm from 'tfjs-wasm-kernels/onnx/wasm';
      export * as inline from 'tfjs-wasm-kernels/onnx/inline/webgpu';
      export async function first(): Promise<ort.Tensor> {
        env.wasm.proxy = ort.env.wasm.proxy;
        setWasmPaths('/dist/');
        const options: InferenceSession.SessionOptions = { executionProviders: ['wasm'] };
        const session: InferenceSession = await ort.InferenceSession.create('a.onnx', options);
        // @ts-expect-error A feed is a tensor.
        await session.run({ x: [1] });
        return (await session.run({ x: new Tensor('float32', [1]) })).y;
      }`,
    ));
});

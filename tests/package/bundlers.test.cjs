// The installed package through Vite, webpack and esbuild, and on into Chromium.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { ISOLATED, pageOf, STRICT, useBrowser } = require('./support/browser.cjs');
const { BEST, working } = require('./support/outcomes.cjs');
const { app, checkout, run, runTool, writeFiles } = require('./support/project.cjs');
const { NODES } = require('./support/node.cjs');
const { startServer } = require('./support/server.cjs');

const { serve, visit } = useBrowser();

async function expectBestBuildAlone(url) {
  expect(await visit(url)).toMatchObject({
    outcome: BEST,
    binaries: [expect.stringContaining('.wasm')],
    complaints: [],
  });
}

const ENTRIES = ['main.mjs', 'main-with-worker.mjs', 'main-with-module.mjs'];

describe('Vite', () => {
  const pages = ENTRIES.map((entry) => `${entry}.html`);
  beforeAll(() => {
    writeFiles(
      app(),
      Object.fromEntries(ENTRIES.map((entry, i) => [pages[i], pageOf(`/${entry}`)])),
    );
    // Chromium asks for it, and would complain.
    writeFiles(app(), { 'public/favicon.ico': '' });
    // Only the pages and the headers: nothing about the package.
    const config = { server: { headers: ISOLATED }, build: { rollupOptions: { input: pages } } };
    writeFiles(app(), { 'vite.config.mjs': `export default ${JSON.stringify(config)};` });
  });

  describe('build', () => {
    let log;
    beforeAll(async () => {
      const { stdout, stderr } = await runTool('vite', ['build', '--outDir', 'out/vite']);
      log = stdout + stderr;
    });

    test("does not complain of Node's modules or of missing files", () => {
      expect(log).toMatch(/built in/);
      expect(log).not.toMatch(/tfjs-wasm-kernels|doesn't exist/);
    });

    test.each(pages)('runs %s with threads under a strict policy', async (page) => {
      await expectBestBuildAlone(
        `${await serve({ root: app('out/vite'), headers: STRICT })}/${page}`,
      );
    });
  });

  describe('dev server', () => {
    let vite;
    beforeAll(async () => {
      const program = join(checkout, 'node_modules/.bin/vite');
      vite = await startServer(program, ['--host', '127.0.0.1', '--port', '0'], { cwd: app() });
    });
    afterAll(() => vite.stop());

    test.each(pages)('runs %s with threads', (page) =>
      expectBestBuildAlone(`${vite.origin}/${page}`),
    );
  });

  test('server-side rendering only registers the backend', async () => {
    writeFiles(app(), {
      'render.mjs': `
        import { engine } from '@tensorflow/tfjs-core';
        import 'tfjs-wasm-kernels';
        console.log(JSON.stringify([engine().backendNames(), Object.keys(engine().registry)]));`,
    });
    await runTool('vite', ['build', '--ssr', 'render.mjs', '--outDir', 'out/ssr']);
    const { stdout, stderr } = await run(process.execPath, ['out/ssr/render.mjs']);
    expect({ backends: JSON.parse(stdout), stderr }).toEqual({
      backends: [['wasm'], []],
      stderr: '',
    });
  });
});

describe('webpack', () => {
  const entries = [...ENTRIES, 'main-with-require.cjs'];
  let stats;
  beforeAll(async () => {
    stats = await promisify(require('webpack'))({
      mode: 'production',
      context: app(),
      entry: Object.fromEntries(entries.map((entry) => [entry, `./${entry}`])),
      output: { path: app('out/webpack') },
      // Minifying TensorFlow.js would take most of this file's time, and its size is not our doing.
      optimization: { minimize: false },
      performance: false,
    });
  });

  test('has no warnings or errors', () => {
    expect(stats.toJson('errors-warnings')).toMatchObject({ warnings: [], errors: [] });
  });

  test.each(entries)('runs %s with threads', async (entry) => {
    const files = { '/': `<!doctype html><script src="/${entry}.js"></script>` };
    // The regenerator runtime in the all-in-one package evaluates a string.
    const headers = entry.endsWith('.cjs') ? ISOLATED : STRICT;
    await expectBestBuildAlone(await serve({ root: app('out/webpack'), headers, files }));
  });
});

describe('esbuild', () => {
  beforeAll(() => {
    writeFiles(app(), {
      'esbuild-main.mjs': `
        import * as tf from '@tensorflow/tfjs-core';
        import * as wasm from 'tfjs-wasm-kernels';
        import './probe.js';
        wasm.setWasmPaths('/node_modules/tfjs-wasm-kernels/dist/');
        globalThis.outcome = probe(tf, wasm);`,
    });
  });

  test.each(['esm', 'iife'])(
    'runs as %s with setWasmPaths, under a strict policy',
    async (format) => {
      const out = `out/esbuild/${format}.js`;
      const flags = ['--bundle', '--minify', `--format=${format}`, `--outfile=${out}`];
      const { stderr } = await runTool('esbuild', [
        'esbuild-main.mjs',
        '--log-level=warning',
        ...flags,
      ]);
      expect(stderr).toBe('');
      const origin = await serve({ headers: STRICT, files: { '/': pageOf(`/${out}`) } });
      expect(await visit(origin)).toMatchObject({
        outcome: BEST,
        binaries: [expect.any(String)],
        complaints: [],
      });
    },
  );

  async function bundle(entry, ...flags) {
    const out = `out/esbuild/${entry}.cjs`;
    const args = [entry, '--bundle', '--log-level=warning', `--outfile=${out}`, ...flags];
    expect((await runTool('esbuild', args)).stderr).toBe('');
    return out;
  }

  describe('with no files beside the bundle', () => {
    async function visitBundle(entry, { headers, before } = {}) {
      const files = { '/': pageOf('/main.js'), '/main.js': readFileSync(app(await bundle(entry))) };
      return visit(await serve({ root: app('none'), headers, files }), before);
    }

    test('the error names the entry that holds a binary', async () => {
      const { outcome, complaints } = await visitBundle('main.mjs');
      expect(outcome).toEqual({ started: false });
      expect(complaints.join()).toContain('import tfjs-wasm-kernels/inline');
    });

    const withoutRelaxedSimd = () => {
      const { validate } = WebAssembly;
      const RELAXED_MIN = 0x8d;
      WebAssembly.validate = (bytes) => !bytes.includes(RELAXED_MIN) && validate(bytes);
    };
    test.each([
      ['has threads', 'main-inline.mjs', {}, BEST],
      ['serves /module', 'main-with-module-inline.mjs', {}, BEST],
      [
        'needs no isolation',
        'main-inline.mjs',
        { headers: {} },
        working(BEST.build, 1, /isolated/),
      ],
      [
        'needs no relaxed SIMD',
        'main-inline.mjs',
        { before: withoutRelaxedSimd },
        working('simd', 1),
      ],
    ])('that entry %s', async (_, entry, page, outcome) => {
      expect(await visitBundle(entry, page)).toMatchObject({
        outcome,
        binaries: [],
        complaints: [],
      });
    });

    test.each([
      [20, 'simd-threads'],
      [24, BEST.build],
    ])('a server bundle needs nothing in Node %i', async (version, build) => {
      const out = await bundle('main.mjs', '--platform=node');
      const script = `require('./${out}'); outcome.then((all) => console.log(JSON.stringify(all)));`;
      const { stdout, stderr } = await run(NODES[version], ['--eval', script]);
      expect([JSON.parse(stdout), stderr]).toEqual([working(build, 2, /with the bundle/), '']);
    });
  });
});

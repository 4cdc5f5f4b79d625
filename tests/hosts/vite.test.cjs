// Vite before version 8, whose dev server moves the package's JavaScript away from its binaries.
const { renameSync } = require('node:fs');
const { join } = require('node:path');
const { ISOLATED, pageOf, useBrowser } = require('../package/support/browser.cjs');
const { BEST } = require('../package/support/outcomes.cjs');
const { run, writeFiles } = require('../package/support/project.cjs');
const { withServer } = require('../package/support/server.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);
const { serve, visit } = useBrowser();

const ENTRIES = ['main.mjs', 'main-with-worker.mjs', 'main-with-module.mjs'];
const PAGES = ENTRIES.map((entry) => `${entry}.html`);

/** Only the headers and an icon: nothing about the package. */
const site = (config) => ({
  'public/favicon.ico': '',
  'vite.config.mjs': `export default ${JSON.stringify({ server: { headers: ISOLATED }, ...config })};`,
});

async function expectBestBuild(url) {
  const { outcome, complaints } = await visit(url);
  expect({ outcome, complaints }).toEqual({ outcome: BEST, complaints: [] });
}

describe.each(['vite-5', 'vite-7'])('%s', (host) => {
  let project, vite;
  beforeAll(async () => {
    project = await projectWith(host, {
      ...site({ build: { rollupOptions: { input: PAGES } } }),
      ...Object.fromEntries(ENTRIES.map((entry, i) => [PAGES[i], pageOf(`/${entry}`)])),
    });
    vite = join(project, 'node_modules/.bin/vite');
  });

  const withDevServer = (cwd, use) =>
    withServer(vite, ['--host', '127.0.0.1', '--port', '0'], { cwd }, async ({ origin, log }) => {
      await use(origin);
      expect(log()).not.toMatch(/does not exist|error|warn/i);
    });

  test('the dev server runs a page, a worker and /module with threads', () =>
    withDevServer(project, async (origin) => {
      for (const page of PAGES) await expectBestBuild(`${origin}/${page}`);
    }));

  test('so does a build', async () => {
    await run(vite, ['build'], { cwd: project });
    const origin = await serve({ root: join(project, 'dist') });
    for (const page of PAGES) await expectBestBuild(`${origin}/${page}`);
  });

  /** One of several apps, whose dependencies are installed above it. */
  function addApp(folder, dependency, config) {
    writeFiles(project, { 'pnpm-workspace.yaml': '' });
    writeFiles(join(project, folder), {
      ...site(config),
      'package.json': '{}',
      'index.html': `${pageOf('/main.mjs')}<link rel="icon" href="data:,">`,
      'main.mjs': `import * as tf from '@tensorflow/tfjs-core';
        import * as wasm from '${dependency}';
        import '../probe.js';
        globalThis.outcome = probe(tf, wasm);`,
    });
    return join(project, folder);
  }

  test('the dev server needs nothing in a workspace, under a base path', () =>
    withDevServer(addApp('based', 'tfjs-wasm-kernels', { base: '/base/' }), (origin) =>
      expectBestBuild(`${origin}/base/`),
    ));

  test("nor under the incumbent's name", async () => {
    const INCUMBENT = '@tensorflow/tfjs-backend-wasm';
    const [from, to] = ['tfjs-wasm-kernels', INCUMBENT].map((name) =>
      join(project, 'node_modules', name),
    );
    renameSync(from, to);
    try {
      await withDevServer(addApp('aliased', INCUMBENT), async (origin) => {
        expect((await visit(origin)).outcome).toEqual(BEST);
      });
    } finally {
      renameSync(to, from);
    }
  });
});

// /model and /onnx in other bundlers, some of which allow a worker or a bundle only one file.
const { join } = require('node:path');
const { ISOLATED, pageOf, useBrowser } = require('../package/support/browser.cjs');
const { doorFiles, DOORS, transpose, WORKING } = require('../package/support/doors.cjs');
const { run, userEnvironment } = require('../package/support/project.cjs');
const { withServer } = require('../package/support/server.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);
const { serve, visit } = useBrowser();

async function expectWorking(url) {
  const { outcome, complaints } = await visit(url);
  expect({ url, outcome, complaints }).toEqual({ url, outcome: WORKING, complaints: [] });
}

describe.each(['vite-5', 'vite-7'])('%s', (host) => {
  const pages = DOORS.map((door) => `${door}.html`);
  let cwd, vite;
  beforeAll(async () => {
    const config = { server: { headers: ISOLATED }, build: { rollupOptions: { input: pages } } };
    cwd = await projectWith(host, {
      ...doorFiles,
      'vite.config.mjs': `export default ${JSON.stringify(config)};`,
    });
    vite = join(cwd, 'node_modules/.bin/vite');
  });

  test('the dev server runs both doors with threads', () =>
    withServer(vite, ['--host', '127.0.0.1', '--port', '0'], { cwd }, async ({ origin, log }) => {
      for (const page of pages) await expectWorking(`${origin}/${page}`);
      expect(log()).not.toMatch(/does not exist|error|warn/i);
    }));

  test('so does a build', async () => {
    expect((await run(vite, ['build'], { cwd })).stderr).toBe('');
    const origin = await serve({ root: join(cwd, 'dist') });
    for (const page of pages) await expectWorking(`${origin}/${page}`);
  });
});

test('Rollup needs only the inline entry for the proxy', async () => {
  const cwd = await projectWith('rollup', {
    ...doorFiles,
    'entry.mjs': "import 'tfjs-wasm-kernels/onnx/inline'; import './proxy.mjs';",
  });
  const args = ['entry.mjs', '--file=out/main.js', '--plugin=node-resolve', '--failAfterWarnings'];
  await run(join(cwd, 'node_modules/.bin/rollup'), args, { cwd });
  const files = { '/': pageOf('/main.js'), '/transpose.onnx': transpose };
  await expectWorking(await serve({ root: join(cwd, 'out'), files }));
});

test('Next.js needs nothing for the proxy, in a page and in a route handler', async () => {
  const headers = Object.entries(ISOLATED).map(([key, value]) => ({ key, value }));
  const cwd = await projectWith('next', {
    ...doorFiles,
    'next.config.js': `module.exports = {
      experimental: { agentUpgrade: false },
      headers: async () => ${JSON.stringify([{ source: '/:path*', headers }])},
    };`,
    'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
    'app/page.js': `'use client';
      import * as ort from 'tfjs-wasm-kernels/onnx';
      import { probeOnnx } from '../probe.mjs';
      if (typeof window === 'object') globalThis.outcome = probeOnnx(ort, { proxy: true });
      export default () => null;`,
    'app/probe/route.js': `import * as ort from 'tfjs-wasm-kernels/onnx';
      import { probeOnnx } from '../../probe.mjs';
      export const GET = async () => Response.json(await probeOnnx(ort, { proxy: true }));`,
  });
  const next = join(cwd, 'node_modules/.bin/next');
  // These keep Next.js from asking servers elsewhere for news.
  const env = { NEXT_TELEMETRY_DISABLED: '1', NEXT_IGNORE_INCORRECT_LOCKFILE: '1' };
  const options = { cwd, env: { ...userEnvironment(), ...env }, timeout: SLOW };
  const { stdout, stderr } = await run(next, ['build'], options);
  expect(stdout + stderr).not.toMatch(/tfjs-wasm-kernels/);
  const args = ['start', '--hostname', '127.0.0.1', '--port', '0'];
  await withServer(next, args, { cwd, env }, async ({ origin }) => {
    const { page } = await visit(origin);
    await page.waitForFunction(() => 'outcome' in globalThis);
    expect(await page.evaluate(() => globalThis.outcome)).toEqual(WORKING);
    expect(await (await fetch(`${origin}/probe`)).json()).toEqual(WORKING);
  });
});

// Next.js, which bundles the package for its server too.
const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { useBrowser } = require('../package/support/browser.cjs');
const { BEST, working } = require('../package/support/outcomes.cjs');
const { run, scratch, userEnvironment, writeFiles } = require('../package/support/project.cjs');
const { withServer } = require('../package/support/server.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);
const { visit } = useBrowser();

const IMPORTS = `import * as tf from '@tensorflow/tfjs-core';
  import * as wasm from 'tfjs-wasm-kernels';`;
const ADDRESS = ['--hostname', '127.0.0.1', '--port', '0'];

// Nothing about the package: these only keep Next.js from asking servers elsewhere for news.
const env = { NEXT_TELEMETRY_DISABLED: '1', NEXT_IGNORE_INCORRECT_LOCKFILE: '1' };
const config = (settings) => ({
  'next.config.js': `module.exports = ${JSON.stringify({ experimental: { agentUpgrade: false }, ...settings })};`,
});

let cwd, next;
beforeAll(async () => {
  cwd = await projectWith('next', {
    ...config(),
    'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
    'app/page.js': `'use client';
      ${IMPORTS}
      import '../probe.js';
      if (typeof window === 'object') globalThis.outcome = probe(tf, wasm);
      export default () => null;`,
    'app/probe/route.js': `${IMPORTS}
      import '../../probe.js';
      export const GET = async () => Response.json(await probe(tf, wasm));`,
  });
  next = join(cwd, 'node_modules/.bin/next');
});

async function build(...flags) {
  const options = { cwd, env: { ...userEnvironment(), ...env }, timeout: SLOW };
  const { stdout, stderr } = await run(next, ['build', ...flags], options);
  expect(stdout + stderr).not.toMatch(/tfjs-wasm-kernels/);
}

async function expectRouteWorks({ origin }) {
  expect(await (await fetch(`${origin}/probe`)).json()).toEqual(BEST);
}

test('the dev server runs a route handler with threads', () =>
  withServer(next, ['dev', ...ADDRESS], { cwd, env }, expectRouteWorks));

test.each(['--turbopack', '--webpack'])('a build with %s runs it, and a page', async (bundler) => {
  await build(bundler);
  await withServer(next, ['start', ...ADDRESS], { cwd, env }, async (server) => {
    await expectRouteWorks(server);
    const { page } = await visit(server.origin);
    await page.waitForFunction(() => 'outcome' in globalThis);
    expect(await page.evaluate(() => globalThis.outcome)).toEqual(working('relaxed-simd', 1));
  });
});

test('a standalone build runs it away from the project', async () => {
  writeFiles(cwd, config({ output: 'standalone' }));
  await build();
  const deployed = scratch('next-standalone');
  cpSync(join(cwd, '.next/standalone'), deployed, { recursive: true });
  const options = { cwd: deployed, env: { ...env, HOSTNAME: '127.0.0.1', PORT: await freePort() } };
  await withServer(process.execPath, ['server.js'], options, expectRouteWorks);
});

/** The standalone server takes port 0 to mean 3000. */
async function freePort() {
  const server = require('node:net').createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

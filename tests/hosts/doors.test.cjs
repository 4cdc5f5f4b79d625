// /model and /onnx in bundlers that allow a worker or a bundle only one file.
const { join } = require('node:path');
const { ISOLATED, pageOf, useBrowser } = require('../package/support/browser.cjs');
const { doorFiles, DOORS, transpose, WORKING } = require('../package/support/doors.cjs');
const { run } = require('../package/support/project.cjs');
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

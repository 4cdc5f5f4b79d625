// fromPixels and draw on a real browser's sources, against tfjs-core's own code on the cpu backend.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { launchChromium } = require('../../scripts/lib/chromium.cjs');

const SERVE = `import { serveSite } from '../../scripts/lib/site.mjs';
  process.on('SIGINT', () => process.exit());
  console.log((await serveSite(process.cwd())).url);`;

let server, browser, page;
beforeAll(async () => {
  server = spawn(process.execPath, ['--input-type=module', '--eval', SERVE], {
    cwd: __dirname,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [url] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
  browser = await launchChromium();
  page = await browser.newPage();
  await page.goto(String(url).trim());
});
afterAll(async () => {
  await browser?.close();
  server.kill('SIGINT');
});

async function expectAgreement(...probe) {
  const { cpu, wasm } = await page.evaluate(([name, kind]) => globalThis.probes[name](kind), probe);
  expect(new Set(cpu.flat(Infinity)).size).toBeGreaterThan(10);
  expect(wasm).toEqual(cpu);
}

test.each(['ImageData', 'canvas', 'OffscreenCanvas', 'ImageBitmap', 'scaled image', 'video'])(
  'fromPixels reads a source of the kind %s',
  (kind) => expectAgreement('read', kind),
);
test('fromPixels reads a bitmap in a worker', () => expectAgreement('readInWorker'));
test('fromPixels reads a canvas that has no 2d context', () =>
  expectAgreement('readCanvasWithout2dContext'));
test('draw fills a canvas', () => expectAgreement('draw'));

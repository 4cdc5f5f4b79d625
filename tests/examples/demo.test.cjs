const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { join } = require('node:path');
const sharp = require('sharp');
const { launchChromium } = require('../../scripts/lib/chromium.cjs');

let server, browser, page;
const pageErrors = [];

const settled = () => page.waitForSelector('main[aria-busy=false]');
const text = (selector) => page.textContent(selector);
const caption = (id, words) => page.waitForSelector(`#${id} + figcaption:has-text("${words}")`);

async function choose(effect) {
  await page.locator('#effects').getByText(effect, { exact: true }).click();
  await settled();
}

/** The red channel of a canvas. */
const reds = (id) =>
  page.$eval(`#${id}`, (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return Array.from(data.filter((_, i) => i % 4 === 0));
  });

const whiteIndices = async () =>
  (await reds('after')).flatMap((red, i) => (red === 255 ? [i] : []));

/** 21×21 and black, but for the pixel in the middle. */
const DOT_INDEX = 10 * 21 + 10;
const dotPhoto = () =>
  sharp({ create: { width: 1, height: 1, channels: 3, background: 'white' } })
    .extend(10)
    .png()
    .toBuffer();

async function drop(name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], name));
      return transfer;
    },
    [name, [...bytes]],
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
}

beforeAll(async () => {
  server = spawn(process.execPath, [join(__dirname, '../../examples/demo/serve.mjs')], {
    env: { ...process.env, PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
  browser = await launchChromium({
    args: ['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream'],
  });
  page = await browser.newPage();
  page.setDefaultTimeout(100_000);
  page.on('pageerror', (error) => pageErrors.push(error.message));
  await page.goto(String(line).match(/http\S+/)[0]);
  await settled();
});

afterEach(() => expect(pageErrors).toEqual([]));

afterAll(async () => {
  await browser?.close();
  server.kill('SIGINT');
});

test('the page is isolated, and shows the build, the threads and both times', async () => {
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  const threads = await page.evaluate(() => Math.min(navigator.hardwareConcurrency, 8));
  expect(await text('#ours small')).toMatch(new RegExp(`^relaxed-simd.*, ${threads} thread`));
  for (const lane of ['ours', 'incumbent'])
    expect(await text(`#${lane} .time`)).toMatch(/^[\d.]+ ms$/);
});

test('all computing is in workers', async () => {
  const fetched = await page.evaluate(() =>
    performance.getEntriesByType('resource').map(({ name }) => name),
  );
  expect(fetched.filter((name) => name.endsWith('.wasm'))).toEqual([]);
  expect(page.workers().length).toBeGreaterThanOrEqual(2);
});

test('a dropped dot dilates into the element that is drawn, reflected', async () => {
  await drop('dot.png', await dotPhoto());
  await caption('after', '21×21');
  await page.getByRole('button', { name: 'Dot' }).click();
  await settled();
  expect(await whiteIndices()).toEqual([DOT_INDEX]);

  await page.getByLabel('Row 6, column 7', { exact: true }).hover();
  await page.mouse.down();
  await page.getByLabel('Row 7, column 7', { exact: true }).hover();
  await page.mouse.up();
  await settled();
  expect(await whiteIndices()).toEqual([DOT_INDEX - 22, DOT_INDEX - 1, DOT_INDEX]);
});

test('each effect changes a chosen photo in its own way', async () => {
  const buffer = await sharp(
    join(__dirname, '../../node_modules/@upscalerjs/esrgan-slim/assets/fixture.png'),
  )
    .resize(40, 30)
    .toBuffer();
  await page.setInputFiles('#file', { name: 'flower.png', mimeType: 'image/png', buffer });
  await caption('before', '40×30');
  const effects = await page.locator('#effects label').allTextContents();
  const pictures = new Set([String(await reds('before'))]);
  for (const effect of effects) {
    await choose(effect);
    pictures.add(String(await reds('after')));
  }
  expect(pictures.size).toBe(1 + effects.length);
  expect(await text('#after + figcaption')).toBe('ESRGAN, 80×60');
});

test('a file that is no image is named, as text, and the picture stays', async () => {
  const before = await reds('after');
  await drop('<img src=x>.jpg', Buffer.from('no picture'));
  await page.waitForSelector('#problem:not(:empty)');
  expect(await text('#problem')).toMatch(/^<img src=x>.jpg is not an image/);
  expect(await reds('after')).toEqual(before);
});

test('the camera gives frame after frame, until it is turned off', async () => {
  await choose('Edges');
  await page.click('#camera');
  await caption('before', 'Camera');
  const first = await page.$eval('#after', (canvas) => canvas.toDataURL());
  await page.waitForFunction(
    (frame) => document.querySelector('#after').toDataURL() !== frame,
    first,
  );
  await page.click('#camera');
  await caption('before', 'Photo');
  expect(await page.getAttribute('#camera', 'aria-pressed')).toBe('false');
});

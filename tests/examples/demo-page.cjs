// Serves the demo, and drives its page as a visitor would.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { join } = require('node:path');
const { launchChromium } = require('../../scripts/lib/chromium.cjs');

const CAMERA_FPS = 10;

class DemoPage {
  constructor(page) {
    this.page = page;
  }

  /** Waits for the result of the last change. */
  shown = () => this.page.waitForSelector('#after[aria-busy=false]');
  /** Waits for its times too. */
  timed = () => this.page.waitForSelector('main[aria-busy=false]');
  caption = (id, words) => this.page.waitForSelector(`#${id} figcaption:has-text("${words}")`);
  problem = async () => (await this.page.waitForSelector('#problem:not(:empty)')).textContent();
  notice = () => this.page.innerText('#notice:not([hidden]) p');
  times = () => this.page.locator('.time').allTextContents();
  cell = (row, column) => this.page.getByLabel(`Row ${row}, column ${column}`, { exact: true });

  async press(label) {
    await this.page.locator('form .button:not(select)').getByText(label, { exact: true }).click();
    await this.shown();
  }

  /** Picks an effect from the list that a small screen has. */
  async pick(label) {
    await this.page.getByLabel('Effect', { exact: true }).selectOption({ label });
    await this.shown();
  }

  /** Drops files, each `[name, bytes, type]`, one straight after the other. */
  async drop(...files) {
    await this.page.evaluate(
      (each) => {
        for (const [name, base64, type] of each) {
          const dataTransfer = new DataTransfer();
          const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
          dataTransfer.items.add(new File([bytes], name, { type }));
          document.dispatchEvent(new DragEvent('drop', { dataTransfer }));
        }
      },
      files.map(([name, bytes, type]) => [name, Buffer.from(bytes).toString('base64'), type]),
    );
    await this.shown();
  }

  /** The red channel of a picture. */
  reds = (id) =>
    this.page.$eval(`#${id} canvas`, (canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return Array.from(data.filter((_, i) => i % 4 === 0));
    });

  /** The `[row, column]` of each cell that is set, counted from 1. */
  setCells = () =>
    this.page.$$eval('#grid :checked', (cells) =>
      cells.map((cell) => cell.ariaLabel.match(/\d+/g).map(Number)),
    );

  /** For each face or body, the `[x, y]` of each point drawn over the result. */
  async figures() {
    const paths = await this.page.$$eval('.points', (all) =>
      all.map((each) => each.getAttribute('d')),
    );
    return paths.map((path) =>
      Array.from(path.matchAll(/M(.*?),(.*?)h/g), (match) => match.slice(1).map(Number)),
    );
  }

  /** The original picture, as a PNG. */
  original = async () =>
    Buffer.from(
      await this.page.$eval('#before canvas', (canvas) => canvas.toDataURL().split(',')[1]),
      'base64',
    );

  /** The visible elements whose text or box does not fit the window, or their own box. */
  spills = () =>
    this.page.$$eval('html, header, form, #race, #race *, #drop', (elements) =>
      elements
        .filter(
          (each) =>
            each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth,
        )
        .map((each) => each.outerHTML.slice(0, 80)),
    );

  /** Whether all of an element is in the window, with nothing over it. */
  isInSight = (selector) =>
    this.page.$eval(selector, (element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const x = (left + right) / 2;
      const shows = (y) => element.contains(document.elementFromPoint(x, y));
      return left >= 0 && right <= innerWidth && shows(top + 1) && shows(bottom - 1);
    });
}

/**
 * Returns the function that opens a page. It takes Playwright's options for the context, the page's
 * `path`, and `routes`, which are pairs of a URL's pattern and Playwright's handler.
 */
function useDemo() {
  let server, browser, url;
  const pageErrors = [];
  beforeAll(async () => {
    server = spawn(process.execPath, [join(__dirname, '../../examples/demo/serve.mjs')], {
      env: { ...process.env, PORT: '0' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const [line] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
    [url] = String(line).match(/http\S+/);
    browser = await launchChromium({
      args: [
        `--use-fake-device-for-media-stream=fps=${CAMERA_FPS}`,
        '--use-fake-ui-for-media-stream',
      ],
    });
  });
  afterEach(() => expect(pageErrors).toEqual([]));
  afterAll(async () => {
    await browser?.close();
    server.kill('SIGINT');
  });

  return async ({ path = '', routes = [], ...options } = {}) => {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(100_000);
    for (const route of routes) await page.route(...route);
    page.on('pageerror', (error) => pageErrors.push(error.message));
    await page.goto(url + path);
    return new DemoPage(page);
  };
}

module.exports = { CAMERA_FPS, useDemo };

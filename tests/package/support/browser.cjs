// Serves the user's project on this machine, and visits it in Chromium or Firefox.
const { once } = require('node:events');
const { readFile } = require('node:fs/promises');
const { createServer } = require('node:http');
const { basename, extname, join } = require('node:path');
const { launchChromium } = require('../../../scripts/lib/chromium.cjs');
const { launchFirefox } = require('../../hosts/support/firefox.cjs');
const { app } = require('./project.cjs');

const inFirefox = globalThis.TEST_BROWSER === 'firefox';

const ISOLATED = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const STRICT = {
  ...ISOLATED,
  'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
};

const TYPES = { '.js': 'text/javascript', '.mjs': 'text/javascript', '.wasm': 'application/wasm' };

const pageOf = (script) => `<!doctype html><script type="module" src="${script}"></script>`;

/** Gives the enclosing test file a browser. Each test's servers and pages end with it. */
function useBrowser() {
  let browser;
  const cleanups = [];
  beforeAll(async () => (browser = await (inFirefox ? launchFirefox() : launchChromium())));
  afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));
  afterAll(() => browser.close());

  /** Resolves to the origin. `files` are served in place of those in `root`; null is a 404. */
  async function serve({
    root = app(),
    headers = ISOLATED,
    files = {},
    types = TYPES,
    onRequest,
  } = {}) {
    const server = createServer(async (request, response) => {
      const path = new URL(request.url, 'http://127.0.0.1').pathname;
      onRequest?.(path);
      const onDisk = join(root, path === '/' ? 'index.html' : path);
      const body = path in files ? files[path] : await readFile(onDisk).catch(() => null);
      const type = types[extname(path)] ?? 'text/html';
      const status = body !== null ? 200 : path === '/favicon.ico' ? 204 : 404;
      response.writeHead(status, { 'Content-Type': type, ...headers }).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cleanups.push(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  /**
   * Resolves to what the page leaves in `globalThis.outcome`, with the .wasm files that it fetched
   * and the warnings and errors that it logged. `before` runs ahead of the page's scripts.
   */
  async function visit(url, before) {
    const context = await browser.newContext();
    cleanups.push(() => context.close());
    const [binaries, complaints] = [[], []];
    context.on('request', (request) => {
      const path = new URL(request.url()).pathname;
      if (path.endsWith('.wasm')) binaries.push(basename(path));
    });
    context.on('console', (message) => {
      if (['warn', 'warning', 'error'].includes(message.type())) complaints.push(message.text());
    });
    context.on('weberror', (event) => complaints.push(event.error().message));
    const page = await context.newPage();
    if (before) await page.addInitScript(before);
    await page.goto(url);
    return { outcome: await page.evaluate(() => globalThis.outcome), binaries, complaints, page };
  }

  return { serve, visit };
}

module.exports = { inFirefox, ISOLATED, pageOf, STRICT, TYPES, useBrowser };

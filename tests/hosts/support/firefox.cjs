// The system's own Firefox. Playwright needs a patched or newer one, so Puppeteer drives it, behind
// as much of Playwright's interface as tests/package/support/browser.cjs uses.
const { EventEmitter } = require('node:events');
const { join } = require('node:path');
const { onPath } = require('../../../scripts/lib/chromium.cjs');
const { installHost } = require('./projects.cjs');

const findFirefox = () => process.env.FIREFOX_PATH || onPath(['firefox-esr', 'firefox']);

async function newContext(browser) {
  const context = await browser.createBrowserContext();
  const events = new EventEmitter();
  async function newPage() {
    const page = await context.newPage();
    for (const name of ['request', 'console']) page.on(name, (event) => events.emit(name, event));
    page.on('pageerror', (error) => events.emit('weberror', { error: () => error }));
    return Object.assign(page, { addInitScript: page.evaluateOnNewDocument });
  }
  return Object.assign(events, { newPage, close: () => context.close() });
}

async function launchFirefox() {
  const puppeteer = require(join(await installHost('puppeteer'), 'node_modules/puppeteer-core'));
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: findFirefox(),
    // The tests' servers have numeric addresses, and nothing else is to be reached.
    extraPrefsFirefox: { 'network.dns.disabled': true },
  });
  return { newContext: () => newContext(browser), close: () => browser.close() };
}

module.exports = { findFirefox, launchFirefox };

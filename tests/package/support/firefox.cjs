// The system's own Firefox, which Playwright drives through WebDriver BiDi.
const { onPath } = require('../../../scripts/lib/chromium.cjs');

const findFirefox = () => process.env.FIREFOX_PATH || onPath(['firefox-esr', 'firefox']);

const launchFirefox = () =>
  require('playwright-core').firefox.launch({
    channel: 'moz-firefox',
    executablePath: findFirefox(),
    // The tests' servers have numeric addresses, and nothing else is to be reached.
    firefoxUserPrefs: { 'network.dns.disabled': true },
  });

module.exports = { findFirefox, launchFirefox };

// Finds the system's Chromium, or installs it where it may, and launches it headless.
const { execFileSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const { delimiter, join } = require('node:path');

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

const isRoot = process.getuid?.() === 0;

const onPath = (names) =>
  process.env.PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);

/** Returns the browser's path: CHROMIUM_PATH, or one on PATH, which root gets from apt if need be. */
function ensureChromium() {
  const find = () => process.env.CHROMIUM_PATH ?? onPath(NAMES);
  if (!find() && isRoot && onPath(['apt-get'])) {
    console.error('==> Installing Chromium with apt-get');
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    const apt = (...args) =>
      execFileSync('apt-get', ['-qq', ...args], { env, stdio: ['ignore', 2, 2] });
    apt('update');
    apt('install', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300', 'chromium');
  }
  if (find()) return find();
  throw new Error(
    'Chromium is not on PATH. Install it (sudo apt-get install chromium), or set CHROMIUM_PATH.',
  );
}

/** Resolves to a playwright-core Browser. `args` are further command-line switches. */
async function launchChromium({ args = [] } = {}) {
  return require('playwright-core').chromium.launch({
    executablePath: ensureChromium(),
    chromiumSandbox: !isRoot, // Chromium refuses to sandbox root.
    args: ['--disable-background-networking', ...args],
  });
}

module.exports = { ensureChromium, launchChromium };

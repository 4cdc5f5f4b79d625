// Finds the system's Chromium, or installs it where it may, and launches it headless.
const { execFileSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const { homedir } = require('node:os');
const { delimiter, join } = require('node:path');

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MACOS_APPS = ['Chromium', 'Google Chrome'];

const isRoot = process.getuid?.() === 0;

const onPath = (names) =>
  process.env.PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);

const inApplications = (names) =>
  ['/Applications', join(homedir(), 'Applications')]
    .flatMap((folder) => names.map((name) => join(folder, `${name}.app/Contents/MacOS`, name)))
    .find(existsSync);

const find = () => process.env.CHROMIUM_PATH || onPath(NAMES) || inApplications(MACOS_APPS);

/** Why there is no browser and none can be installed, as a `{cause, cure}`, if that is so. */
function chromiumObstacle() {
  const found = find();
  if (found ? existsSync(found) : isRoot && onPath(['apt-get'])) return undefined;
  return {
    cause: found
      ? `CHROMIUM_PATH is ${found}, which does not exist.`
      : 'there is no Chromium or Chrome on PATH or among the applications.',
    cure:
      'Install one (https://www.chromium.org/getting-involved/download-chromium/), or set ' +
      'CHROMIUM_PATH to one, such as `npx playwright-core install chromium` downloads without root.',
  };
}

/** Returns the browser's path. Root gets one from apt if need be. */
function ensureChromium() {
  const obstacle = chromiumObstacle();
  if (obstacle) throw new Error(`${obstacle.cause}\n${obstacle.cure}`);
  if (!find()) {
    console.error('==> Installing Chromium with apt-get');
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    const apt = (...args) =>
      execFileSync('apt-get', ['-qq', ...args], { env, stdio: ['ignore', 2, 2] });
    apt('update');
    apt('install', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300', 'chromium');
  }
  return find();
}

/** Resolves to a playwright-core Browser. `args` are further command-line switches. */
async function launchChromium({ args = [] } = {}) {
  return require('playwright-core').chromium.launch({
    executablePath: ensureChromium(),
    chromiumSandbox: !isRoot, // Chromium refuses to sandbox root.
    args: ['--disable-background-networking', ...args],
  });
}

module.exports = { chromiumObstacle, ensureChromium, launchChromium, onPath };

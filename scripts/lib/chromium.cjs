// Finds the system's Chromium, or installs it where it may, and launches it headless.
const { execFileSync, spawnSync } = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const { homedir } = require('node:os');
const { delimiter, join } = require('node:path');

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MACOS_APPS = ['Chromium', 'Google Chrome'];
const OS_RELEASE = '/etc/os-release';

const isRoot = process.getuid?.() === 0;

const CURE =
  'Install one (https://www.chromium.org/getting-involved/download-chromium/), or set ' +
  'CHROMIUM_PATH to one, such as `npx playwright-core install chromium` downloads without root.';

const allOnPath = (names) =>
  process.env.PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter(existsSync);

const onPath = (names) => allOnPath(names)[0];

const inApplications = (names) =>
  ['/Applications', join(homedir(), 'Applications')]
    .flatMap((folder) => names.map((name) => join(folder, `${name}.app/Contents/MacOS`, name)))
    .filter(existsSync);

const candidates = () =>
  process.env.CHROMIUM_PATH
    ? [process.env.CHROMIUM_PATH]
    : [...allOnPath(NAMES), ...inApplications(MACOS_APPS)];

/** Why a program is no browser, if it is none: it may lack libraries, or only ask for a snap. */
function faultOf(program) {
  if (!existsSync(program)) return 'does not exist';
  const { status, stderr, error } = spawnSync(program, ['--version'], { encoding: 'utf8' });
  if (status === 0) return undefined;
  return `does not run (${error?.code ?? (stderr.trim().split('\n')[0] || `exit ${status}`)})`;
}

const find = () => candidates().find((program) => !faultOf(program));

/** Where Ubuntu's packages are in use, apt's `chromium` is a stub that asks for a snap. */
const isUbuntu = () =>
  existsSync(OS_RELEASE) && /^ID(_LIKE)?=.*ubuntu/m.test(readFileSync(OS_RELEASE, 'utf8'));

/** Why there is no browser and none can be installed, as a `{cause, cure}`, if that is so. */
function chromiumObstacle() {
  if (find()) return undefined;
  const faults = candidates().map((program) => `${program}, which ${faultOf(program)}`);
  if (process.env.CHROMIUM_PATH) return { cause: `CHROMIUM_PATH is ${faults}.`, cure: CURE };
  if (isRoot && onPath(['apt-get']) && !isUbuntu()) return undefined;
  const only = faults.length > 0 ? `, only ${faults.join(', and ')}` : '';
  return {
    cause: `there is no Chromium or Chrome on PATH or among the applications${only}.`,
    cure: isUbuntu() ? `On Ubuntu, apt's chromium is only a stub for a snap. ${CURE}` : CURE,
  };
}

function installWithApt() {
  console.error('==> Installing Chromium with apt-get');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const apt = (...args) =>
    execFileSync('apt-get', ['-qq', ...args], { env, stdio: ['ignore', 2, 2] });
  apt('update');
  apt('install', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300', 'chromium');
}

/** Returns the browser's path. Root gets one from apt if need be. */
function ensureChromium() {
  const found = find();
  if (found) return found;
  const obstacle = chromiumObstacle();
  if (obstacle) throw new Error(`${obstacle.cause}\n${obstacle.cure}`);
  installWithApt();
  const installed = find();
  if (installed) return installed;
  throw new Error(`apt's chromium is no browser that runs here.\n${CURE}`);
}

/** As Playwright and Chromium word it. */
const NO_SANDBOX = /sandboxing failed|No usable sandbox|SUID sandbox helper/;

/** Resolves to a playwright-core Browser. `args` are further command-line switches. */
async function launchChromium({ args = [] } = {}) {
  const executablePath = ensureChromium();
  const launch = (chromiumSandbox) =>
    require('playwright-core').chromium.launch({
      executablePath,
      chromiumSandbox,
      args: ['--disable-background-networking', ...args],
    });
  if (isRoot) return launch(false); // Chromium refuses to sandbox root.
  return launch(true).catch((error) => {
    if (!NO_SANDBOX.test(error.message)) throw error;
    // Ubuntu allows the sandbox only to browsers from packages. The pages are this checkout's own.
    console.error(`==> This system gives ${executablePath} no sandbox, so it runs without one`);
    return launch(false);
  });
}

module.exports = { chromiumObstacle, ensureChromium, launchChromium, onPath };

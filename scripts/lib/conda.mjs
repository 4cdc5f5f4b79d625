// Installs packages of conda-forge with the machine's own installer, or else fetches micromamba.
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cache, fail, findProgram, readJson, run, say } from './shell.mjs';

// `files` lists only the systems for which conda-forge has the whole toolchain.
const { release, files } = readJson('scripts/lib/micromamba.json');
const system = `${process.platform}-${process.arch}`;
const fetched = join(cache, `micromamba-${basename(release)}`, 'micromamba');

const CURE =
  'Install micromamba, mamba or conda: ' +
  'https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';
const CURE_ON_WINDOWS =
  'On x86-64, use WSL: https://learn.microsoft.com/windows/wsl/install. On ARM, run `npm pack` elsewhere.';
const CURE_ELSEWHERE =
  'conda-forge builds no Emscripten for this system. Run `npm pack` on one of those, and install ' +
  'the tarball here: it is plain JavaScript and WebAssembly.';

const findInstaller = () =>
  ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean) ?? [fetched].find(existsSync);

function fetchMicromamba() {
  const { name, sha256 } = files[system];
  const [url, partial] = [`${release}/${name}`, `${fetched}.${process.pid}`];
  say(`Fetching ${url}`);
  mkdirSync(dirname(fetched), { recursive: true });
  process.on('exit', () => rmSync(partial, { force: true }));
  run('curl', ['--fail', '--location', '--silent', '--show-error', '--output', partial, url], {
    cure: CURE,
  });
  const actual = createHash('sha256').update(readFileSync(partial)).digest('hex');
  if (actual !== sha256) fail(`${url} has the SHA-256 ${actual}, but must have ${sha256}.`, CURE);
  chmodSync(partial, 0o755);
  renameSync(partial, fetched);
  return fetched;
}

/** What keeps packages from being installed, if anything does. */
export function installerObstacle() {
  if (!files[system]) {
    return {
      cause: `there is no toolchain for ${system}, only for ${Object.keys(files).join(', ')}.`,
      cure: process.platform === 'win32' ? CURE_ON_WINDOWS : CURE_ELSEWHERE,
    };
  }
  if (findInstaller() || findProgram('curl')) return undefined;
  return {
    cause: 'there is no micromamba, mamba or conda on PATH, and no curl to fetch micromamba with.',
    cure: `Install curl. Or: ${CURE}`,
  };
}

export function createEnvironment(prefix, packages) {
  const obstacle = installerObstacle();
  if (obstacle) fail(obstacle.cause, obstacle.cure);
  const installer = findInstaller() ?? fetchMicromamba();
  say(`Installing ${packages.join(', ')} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  // The other two keep their downloads where they were installed.
  const downloads =
    basename(installer) === 'micromamba' ? ['--root-prefix', join(cache, 'mamba')] : [];
  const where = [...downloads, '--prefix', prefix];
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(installer, ['create', '--yes', '--quiet', ...where, ...channel, ...packages], {
    cure: 'Check that conda-forge is in reach and that the disk has room.',
  });
}

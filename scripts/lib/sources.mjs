// Fetches the libraries of third_party/sources.json: as Debian's source packages where apt knows a
// Debian mirror, and otherwise from their own git repositories.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { cache, fail, findProgram, readJson, run, say } from './shell.mjs';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

const sources = readJson('third_party/sources.json');
const given = process.env.TFJS_WASM_SOURCES;
const folder = given ? resolve(given) : join(cache, 'sources');

const CURE = [
  `Put these files of Debian's in a folder, and name it in TFJS_WASM_SOURCES:`,
  ...Object.entries(sources).map(
    ([name, { tarball }]) =>
      `https://deb.debian.org/debian/pool/main/${name[0]}/${name}/${tarball}`,
  ),
].join('\n    ');

const gitArchive = (name) => join(folder, `${name}-${sources[name].commit}.tar`);

/** The path of a library's archive from either route, if it has been fetched. */
export const archiveOf = (name) =>
  [join(folder, sources[name].tarball), gitArchive(name)].find(existsSync);

const missing = () => Object.keys(sources).filter((name) => !archiveOf(name));

function debianMirror() {
  if (!findProgram('apt-get') || !existsSync(KEYRING)) return undefined;
  const args = ['indextargets', '--no-release-info', '--format', '$(REPO_URI)'];
  const { stdout } = spawnSync('apt-get', args, { encoding: 'utf8' });
  return stdout.split('\n').find((uri) => /\/debian\/?$/.test(uri));
}

/** An archive gets its name in `folder` only once it is complete. */
function inWorkFolder(step) {
  mkdirSync(folder, { recursive: true });
  const work = mkdtempSync(join(folder, 'partial-'));
  process.on('exit', () => rmSync(work, { recursive: true, force: true }));
  step(work);
}

/** Gives apt a private source list and state, so that it needs no root and changes nothing. */
function fetchWithApt(mirror, suite, work) {
  const names = missing().filter((name) => sources[name].suite === suite);
  say(`Fetching the sources of ${names.join(', ')} from Debian ${suite} with apt-get`);
  for (const part of ['lists/partial', 'parts']) mkdirSync(join(work, part), { recursive: true });
  writeFileSync(join(work, 'list'), `deb-src [signed-by=${KEYRING}] ${mirror} ${suite} main\n`);
  const settings = [
    `Dir::Etc::sourcelist=${work}/list`,
    `Dir::Etc::sourceparts=${work}/parts`,
    `Dir::State::lists=${work}/lists`,
    `Dir::Cache=${work}`,
    'APT::Sandbox::User=root',
  ].flatMap((setting) => ['-o', setting]);
  const apt = (...args) =>
    spawnSync('apt-get', ['-qq', ...settings, ...args], { cwd: work, stdio: ['ignore', 2, 2] })
      .status === 0;
  if (!apt('update') || !apt('source', '--download-only', '--tar-only', ...names)) return;
  // A suite that has moved on to another version leaves that library to git.
  for (const { tarball } of names.map((name) => sources[name])) {
    if (existsSync(join(work, tarball))) renameSync(join(work, tarball), join(folder, tarball));
  }
}

/** Lays the archive out as Debian's is. */
function fetchWithGit(name, work) {
  const { repository, commit, folder: top } = sources[name];
  say(`Fetching ${repository} at ${commit}`);
  const cure = `Check that ${repository} is in reach. Or: ${CURE}`;
  const git = (...args) => run('git', ['--git-dir', join(work, 'git'), ...args], { cure });
  git('init', '--quiet', '--bare');
  git('fetch', '--quiet', '--depth=1', repository, commit);
  git('archive', `--prefix=${top && `${top}/`}`, `--output=${join(work, 'source.tar')}`, commit);
  renameSync(join(work, 'source.tar'), gitArchive(name));
}

/** What keeps the sources from being fetched, if anything does. */
export function sourcesObstacle() {
  const names = missing().join(', ');
  if (!names) return undefined;
  if (given) return { cause: `${folder} lacks the sources of ${names}.`, cure: CURE };
  if (findProgram('git') || debianMirror()) return undefined;
  return {
    cause: `git is not on PATH; it fetches the sources of ${names}.`,
    cure: `Install it from https://git-scm.com/downloads. Or: ${CURE}`,
  };
}

/** Returns the folder that holds the archives. Bazel verifies the checksums of Debian's. */
export function sourcesFolder() {
  const obstacle = sourcesObstacle();
  if (obstacle) fail(obstacle.cause, obstacle.cure);
  const mirror = missing().length > 0 && debianMirror();
  const suites = new Set(mirror ? missing().map((name) => sources[name].suite) : []);
  for (const suite of suites) inWorkFolder((work) => fetchWithApt(mirror, suite, work));
  for (const name of missing()) inWorkFolder((work) => fetchWithGit(name, work));
  return folder;
}

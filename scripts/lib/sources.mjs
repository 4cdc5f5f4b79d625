// Fetches the tarballs of third_party/sources.json, which are Debian source packages.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { cache, capture, fail, findProgram, readJson, run, say } from './shell.mjs';

const SUITE = 'trixie';
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
const sources = readJson('third_party/sources.json');
const tarballs = Object.values(sources).map((source) => source.tarball);
const CURE = `Set TFJS_WASM_SOURCES to a folder with these files from Debian ${SUITE}:\n  ${tarballs.join('\n  ')}`;

function debianMirror() {
  if (!findProgram('apt-get') || !existsSync(KEYRING)) return undefined;
  return capture('apt-get', ['indextargets', '--no-release-info', '--format', '$(REPO_URI)'])
    .split('\n')
    .find((uri) => /\/debian\/?$/.test(uri));
}

/** Gives apt a private source list and state, so that it needs no root and changes nothing. */
function download(folder) {
  const mirror = debianMirror() ?? fail('apt knows no Debian mirror to fetch sources from.', CURE);
  say(`Fetching the sources of ${Object.keys(sources).join(', ')}`);
  mkdirSync(folder, { recursive: true });
  const work = mkdtempSync(join(folder, 'apt-'));
  for (const part of ['lists/partial', 'parts']) mkdirSync(join(work, part), { recursive: true });
  writeFileSync(join(work, 'list'), `deb-src [signed-by=${KEYRING}] ${mirror} ${SUITE} main\n`);
  const settings = [
    `Dir::Etc::sourcelist=${work}/list`,
    `Dir::Etc::sourceparts=${work}/parts`,
    `Dir::State::lists=${work}/lists`,
    `Dir::Cache=${work}`,
    'APT::Sandbox::User=root',
  ].flatMap((setting) => ['-o', setting]);
  const apt = (...args) => run('apt-get', ['-qq', ...settings, ...args], { cwd: work, cure: CURE });
  apt('update');
  apt('source', '--download-only', '--tar-only', ...Object.keys(sources));
  for (const tarball of tarballs.filter((name) => existsSync(join(work, name)))) {
    renameSync(join(work, tarball), join(folder, tarball));
  }
  rmSync(work, { recursive: true });
}

/** Returns the folder that holds the tarballs. Bazel verifies their checksums. */
export function sourcesFolder() {
  const given = process.env.TFJS_WASM_SOURCES;
  const folder = given ? resolve(given) : join(cache, 'sources');
  const missing = () => tarballs.find((tarball) => !existsSync(join(folder, tarball)));
  if (missing() && !given) download(folder);
  if (missing()) fail(`${missing()} is not in ${folder}.`, CURE);
  return folder;
}

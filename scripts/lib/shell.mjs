// What every script needs: paths, progress lines, child processes and readable failures.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Shared by all checkouts, so that a second one starts warm. */
export const cache = join(
  process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  'tfjs-wasm-kernels',
);

export const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

/** Progress goes to stderr, which keeps the output of `npm pack --json` clean. */
export const say = (message) => console.error(`==> ${message}`);

export function fail(cause, cure) {
  console.error(cure ? `error: ${cause}\n${cure}` : `error: ${cause}`);
  process.exit(1);
}

export const findProgram = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

/** Runs a program with its output on stderr, and ends the script if it fails. */
export function run(program, args, { cure, ...options } = {}) {
  const result = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (result.status !== 0) {
    const how = result.error?.message ?? `exit ${result.status ?? result.signal}`;
    fail(`${program} failed (${how}).`, cure);
  }
  return result.stdout;
}

export const capture = (program, args, options) =>
  run(program, args, { ...options, stdio: ['ignore', 'pipe', 2], encoding: 'utf8' }).trim();

/** Leaves an up-to-date file alone, so that nothing downstream rebuilds. */
export function writeIfChanged(path, content) {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** Runs `step` unless it has finished before with the same `key`; an interrupted one runs again. */
export function once(stampFile, key, step) {
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === key) return;
  step();
  writeIfChanged(stampFile, key);
}

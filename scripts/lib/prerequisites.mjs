// Checks all that set-up cannot supply, before its first long step. An obstacle is a `{cause, cure}`.
import fs from 'node:fs';
import { installerObstacle } from './conda.mjs';
import { cache, fail, findProgram } from './shell.mjs';
import { sourcesObstacle } from './sources.mjs';

const OLDEST_NODE = 20;
const TOOLCHAIN_GB = 5;

function nodeObstacle() {
  if (parseInt(process.versions.node) >= OLDEST_NODE) return undefined;
  return {
    cause: `this is Node ${process.versions.node}, but the scripts need ${OLDEST_NODE} or later.`,
    cure: 'Install it from https://nodejs.org/en/download',
  };
}

function cacheObstacle(neededGb) {
  const cure = 'Set XDG_CACHE_HOME to a folder that you can write to, on a disk with room.';
  try {
    fs.mkdirSync(cache, { recursive: true });
    fs.accessSync(cache, fs.constants.W_OK);
  } catch (error) {
    return { cause: `${cache} cannot be written (${error.code}).`, cure };
  }
  // A Node too old for this call must still get as far as being told so.
  const { bavail, bsize } = fs.statfsSync?.(cache) ?? {};
  const freeGb = (bavail * bsize) / 1e9;
  if (!(freeGb < neededGb)) return undefined;
  return { cause: `${cache} has ${freeGb.toFixed(1)} GB free, but needs ${neededGb}.`, cure };
}

export function gitObstacle() {
  if (findProgram('git')) return undefined;
  return {
    cause: 'git is not on PATH; the tests and the linters use it.',
    cure: 'Install it from https://git-scm.com/downloads',
  };
}

/** Ends the script with a list of every obstacle, among them the calling script's `others`. */
export function requirePrerequisites({ hasToolchain, others }) {
  const obstacles = [
    nodeObstacle(),
    cacheObstacle(hasToolchain ? 0 : TOOLCHAIN_GB),
    !hasToolchain && installerObstacle(),
    sourcesObstacle(),
    ...others,
  ].filter(Boolean);
  if (obstacles.length === 0) return;
  fail(
    'this machine is not ready.',
    obstacles.map(({ cause, cure }) => `- ${cause}\n  ${cure}`).join('\n'),
  );
}

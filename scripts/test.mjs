// `npm test [-- OPTIONS] [Jest's arguments]`: sets up, builds, and runs the tests.
//   --build NAME   only this build, linked quickly: one of builds.json, or `sanitized`
//   --sanitize     the sanitized build as well as the others
//   --hosts        the slow tests of tests/hosts as well, and the browser tests in Firefox too
//   --minutes N    again and again with fresh seeds, until a test fails or the time is up
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { chromiumObstacle } from './lib/chromium.cjs';
import { setUp } from './lib/environments.mjs';
import { gitObstacle } from './lib/prerequisites.mjs';
import { cache, fail, readJson, root, say } from './lib/shell.mjs';

const RESULTS = 'build/test-results.json';

/** Removes an option of ours from `args`, which leaves Jest's, and returns its last word. */
function take(args, option, words = 2) {
  let last;
  while (args.includes(option)) last = args.splice(args.indexOf(option), words).at(-1);
  return last;
}

/** Returns the counts of tests, and whether Jest was content. */
function runJest(args, env) {
  mkdirSync(join(root, 'build'), { recursive: true });
  rmSync(join(root, RESULTS), { force: true });
  const jest = join(root, 'node_modules/jest/bin/jest.js');
  const { status } = spawnSync(
    process.execPath,
    [jest, '--json', `--outputFile=${RESULTS}`, ...args],
    {
      cwd: root,
      stdio: 'inherit',
      env: { ...process.env, TEST_CACHE: cache, ...env },
    },
  );
  if (!existsSync(join(root, RESULTS))) fail('Jest ended without results.');
  const results = readJson(RESULTS);
  return {
    ok: status === 0 && results.numPassedTests > 0,
    passed: results.numPassedTests,
    // A file that cannot load has no tests to count, and must still show as a failure.
    failed: results.numFailedTests + results.numRuntimeErrorTestSuites,
  };
}

function runWithFreshSeeds(minutes, args, env) {
  const end = Date.now() + minutes * 60_000;
  for (let passed = 0; ;) {
    const seed = randomInt(2 ** 30);
    say(`TEST_SEED=${seed}`);
    const round = runJest(args, { ...env, TEST_SEED: seed });
    passed += round.passed;
    if (!round.ok || Date.now() >= end) return { ...round, passed };
  }
}

const args = process.argv.slice(2);
const only = take(args, '--build');
const minutes = take(args, '--minutes');
const hosts = take(args, '--hosts', 1);
const sanitize = take(args, '--sanitize', 1) || only === 'sanitized';
if (minutes !== undefined && !(minutes > 0)) fail('--minutes takes a positive number.');
if (hosts && only) fail('--hosts tests the whole package, so it does not go with --build.');

// One build's tests are mostly of kernels, which need neither.
setUp(only ? [] : [chromiumObstacle(), gitObstacle()]);
const { build, BUILDS, buildSanitized } = await import('./lib/build.mjs');

const builds = only ? [only].filter((name) => name !== 'sanitized') : Object.keys(BUILDS);
if (builds.length > 0) await build({ builds, quick: Boolean(only) });
if (sanitize) await buildSanitized();

const names = sanitize ? [...builds, 'sanitized'] : builds;
const env = { TEST_BUILDS: names.join(), TEST_HOSTS: hosts };
say(`Testing ${names.join(', ')}`);
const { ok, passed, failed } = minutes
  ? runWithFreshSeeds(minutes, args, env)
  : runJest(only ? ['--runInBand', ...args] : args, env);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = ok ? 0 : 1;

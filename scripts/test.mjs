// `npm test [-- --build NAME] [Jest's arguments]`: sets up, builds, and runs the tests.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setUp } from './lib/environments.mjs';
import { cache, fail, readJson, root, say } from './lib/shell.mjs';

const RESULTS = 'build/test-results.json';
const allBuilds = Object.keys(readJson('builds.json'));

/** Removes `--build NAME` from `args`; the rest are Jest's. */
function takeBuild(args) {
  const at = args.indexOf('--build');
  if (at < 0) return undefined;
  const [, name] = args.splice(at, 2);
  if (!allBuilds.includes(name)) fail(`--build takes one of ${allBuilds.join(', ')}.`);
  return name;
}

function runJest(args, env) {
  mkdirSync(join(root, 'build'), { recursive: true });
  rmSync(join(root, RESULTS), { force: true });
  const jest = join(root, 'node_modules/jest/bin/jest.js');
  const { status } = spawnSync(
    process.execPath,
    [jest, '--json', `--outputFile=${RESULTS}`, ...args],
    { cwd: root, stdio: 'inherit', env: { ...process.env, TEST_CACHE: cache, ...env } },
  );
  if (!existsSync(join(root, RESULTS))) fail('Jest ended without results.');
  const results = readJson(RESULTS);
  // A file that cannot load has no tests to count, and must still show as a failure.
  const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
  console.log(`${results.numPassedTests} passed, ${failed} failed`);
  return status === 0 && results.numPassedTests > 0;
}

setUp();
const { build } = await import('./lib/build.mjs');
const args = process.argv.slice(2);
const only = takeBuild(args);

await build({ builds: only ? [only] : allBuilds, quick: Boolean(only) });
say(only ? `Testing the ${only} build` : 'Testing');
const passed = only ? runJest(['--runInBand', ...args], { TEST_BUILD: only }) : runJest(args);
process.exitCode = passed ? 0 : 1;

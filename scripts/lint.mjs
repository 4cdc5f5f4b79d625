// `npm run lint [-- --fix] [files]`: checks the whole project, or the given files and folders.
// `--fix` runs only the linters that can mend, by default on what differs from main.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { generateBindings } from './lib/build.mjs';
import { compilerFlags } from './lib/clang-tidy.mjs';
import { environment, setUp } from './lib/environments.mjs';
import { gitObstacle } from './lib/prerequisites.mjs';
import { capture, fail, root, say } from './lib/shell.mjs';

setUp([gitObstacle()]);
const native = (name) => join(environment('linters'), 'bin', name);
const ruff = (...args) => [join(environment('ruff'), 'bin/ruff'), ...args, '--no-cache'];
const npm = (name) => join(root, 'node_modules/.bin', name);

// `check` and `fix` turn the matching files into a list of commands.
const LINTERS = {
  tsc: {
    files: /^js\/.*ts$/,
    check() {
      generateBindings();
      return [[npm('tsc'), '--noEmit', '--strict']];
    },
  },
  ESLint: {
    files: /\.[cm]?[jt]s$/,
    check: (files) => [[npm('eslint'), '--max-warnings=0', ...files]],
    fix: (files) => [[npm('eslint'), '--fix', ...files]],
  },
  Prettier: {
    files: /\.([cm]?[jt]s|json|md|html|css)$/,
    check: (files) => [[npm('prettier'), '--check', ...files]],
    fix: (files) => [[npm('prettier'), '--write', ...files]],
  },
  'clang-format': {
    files: /\.(cc|h)$/,
    check: (files) => [[native('clang-format'), '--dry-run', '--Werror', ...files]],
    fix: (files) => [[native('clang-format'), '-i', ...files]],
  },
  buildifier: {
    files: /(\.(bazel|bzl|BUILD)|WORKSPACE)$/,
    check: (files) => [[native('buildifier'), '-mode=check', ...files]],
    fix: (files) => [[native('buildifier'), ...files]],
  },
  shellcheck: {
    files: /(\.sh|^\.ci\/run)$/,
    check: (files) => [[native('shellcheck'), ...files]],
  },
  Ruff: {
    files: /\.py$/,
    check: (files) => [ruff('check', ...files), ruff('format', '--check', ...files)],
    fix: (files) => [ruff('format', ...files)],
  },
  'clang-tidy': {
    files: /\.cc$/,
    check(files) {
      const flags = compilerFlags();
      return files.map((file) => [native('clang-tidy'), '--quiet', file, '--', ...flags]);
    },
  },
};

const gitFiles = (...args) => capture('git', args).split('\n').filter(Boolean);

function chooseFiles(paths, fix) {
  const untracked = gitFiles('ls-files', '--others', '--exclude-standard', '--', ...paths);
  const tracked =
    fix && paths.length === 0
      ? gitFiles('diff', '--name-only', '--merge-base', 'main')
      : gitFiles('ls-files', '--', ...paths);
  return [...tracked, ...untracked].filter((file) => existsSync(join(root, file)));
}

/** Runs the jobs, prints what the failed ones said, and returns their linters. */
async function runJobs(jobs, atOnce) {
  const failed = new Set();
  const queue = jobs.values();
  async function work() {
    for (const { linter, command } of queue) {
      const [program, ...args] = command;
      await promisify(execFile)(program, args, { cwd: root, maxBuffer: Infinity }).catch(
        (error) => {
          console.error(error.stdout + error.stderr || error.message);
          failed.add(linter);
        },
      );
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
  return [...failed];
}

const { values, positionals } = parseArgs({
  options: { fix: { type: 'boolean' } },
  allowPositionals: true,
});
const files = chooseFiles(positionals, values.fix);
if (files.length === 0 && positionals.length > 0) fail(`No file matches ${positionals.join(' ')}.`);
say(`${values.fix ? 'Formatting' : 'Linting'} ${files.length} files`);

const jobsOf = ([linter, { files: pattern, check, fix }]) => {
  const matching = files.filter((file) => pattern.test(file));
  const commands = matching.length > 0 ? (values.fix ? fix : check)?.(matching) : [];
  return (commands ?? []).map((command) => ({ linter, command }));
};
const jobs = Object.entries(LINTERS).flatMap(jobsOf);
// Two linters must not rewrite one file at once.
const failed = await runJobs(jobs, values.fix ? 1 : availableParallelism());
if (failed.length > 0) fail(`${failed.join(', ')} found faults.`);

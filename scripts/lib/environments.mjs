// The conda-forge environments that hold the toolchain, and the npm dependencies.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createEnvironment } from './conda.mjs';
import { requirePrerequisites } from './prerequisites.mjs';
import { cache, once, root, run, say } from './shell.mjs';
import { sourcesFolder } from './sources.mjs';

const PACKAGES = {
  compiler: ['emscripten=4.0.9', 'nodejs=24', 'bazel=7.7.1'],
  // Apart, because Emscripten pulls in Binaryen 117, which fails on its flags.
  binaryen: ['binaryen=121'],
  // From version 22 clang-tidy passes over system headers, which were most of its time.
  linters: ['clang-tools=22', 'clang-format=22', 'buildifier', 'shellcheck'],
  node20: ['nodejs=20'],
  deno: ['deno=2.8.0'],
  onnx: ['python=3.11', 'pip'],
  litert: ['python=3.11', 'pip'],
  ruff: ['ruff'],
};

/** What pip adds to an environment, since conda-forge lacks the version. */
const WHEELS = {
  onnx: ['onnx==1.24.0', 'numpy==2.4.6'],
  litert: ['ai-edge-litert==2.4.1', 'numpy==2.4.6'],
};

const digest = (content) => createHash('sha256').update(content).digest('hex').slice(0, 12);

const contentsOf = (name) => [...PACKAGES[name], ...(WHEELS[name] ?? [])].join();
const prefixOf = (name) => join(cache, `${name}-${digest(contentsOf(name))}`);
const stampOf = (name) => join(prefixOf(name), '.complete');

function installWheels(prefix, wheels) {
  say(`Installing ${wheels.join(', ')} into ${prefix}`);
  const options = ['--quiet', '--only-binary=:all:', '--root-user-action=ignore'];
  run(join(prefix, 'bin', 'python'), ['-I', '-m', 'pip', 'install', ...options, ...wheels], {
    cure: 'Check that PyPI is in reach.',
  });
}

/** Returns the folder of one of the environments above, installing it on first use. */
export function environment(name) {
  const prefix = prefixOf(name);
  once(stampOf(name), contentsOf(name), () => {
    createEnvironment(prefix, PACKAGES[name]);
    if (WHEELS[name]) installWheels(prefix, WHEELS[name]);
  });
  return prefix;
}

function installDependencies() {
  const lock = digest(readFileSync(join(root, 'package-lock.json')));
  once(join(root, 'node_modules', '.installed'), lock, () => {
    // `npm ci` by hand, or npm itself during a git-URL install, has done it already.
    if (spawnSync('npm', ['ls', '--include=dev'], { cwd: root }).status === 0) return;
    say('Installing the npm dependencies');
    // Without scripts, or `prepare` would build all five variants.
    run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-dry-run', '--no-audit'], {
      cure: 'Check that the npm registry is in reach.',
    });
  });
}

/**
 * Readies a fresh machine, and restarts the calling script on the toolchain's Node. `obstacles` are
 * the results of that script's own checks, to be reported with those of prerequisites.mjs.
 */
export function setUp(obstacles = []) {
  requirePrerequisites({ hasToolchain: existsSync(stampOf('compiler')), others: obstacles });
  sourcesFolder(); // Before the toolchain, as it is quicker to fail.
  const bin = join(environment('compiler'), 'bin');
  const node = join(bin, 'node');
  if (!process.env.PATH.startsWith(bin)) process.env.PATH = bin + delimiter + process.env.PATH;
  if (realpathSync(process.execPath) !== realpathSync(node)) {
    process.exit(spawnSync(node, process.argv.slice(1), { stdio: 'inherit' }).status ?? 1);
  }
  installDependencies();
}

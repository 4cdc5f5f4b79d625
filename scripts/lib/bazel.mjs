// Runs the toolchain's Bazel, and tells it where Emscripten and the source tarballs are.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { environment } from './environments.mjs';
import { cache, root, run } from './shell.mjs';
import { sourcesFolder } from './sources.mjs';

export const emscriptenCache = join(cache, 'emscripten-4.0.9');

/** Bazel's helper programs find the environment's libraries only from inside it. */
function installBase(compiler) {
  const installs = join(compiler, 'share', 'bazel', 'install');
  return join(
    installs,
    readdirSync(installs).find((name) => /^[0-9a-f]{32}$/.test(name)),
  );
}

function bazel(args) {
  const compiler = environment('compiler');
  run(
    join(compiler, 'bin', 'bazel-real'),
    [
      `--output_user_root=${join(cache, 'bazel')}`,
      `--install_base=${installBase(compiler)}`,
      ...args,
    ],
    { env: { ...process.env, JAVA_HOME: join(compiler, 'lib', 'jvm') } },
  );
}

/** Returns the folder of the outputs. */
export function bazelBuild(args) {
  const locations = {
    EMSCRIPTEN_PREFIX: environment('compiler'),
    EM_BINARYEN_ROOT: environment('binaryen'),
    EM_CACHE: emscriptenCache,
    TFJS_WASM_SOURCES: sourcesFolder(),
  };
  bazel([
    'build',
    `--disk_cache=${join(cache, 'bazel-disk')}`,
    ...Object.entries(locations).map(([name, path]) => `--repo_env=${name}=${path}`),
    ...args,
  ]);
  return join(root, 'build', 'bazel-bin');
}

/** Ends this checkout's Bazel server and deletes its outputs. The shared disk cache stays. */
export const bazelExpunge = () => bazel(['clean', '--expunge']);

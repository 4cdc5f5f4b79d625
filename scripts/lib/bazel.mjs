// Runs the toolchain's Bazel, and tells it where Emscripten and the source tarballs are.
import { join } from 'node:path';
import { environment } from './environments.mjs';
import { cache, run } from './shell.mjs';
import { sourcesFolder } from './sources.mjs';

export const emscriptenCache = join(cache, 'emscripten-4.0.9');

export function bazelBuild(args) {
  const compiler = environment('compiler');
  const locations = {
    EMSCRIPTEN_PREFIX: compiler,
    EM_BINARYEN_ROOT: environment('binaryen'),
    EM_CACHE: emscriptenCache,
    TFJS_WASM_SOURCES: sourcesFolder(),
  };
  run(
    join(compiler, 'bin', 'bazel-real'),
    [
      `--output_user_root=${join(cache, 'bazel')}`,
      'build',
      `--disk_cache=${join(cache, 'bazel-disk')}`,
      ...Object.entries(locations).map(([name, path]) => `--repo_env=${name}=${path}`),
      ...args,
    ],
    { env: { ...process.env, JAVA_HOME: join(compiler, 'lib', 'jvm') } },
  );
}

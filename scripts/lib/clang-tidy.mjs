// The arguments that let clang-tidy compile our sources as Emscripten does.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { emscriptenCache } from './bazel.mjs';
import { environment } from './environments.mjs';
import { capture, readJson, root, run } from './shell.mjs';
import { archiveOf } from './sources.mjs';

/** Unpacks the headers of the libraries that we link, and returns their folder. */
function libraryHeaders() {
  const folder = join(root, 'build/lint/include');
  mkdirSync(folder, { recursive: true });
  const sources = readJson('third_party/sources.json');
  const headers = [
    ['xnnpack', 'include/xnnpack.h'],
    ['xnnpack', 'src/xnnpack'],
    ['pthreadpool', 'include/pthreadpool.h'],
  ];
  for (const [name, path] of headers) {
    const header = join(sources[name].folder, path);
    const flattened = `--strip-components=${header.split('/').length - 1}`;
    run('tar', ['--extract', '--file', archiveOf(name), '--directory', folder, flattened, header]);
  }
  return folder;
}

/** For the build with the most features, which leaves the least code out. */
export function compilerFlags() {
  const compiler = environment('compiler');
  const env = {
    ...process.env,
    EM_CACHE: emscriptenCache,
    EM_BINARYEN_ROOT: environment('binaryen'),
  };
  const features = ['-msimd128', '-mrelaxed-simd', '-pthread'];
  // Compiling something makes Emscripten lay out its system headers.
  run(join(compiler, 'bin/em++'), ['-fsyntax-only', '-x', 'c++', '/dev/null'], { env });
  return [
    '--target=wasm32-unknown-emscripten',
    `--sysroot=${join(emscriptenCache, 'sysroot')}`,
    `-resource-dir=${capture(join(compiler, 'bin/clang'), ['-print-resource-dir'])}`,
    ...['-Xclang', '-iwithsysroot/include/compat', '-isystem', libraryHeaders(), '-I.'],
    ...['-std=c++20', '-fno-exceptions', '-DNDEBUG', ...features],
  ];
}

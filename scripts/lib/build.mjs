// Builds dist/: the WebAssembly builds through Bazel, and the JavaScript around them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bindings } from '../signatures/bindings.mjs';
import { parseSignatures } from '../signatures/parse.mjs';
import { bazelBuild } from './bazel.mjs';
import { fail, readJson, root, say, writeIfChanged } from './shell.mjs';

export const BUILDS = readJson('builds.json');

export function generateBindings() {
  const files = (folder) => readdirSync(join(root, folder)).map((name) => join(root, folder, name));
  const headers = ['cc/api', 'cc/base'].flatMap(files).filter((path) => path.endsWith('.h'));
  const signatures = parseSignatures(headers);
  writeIfChanged(join(root, 'js/module/generated/kernels.ts'), bindings(signatures));
  writeIfChanged(join(root, 'build/signatures.json'), JSON.stringify(signatures));
  return signatures;
}

function buildWasm(builds, quick) {
  say(`Building ${builds.join(', ')}`);
  const links = quick ? ['quick'] : ['node', 'web'];
  const outputs = bazelBuild([
    ...builds.map((name) => `//:${name}`),
    `--output_groups=${links.join()}`,
  ]);
  for (const name of builds) {
    const { file } = BUILDS[name];
    const copy = (link, extension) =>
      writeIfChanged(
        join(root, 'dist', `${file}.${extension}`),
        readFileSync(join(outputs, name, link, `${file}.${extension}`)),
      );
    // The links for Node and for the web give the same .wasm file.
    copy(links[0], 'wasm');
    for (const link of links) copy(link, link === 'web' ? 'mjs' : 'cjs');
  }
}

/** `quick` skips Binaryen's optimiser and the browser's glue, for a short edit-and-test loop. */
export async function build({ builds = Object.keys(BUILDS), quick = false } = {}) {
  const unknown = builds.find((name) => !Object.hasOwn(BUILDS, name));
  if (unknown) fail(`there is no build "${unknown}".`, `Choose from ${Object.keys(BUILDS).join(', ')}.`);
  generateBindings();
  buildWasm(builds, quick);
  // Imported late, because set-up has only just installed esbuild.
  const { bundle } = await import('./bundle.mjs');
  await bundle();
}

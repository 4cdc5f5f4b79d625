// Builds dist/: the WebAssembly builds through Bazel, and the JavaScript around them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bindings } from '../signatures/bindings.mjs';
import { parseSignatures } from '../signatures/parse.mjs';
import { reference } from '../signatures/reference.mjs';
import { buildBinaries, BUILDS, buildSanitizedBinary } from './binaries.mjs';
import { declareTypes } from './declarations.mjs';
import { fail, root, writeIfChanged } from './shell.mjs';

export { BUILDS };

export function generateBindings() {
  const files = (folder) => readdirSync(join(root, folder)).map((name) => join(root, folder, name));
  const headers = ['cc/api', 'cc/api/support', 'cc/base']
    .flatMap(files)
    .filter((path) => path.endsWith('.h'));
  const signatures = parseSignatures(headers);
  writeIfChanged(join(root, 'js/module/generated/kernels.ts'), bindings(signatures));
  writeIfChanged(join(root, 'build/signatures.json'), JSON.stringify(signatures));
  writeIfChanged(join(root, 'docs/kernels.md'), reference(signatures));
  return signatures;
}

/**
 * `quick` is for a short edit-and-test loop: it skips Binaryen's optimiser, the bundles for
 * browsers and the type declarations.
 */
export async function build({ builds = Object.keys(BUILDS), quick = false } = {}) {
  const unknown = builds.find((name) => !Object.hasOwn(BUILDS, name));
  if (unknown) {
    fail(`there is no build "${unknown}".`, `Choose from ${Object.keys(BUILDS).join(', ')}.`);
  }
  generateBindings();
  buildBinaries(builds, quick ? 'quick' : 'release');
  // Imported late, because set-up has only just installed esbuild.
  const { bundleForNode, bundleForWeb } = await import('./bundle.mjs');
  const { writeOpList } = await import('./op-list.mjs');
  await bundleForNode();
  await writeOpList();
  if (quick) return;
  await bundleForWeb();
  declareTypes();
}

/** Builds a copy of the package for the tests, whose one build, relaxed-simd, has sanitizers. */
export async function buildSanitized() {
  generateBindings();
  const outdir = join(root, 'build', 'sanitized');
  const glue = buildSanitizedBinary('relaxed-simd', outdir);
  const { bundleForNode } = await import('./bundle.mjs');
  await bundleForNode({ outdir, built: ['relaxed-simd'], glueOf: () => glue });
}

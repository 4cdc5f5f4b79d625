// Builds the .wasm files of dist/ through Bazel, and keeps Emscripten's glue for the bundler.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bazelBuild } from './bazel.mjs';
import { fail, once, readJson, root, say, writeIfChanged } from './shell.mjs';

export const BUILDS = readJson('builds.json');

const { name: PACKAGE, version: VERSION } = readJson('package.json');
const SOURCE_FOLDERS = ['cc', 'scripts/signatures', 'third_party', 'toolchain'];
const GLUE_FOLDER = join(root, 'build', 'glue');

export const binaryPath = (build) => join(root, 'dist', `${BUILDS[build].file}.wasm`);

/** All builds with threads share one glue, and all those without share another. */
export const flavourOf = (build) =>
  BUILDS[build].features.includes('threads') ? 'threaded' : 'plain';

export const gluePath = (flavour) => join(GLUE_FOLDER, `${flavour}.cjs`);

/** The builds that are in dist/, the best first. */
export const builtBuilds = () =>
  Object.keys(BUILDS).filter((build) => existsSync(binaryPath(build)));

function sourcesDigest(link) {
  const hash = createHash('sha256').update(JSON.stringify([link, VERSION, BUILDS]));
  for (const folder of SOURCE_FOLDERS) {
    const entries = readdirSync(join(root, folder), { recursive: true, withFileTypes: true });
    for (const entry of entries.filter((each) => each.isFile())) {
      hash.update(entry.name).update(readFileSync(join(entry.parentPath, entry.name)));
    }
  }
  return hash.digest('hex');
}

/** Keeps the builds of earlier commands only while they come from today's sources. */
function removeStale(link) {
  once(join(root, 'build', 'dist.stamp'), sourcesDigest(link), () => {
    for (const path of [join(root, 'dist'), GLUE_FOLDER]) {
      rmSync(path, { recursive: true, force: true });
    }
  });
}

/** The custom section by which js/module/binary.ts knows a file. Its sizes fit in a byte each. */
function label(build) {
  const sized = (bytes) => [bytes.length, ...bytes];
  const content = Buffer.from(JSON.stringify({ version: VERSION, build }));
  return Buffer.from([0, ...sized([...sized(Buffer.from(PACKAGE)), ...content])]);
}

function keepGlue(build, glue) {
  const path = gluePath(flavourOf(build));
  if (existsSync(path) && !readFileSync(path).equals(glue)) {
    fail(
      `Emscripten's JavaScript for ${build} differs from ${path}, which the build must share.`,
      'Make the builds import the same functions, or delete build/ if that file is out of date.',
    );
  }
  writeIfChanged(path, glue);
}

/** `link` is an output group of toolchain/wasm_module.bzl. */
export function buildBinaries(builds, link) {
  say(`Building ${builds.join(', ')}`);
  const outputs = bazelBuild([...builds.map((build) => `//:${build}`), `--output_groups=${link}`]);
  removeStale(link);
  for (const build of builds) {
    const output = (extension) => readFileSync(join(outputs, build, link, `module.${extension}`));
    keepGlue(build, output('js'));
    writeIfChanged(binaryPath(build), Buffer.concat([output('wasm'), label(build)]));
  }
}

/** Builds the stand-in for `build` that has sanitizers into `folder`; returns its glue's path. */
export function buildSanitizedBinary(build, folder) {
  say('Building with sanitizers');
  const outputs = bazelBuild(['//:sanitized', '--output_groups=quick']);
  const output = (extension) => readFileSync(join(outputs, `sanitized/quick/module.${extension}`));
  const binary = Buffer.concat([output('wasm'), label(build)]);
  writeIfChanged(join(folder, `${BUILDS[build].file}.wasm`), binary);
  writeIfChanged(join(folder, 'glue.cjs'), output('js'));
  return join(folder, 'glue.cjs');
}

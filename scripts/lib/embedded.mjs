// Writes dist/embedded: binaries as modules, for bundlers that leave .wasm files behind.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { binaryPath, BUILDS, builtBuilds } from './binaries.mjs';
import { readJson, root, writeIfChanged } from './shell.mjs';

const { name, version } = readJson('package.json');

export const EMBEDDED_KEY = `${name}@${version}/embedded`;

/** Each build costs a page about 250 KB, so it gets the fastest and one that runs nearly anywhere. */
const FOR_WEB = ['relaxed-simd-threads', 'simd'];
/** For Node 24 and Node 20. */
const FOR_NODE = ['relaxed-simd-threads', 'simd-threads'];
const FOR_WORKERD = 'relaxed-simd';

function asText(builds) {
  const encode = (build) =>
    gzipSync(readFileSync(binaryPath(build)), { level: 9 }).toString('base64');
  const present = builds.filter((build) => builtBuilds().includes(build));
  return JSON.stringify(Object.fromEntries(present.map((build) => [build, encode(build)])));
}

export function embedBinaries(banner, entryPoints) {
  const write = (file, code) =>
    writeIfChanged(join(root, 'dist', 'embedded', file), `${banner}\n${code}\n`);
  // Through a global, so that they also reach a copy of the package that a library has imported.
  const global = `globalThis[Symbol.for('${EMBEDDED_KEY}')]`;
  write('node.cjs', `module.exports = ${asText(FOR_NODE)};`);
  write('web.mjs', `${global} = ${asText(FOR_WEB)};`);
  // Cloudflare Workers compile nothing at run time: an import is the only way to a module.
  write(
    'workerd.mjs',
    `import module from '../${BUILDS[FOR_WORKERD].file}.wasm';\n` +
      `${global} = { '${FOR_WORKERD}': module };`,
  );
  for (const entry of entryPoints) {
    for (const host of ['web', 'workerd']) {
      const exported = entry === 'onnx' ? ['*', '{ default }'] : ['*'];
      const exports = exported.map((what) => `\nexport ${what} from '../${entry}.mjs';`);
      write(`${entry}.${host}.mjs`, `import './${host}.mjs';${exports.join('')}`);
    }
  }
}

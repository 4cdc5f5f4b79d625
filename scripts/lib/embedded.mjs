// Writes dist/embedded: binaries and a worker as modules, for bundlers that leave their files behind.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { binaryPath, BUILDS, builtBuilds } from './binaries.mjs';
import { readJson, root, writeIfChanged } from './shell.mjs';

const { name, version } = readJson('package.json');

export const EMBEDDED_KEY = `${name}@${version}/embedded`;
export const PROXY_KEY = `${name}@${version}/proxy`;

/** Each build costs a page about 330 KB, so it gets the fastest and one that runs nearly anywhere. */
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

export function embed(banner, entryPoints, proxySource) {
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
  write('proxy.mjs', `globalThis[Symbol.for('${PROXY_KEY}')] = ${JSON.stringify(proxySource)};`);
  for (const entry of entryPoints) {
    for (const host of ['web', 'workerd']) {
      const lines = [`import './${host}.mjs';`, `export * from '../${entry}.mjs';`];
      if (entry === 'onnx') lines.push("export { default } from '../onnx.mjs';");
      if (entry === 'onnx' && host === 'web') lines.unshift("import './proxy.mjs';");
      write(`${entry}.${host}.mjs`, lines.join('\n'));
    }
  }
}

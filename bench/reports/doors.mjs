// What a page downloads before it can run a model file: by each of our doors, and by the peer's least.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { root } from '../../scripts/lib/shell.mjs';
import { binaryPath } from '../builds.mjs';
import { formatKilobytes, formatRatio } from '../output.mjs';

const LIMIT = 500_000;
const DOORS = ['tfjs-wasm-kernels/model', 'tfjs-wasm-kernels/onnx'];
const PEER = 'onnxruntime-web/wasm';
const PEER_BINARY = join(root, 'node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm');
const WORKER = join(root, 'dist/tfjs-backend-wasm.worker.js');

const gzippedFile = (path) => gzipSync(readFileSync(path)).length;

/** All that `entry` exports, minified, but for the script that only `env.wasm.proxy` fetches. */
async function gzippedScript(entry) {
  const { outputFiles } = await build({
    stdin: { contents: `export * from '${entry}';`, resolveDir: root },
    external: ['./onnx-proxy.mjs'],
    bundle: true,
    format: 'esm',
    minify: true,
    write: false,
    logLevel: 'silent',
  });
  return gzipSync(outputFiles[0].contents).length;
}

export async function doors({ output, settings }) {
  const add = output.table(
    `Gzipped download to run a model file: ${settings.build}`,
    ['script', 'binary', 'both', 'share', 'limit'],
    [...DOORS, PEER],
  );
  const withSum = (script, binary) => [script, binary, script + binary];
  const theirs = withSum(await gzippedScript(PEER), gzippedFile(PEER_BINARY));
  for (const door of DOORS) {
    const script = (await gzippedScript(door)) + gzippedFile(WORKER);
    const ours = withSum(script, gzippedFile(binaryPath(settings.build)));
    const share = formatRatio(ours.at(-1) / theirs.at(-1));
    const cells = [...ours.map(formatKilobytes), share, formatKilobytes(LIMIT)];
    add(door, cells, ours.at(-1) > LIMIT ? 'too large' : '');
  }
  add(PEER, theirs.map(formatKilobytes));
}

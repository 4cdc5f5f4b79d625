// Bundles a page with Vite and serves it on this machine alone, isolated so that threads work.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build, preview } from 'vite';

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Serves the index.html of `root`, on `port` or the next free one. Resolves to `{url, close}`. */
export async function serveSite(root, { port = 0, plugins = [] } = {}) {
  const outDir = mkdtempSync(join(tmpdir(), 'tfjs-wasm-kernels-site-'));
  process.on('exit', () => rmSync(outDir, { recursive: true, force: true }));
  const config = {
    root,
    plugins,
    configFile: false,
    logLevel: 'error',
    // The incumbent makes its workers from its own source text, which minifying breaks.
    build: { outDir, minify: false, reportCompressedSize: false },
    worker: { format: 'es' },
    preview: { host: '127.0.0.1', port, headers: ISOLATION },
  };
  await build(config);
  const server = await preview(config);
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}

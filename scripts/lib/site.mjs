// Bundles pages with Vite and serves them on this machine alone, isolated so that threads work.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build, preview } from 'vite';

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Serves the HTML files of `root`, on `port` or the next free one. Resolves to `{url, close}`. */
export async function serveSite(root, { port = 0, plugins = [] } = {}) {
  const outDir = mkdtempSync(join(tmpdir(), 'tfjs-wasm-kernels-site-'));
  process.on('exit', () => rmSync(outDir, { recursive: true, force: true }));
  const pages = readdirSync(root).filter((name) => name.endsWith('.html'));
  const config = {
    root,
    plugins,
    appType: 'mpa', // A missing file is a 404, and not the first page.
    configFile: false,
    logLevel: 'error',
    build: {
      outDir,
      // The incumbent makes its workers from its own source text, which minifying breaks.
      minify: false,
      reportCompressedSize: false,
      rolldownOptions: { input: pages.map((name) => join(root, name)) },
    },
    worker: { format: 'es' },
    preview: { host: '127.0.0.1', port, headers: ISOLATION },
  };
  await build(config);
  const server = await preview(config);
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}

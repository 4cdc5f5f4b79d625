// Bundles js/ into the package's entry points.
import { build } from 'esbuild';
import { root } from './shell.mjs';

export async function bundle() {
  await build({
    absWorkingDir: root,
    entryPoints: { index: 'js/index.ts', module: 'js/module/index.ts' },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    packages: 'external',
    platform: 'node',
    target: 'es2022',
    logLevel: 'warning',
  });
}

// Bundles js/ into the package's entry points. js/module/artifacts.d.ts describes the `bundled:`
// modules, which are written here.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, transformSync } from 'esbuild';
import { BUILDS, builtBuilds, flavourOf, gluePath } from './binaries.mjs';
import { embed, EMBEDDED_KEY, PROXY_KEY } from './embedded.mjs';
import { readJson, root, writeIfChanged } from './shell.mjs';

const { name, version } = readJson('package.json');
const CORE = '@tensorflow/tfjs-core';
const WORKER_FILE = 'tfjs-backend-wasm.worker.js';
const EMBEDDED_FOR_NODE = './embedded/node.cjs';
const BANNER = `/*! ${name} ${version} | Apache-2.0 | Its NOTICE file covers what is linked in. */`;
const PROXY_FILE = 'onnx-proxy.mjs';
const ENTRY_POINTS = {
  index: 'js/index.ts',
  module: 'js/module/index.ts',
  model: 'js/model/index.ts',
  onnx: 'js/onnx/index.ts',
};

const literal = JSON.stringify;

// The glue reads its own URL only to find files that we give it. Cloudflare Workers have no
// `location`, and in Deno a worker of node:worker_threads may not be given one.
const WITHOUT_LOCATION = { 'self.location.href': '""' };

// The glue ends by exporting itself, for which Vite would take the worker for a library, and warn.
const WITHOUT_EXPORTS = { exports: 'undefined', module: 'undefined', define: 'undefined' };

function workerSource() {
  const path = gluePath('threaded');
  const options = { minify: true, define: { ...WITHOUT_LOCATION, ...WITHOUT_EXPORTS } };
  return existsSync(path) ? transformSync(readFileSync(path, 'utf8'), options).code : '';
}

function artifacts({ built = builtBuilds(), glueOf = gluePath } = {}) {
  const glue = [...new Set(built.map(flavourOf))].map(
    (flavour) => `${flavour}: () => require(${literal(glueOf(flavour))})`,
  );
  return `export const glue = { ${glue.join()} };
    export const workerSource = ${literal(workerSource())};
    export const built = ${literal(built)};
    export const version = ${literal(version)};`;
}

function urls() {
  const url = (file) => `new URL(${literal(`./${file}`)}, import.meta.url)`;
  const binaries = builtBuilds()
    .map((build) => `${BUILDS[build].file}.wasm`)
    .map((file) => `${literal(file)}: () => ${url(file)}`);
  return `export const binaryUrls = { ${binaries.join()} };
    export const workerFile = ${literal(WORKER_FILE)};
    export const embeddedKey = ${literal(EMBEDDED_KEY)};
    export const startBundledWorker = () => new Worker(${url(WORKER_FILE)}, { name: 'em-pthread' });`;
}

const PROXY_URL = `export const proxyFile = ${literal(PROXY_FILE)};
  export const proxyKey = ${literal(PROXY_KEY)};
  export const startBundledProxy = () =>
    new Worker(new URL('./${PROXY_FILE}', import.meta.url), { type: 'module' });`;

/** An esbuild plug-in that supplies modules from their source text. */
const written = (modules) => ({
  name: 'written',
  setup(bundler) {
    bundler.onResolve({ filter: /^(bundled:|@tensorflow\/)/ }, ({ path, importer }) =>
      path in modules && path !== importer ? { path, namespace: 'written' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'written' }, ({ path }) => ({
      contents: modules[path],
      resolveDir: root,
    }));
  },
});

function bundle(host, modules, { define, ...options }) {
  const common = {
    'bundled:artifacts': artifacts(),
    'bundled:host': `export * from './js/module/hosts/${host}.ts';`,
    'bundled:proxy-host': `export * from './js/onnx/hosts/${host}.ts';`,
    'bundled:proxy-url': PROXY_URL,
    'bundled:urls': urls(),
    'bundled:embedded': `export const requireEmbedded = () => require('${EMBEDDED_FOR_NODE}');`,
  };
  return build({
    absWorkingDir: root,
    bundle: true,
    external: [CORE, EMBEDDED_FOR_NODE],
    define: { ...WITHOUT_LOCATION, ...define },
    target: 'es2020',
    banner: { js: BANNER },
    plugins: [written({ ...common, ...modules })],
    logLevel: 'warning',
    ...options,
  });
}

// Through one module, or each of our files would copy tfjs-core's 500 exports at start-up.
const CORE_ONCE = { [CORE]: `export * from '${CORE}';` };

/** Resolves to the script of the worker behind `env.wasm.proxy`. */
async function proxySource(host, modules, options) {
  const worker = { entryPoints: ['js/onnx/worker.ts'], write: false, minify: true };
  const { outputFiles } = await bundle(host, modules, { ...worker, ...options });
  return outputFiles[0].text;
}

/** CommonJS serves `import` too, so that a process never holds two copies. */
export async function bundleForNode({ outdir = 'dist', ...binaries } = {}) {
  const modules = { ...CORE_ONCE, 'bundled:artifacts': artifacts(binaries) };
  const forNode = { platform: 'node', target: 'node20' };
  const proxy = await proxySource('node', modules, forNode);
  await bundle(
    'node',
    { ...modules, 'bundled:proxy-source': `export const source = ${literal(proxy)};` },
    { ...forNode, entryPoints: ENTRY_POINTS, outdir, outExtension: { '.js': '.cjs' } },
  );
}

/** A bundle that is no ES module looks for our files beside its script. */
function bundleClassic(modules, options) {
  const scriptUrl = `
    export const scriptUrl = globalThis.document?.currentScript?.src || globalThis.location?.href;`;
  return bundle(
    'web',
    { ...modules, 'bundled:script-url': scriptUrl },
    { inject: ['bundled:script-url'], define: { 'import.meta.url': 'scriptUrl' }, ...options },
  );
}

/** The `browser` field, for bundlers too old to know `exports`, `import.meta` or `?.`. */
const bundleForOldBundlers = () =>
  bundleClassic(CORE_ONCE, {
    entryPoints: [ENTRY_POINTS.index],
    outfile: 'dist/index.js',
    format: 'cjs',
    target: 'es2017',
    logOverride: { bigint: 'silent' }, // The glue's two literals become calls, which is right.
  });

/** For a script tag, `importScripts`, or an `import` where there is no import map. */
function bundleScript(file, minify) {
  const modules = {
    [CORE]: `export * from 'bundled:global-tf';`,
    'bundled:global-tf': `
      if (!globalThis.tf?.registerBackend) throw new Error('${name}: load TensorFlow.js first.');
      module.exports = globalThis.tf;`,
    'bundled:script': `import * as wasm from './js/index.ts';
      globalThis.tf.wasm = { ...wasm };`,
  };
  return bundleClassic(modules, {
    entryPoints: ['bundled:script'],
    outfile: join('dist', file),
    format: 'iife',
    minify,
  });
}

export async function bundleForWeb() {
  writeIfChanged(join(root, 'dist', WORKER_FILE), `${BANNER}\n${workerSource()}`);
  const proxy = await proxySource('web', {}, { format: 'esm' });
  writeIfChanged(join(root, 'dist', PROXY_FILE), proxy);
  embed(BANNER, Object.keys(ENTRY_POINTS), proxy);
  const modules = { entryPoints: ENTRY_POINTS, outdir: 'dist', outExtension: { '.js': '.mjs' } };
  await Promise.all([
    bundle('web', {}, { ...modules, format: 'esm' }),
    bundleForOldBundlers(),
    bundleScript('tf-backend-wasm.js', false),
    bundleScript('tf-backend-wasm.min.js', true),
  ]);
}

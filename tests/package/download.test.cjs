// The JavaScript that the installed package adds to the smallest app.
const { SourceMap } = require('node:module');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { app, checkout, run } = require('./support/project.cjs');

/** In a process of its own, as Jest cannot import Vite. */
async function buildApp(...args) {
  const url = pathToFileURL(join(checkout, 'fixtures/smallest-app.mjs'));
  const script = `import { buildSmallestApp, MOST_GROWTH } from '${url}';
    const built = await buildSmallestApp(...${JSON.stringify([app(), ...args])});
    console.log(JSON.stringify({ ...built, MOST_GROWTH }));`;
  const flags = ['--input-type=module', '--eval', script];
  const { stdout, stderr } = await run(process.execPath, flags, { maxBuffer: Infinity });
  return { ...JSON.parse(stdout), stderr };
}

test("it is little more than the incumbent's, and Vite does not warn", async () => {
  const ours = await buildApp('tfjs-wasm-kernels');
  const theirs = await buildApp('@tensorflow/tfjs-backend-wasm');
  expect([ours.warnings, ours.stderr]).toEqual([[], '']);
  expect(ours.gzipped / theirs.gzipped).toBeLessThanOrEqual(ours.MOST_GROWTH);
});

/** The files that a script has code of. In our bundle, a comment names each file where it starts. */
function filesIn({ code, map }) {
  const bundle = map.sources.findIndex((path) => path.endsWith('kernels/dist/index.mjs'));
  let file;
  const fileOfLine = map.sourcesContent[bundle]
    .split('\n')
    .map((line) => (file = /^\/\/ (\S+)$/.exec(line)?.[1] ?? file));
  const origins = new SourceMap(map);
  const files = code.split('\n').map((line, index) => {
    const { originalSource, originalLine } = origins.findEntry(index, line.length);
    return originalSource === map.sources[bundle] ? fileOfLine[originalLine] : originalSource;
  });
  return [...new Set(files)].filter(Boolean);
}

// A bundler keeps whatever a file does as it loads, such as a call or a spread at its top level. And
// it keeps all of tfjs-core for a namespace that is used as a value, as in `const { util } = tf`.
test('it holds nothing of what the app does not import', async () => {
  const { scripts } = await buildApp('tfjs-wasm-kernels', { minify: false, sourcemap: true });
  const files = filesIn(scripts.find(({ map }) => map));
  const matching = (pattern) => files.filter((file) => pattern.test(file));
  expect(matching(/^js\/kernels\/unary\.ts$|tfjs-core.*ops\/relu\./)).toHaveLength(2);
  expect(matching(/^js\/(compile|extend)\/|tfjs-core.*ops\/(conv2d|image)\b/)).toEqual([]);
});

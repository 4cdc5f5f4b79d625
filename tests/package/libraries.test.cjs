// transformers.js and vad-web in Chromium, after the one alias that docs/models.md gives each bundler.
const { cpSync, mkdirSync, symlinkSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { promisify } = require('node:util');
const { hubFile } = require('../../fixtures/hub.cjs');
const { projectWith, SLOW } = require('../hosts/support/projects.cjs');
const { useThePeer } = require('../onnx/door/support/processes.cjs');
const { ISOLATED, pageOf, useBrowser } = require('./support/browser.cjs');
const { checkout, runTool, writeFiles } = require('./support/project.cjs');
const { startServer } = require('./support/server.cjs');
const { speech } = require('./support/speech.cjs');

jest.setTimeout(SLOW);
const { serve, visit } = useBrowser();
const peer = useThePeer();

const APPS = ['embed', 'listen'];
const MINILM = 'Xenova/all-MiniLM-L6-v2';
const MODELS = ['onnx/model.onnx', 'onnx/model_quantized.onnx'];
const MINILM_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json', ...MODELS];
const VAD_FILES = ['silero_vad_legacy.onnx', 'silero_vad_v5.onnx', 'vad.worklet.bundle.min.js'];
const ALIAS = { 'onnxruntime-web': 'tfjs-wasm-kernels/onnx' };

let cwd;
/** A path in the folder that every site serves, and that the bundlers write to. */
const site = (...parts) => join(cwd, 'public', ...parts);

beforeAll(async () => {
  const input = APPS.map((app) => `${app}.html`);
  const config = {
    resolve: { alias: ALIAS },
    server: { headers: ISOLATED },
    build: { rollupOptions: { input }, copyPublicDir: false },
  };
  cwd = await projectWith('onnx-libraries', {
    ...Object.fromEntries(APPS.map((app) => [`${app}.html`, pageOf(`/${app}.mjs`)])),
    'vite.config.mjs': `export default ${JSON.stringify(config)};`,
    'public/favicon.ico': '',
  });
  cpSync(join(__dirname, 'libraries'), cwd, { recursive: true });
  for (const file of VAD_FILES) {
    cpSync(join(cwd, 'node_modules/@ricky0123/vad-web/dist', file), site(file));
  }
  for (const file of MINILM_FILES) {
    mkdirSync(dirname(site('models', MINILM, file)), { recursive: true });
    symlinkSync(await hubFile(MINILM, file), site('models', MINILM, file));
  }
});

const writePages = (folder) =>
  writeFiles(
    site(folder),
    Object.fromEntries(APPS.map((app) => [`${app}.html`, pageOf(`${app}.js`)])),
  );

/** Each writes the apps' pages and bundles into a folder of the site. */
const BUILDERS = {
  async vite(folder) {
    await runTool('vite', ['build', '--outDir', 'out', '--base', `/${folder}/`], { cwd });
    cpSync(join(cwd, 'out'), site(folder), { recursive: true });
  },
  async webpack(folder) {
    const stats = await promisify(require('webpack'))({
      mode: 'none',
      context: cwd,
      entry: Object.fromEntries(APPS.map((app) => [app, `./${app}.mjs`])),
      output: { path: site(folder), publicPath: `/${folder}/` },
      resolve: { alias: ALIAS },
    });
    expect(stats.toJson('errors-only').errors).toEqual([]);
    writePages(folder);
  },
  async esbuild(folder) {
    const alias = '--alias:onnxruntime-web=tfjs-wasm-kernels/onnx/inline';
    const flags = ['--bundle', '--format=esm', alias, `--outdir=${site(folder)}`];
    await runTool('esbuild', [...APPS.map((app) => `${app}.mjs`), ...flags], { cwd });
    writePages(folder);
  },
};

async function statesOnPeer({ InferenceSession, Tensor }, path, tokens) {
  const session = await InferenceSession.create(path);
  const feedOf = (rows) => new Tensor('int64', rows.flat(), [rows.length, rows[0].length]);
  const feeds = Object.fromEntries(session.inputNames.map((name) => [name, feedOf(tokens[name])]));
  const { last_hidden_state: states } = await session.run(feeds);
  await session.release();
  return states;
}

/** The checkout's vad-web has no alias. */
async function listenOnPeer(ort, folder, sound, frames) {
  const read = async (file) => new Uint8Array(require('node:fs').readFileSync(`${folder}/${file}`));
  const { NonRealTimeVAD } = require('@ricky0123/vad-web');
  const vad = await NonRealTimeVAD.new({ modelURL: 'silero_vad_legacy.onnx', modelFetcher: read });
  const segments = [];
  for await (const { start, end } of vad.run(Float32Array.from(sound), 16000))
    segments.push({ start, end });
  const { Silero } = require('@ricky0123/vad-web/dist/models/silero.js');
  const model = await Silero.new(ort, () => read('silero_vad_v5.onnx'));
  const probabilities = [];
  for (const { samples } of frames)
    probabilities.push((await model.process(Float32Array.from(samples))).isSpeech);
  return { segments, probabilities };
}

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const farthest = (a, b) => a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);

function testLibraries(urlOf, binaries) {
  test('transformers.js embeds texts as it does on the peer', async () => {
    const { outcome, ...visited } = await visit(await urlOf('embed'));
    expect(visited).toMatchObject({ binaries, complaints: [] });
    const onPeer = async (file) => peer(statesOnPeer, await hubFile(MINILM, file), outcome.tokens);
    const [{ data }, quantized] = [await onPeer(MODELS[0]), await onPeer(MODELS[1])];
    expect(outcome.states).toHaveLength(data.length);
    expect(farthest(outcome.states, data)).toBeLessThan(1e-4);
    const driftOf = (states) => Math.hypot(...Array.from(states, (value, i) => value - data[i]));
    expect(driftOf(outcome.quantized)).toBeLessThan(1.25 * driftOf(quantized.data));
    const [cat, kitten, rates] = outcome.embeddings;
    expect(dot(cat, kitten)).toBeGreaterThan(dot(cat, rates) + 0.4);
  });

  test('vad-web hears speech as it does on the peer', async () => {
    const { page, ...visited } = await visit(await urlOf('listen'));
    const sound = speech();
    const listen = (json) => globalThis.listen(JSON.parse(json));
    const { segments, frames } = await page.evaluate(listen, JSON.stringify(sound));
    expect(visited).toMatchObject({ binaries, complaints: [] });
    const expected = await peer(listenOnPeer, site(), sound, frames);
    expect(segments).toHaveLength(1);
    expect(segments).toEqual(expected.segments);
    const probabilities = frames.map(({ isSpeech }) => isSpeech);
    expect(farthest(probabilities, expected.probabilities)).toBeLessThan(1e-4);
  });
}

const OUR_BINARY = [expect.not.stringContaining('ort-wasm')];

describe.each(Object.keys(BUILDERS))('built by %s', (bundler) => {
  beforeAll(() => BUILDERS[bundler](bundler));
  testLibraries(
    async (app) => `${await serve({ root: site() })}/${bundler}/${app}.html`,
    bundler === 'esbuild' ? [] : OUR_BINARY,
  );
});

describe("on Vite's dev server", () => {
  let vite;
  beforeAll(async () => {
    const program = join(checkout, 'node_modules/.bin/vite');
    vite = await startServer(program, ['--host', '127.0.0.1', '--port', '0'], { cwd });
  });
  afterAll(() => vite.stop());
  testLibraries((app) => `${vite.origin}/${app}.html`, OUR_BINARY);
});

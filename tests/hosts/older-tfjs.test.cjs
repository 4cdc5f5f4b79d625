// The versions of TensorFlow.js to which libraries are pinned. npm checks the peer range as it installs.
/* global countKernels, probe */
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { inNode } = require('../package/support/node.cjs');
const { BEST } = require('../package/support/outcomes.cjs');
const { checkout, run, runTool, writeFiles } = require('../package/support/project.cjs');
const { bundleSpecs } = require('../specs/bundle.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);

test('4.11, which upscaler needs, runs it', async () => {
  const program = async (tf, wasm) => [tf.version_core, await probe(tf, wasm)];
  const { outcome } = await inNode(program, { cwd: await projectWith('tfjs-4.11') });
  expect(outcome).toEqual(['4.11.0', BEST]);
});

describe('3.21, the oldest', () => {
  let cwd;
  beforeAll(async () => (cwd = await projectWith('tfjs-3.21')));

  test('@spotify/basic-pitch hears the pitch of a tone, eagerly and compiled', async () => {
    const program = async (_, wasm) => {
      const { readFileSync } = require('node:fs');
      const tf = require('@tensorflow/tfjs');
      const { BasicPitch, outputToNotesPoly } = require('@spotify/basic-pitch');
      const started = await probe(tf, wasm);
      const read = (name) => readFileSync(`node_modules/@spotify/basic-pitch/model/${name}`);
      const json = JSON.parse(read('model.json'));
      const [{ weights: weightSpecs, paths }] = json.weightsManifest;
      const weightData = Uint8Array.from(read(paths[0])).buffer;
      const model = tf.loadGraphModel({ load: async () => ({ ...json, weightSpecs, weightData }) });
      const RATE = 22050;
      const tone = Float32Array.from({ length: RATE }, (_, i) =>
        Math.sin((2 * Math.PI * 440 * i) / RATE),
      );
      const takeCount = countKernels(tf);
      async function listen() {
        const [frames, onsets] = [[], []];
        const collect = (f, o) => (frames.push(...f), onsets.push(...o));
        await new BasicPitch(model).evaluateModel(tone, collect, () => {});
        const pitches = outputToNotesPoly(frames, onsets).map((note) => note.pitchMidi);
        return { pitches: [...new Set(pitches)], kernels: takeCount() };
      }
      const eager = await listen();
      wasm.compileModels(tf);
      for (let recorded = 0; recorded < 2; recorded++) await listen();
      return { version: tf.version_core, started, eager, compiled: await listen() };
    };
    const { outcome } = await inNode(program, { cwd });
    const A4 = { pitches: [69] };
    expect(outcome).toMatchObject({ version: '3.21.0', started: BEST, eager: A4, compiled: A4 });
    expect(outcome.compiled.kernels).toBeLessThan(outcome.eager.kernels / 4);
  });

  test('a compiled training step is replayed', async () => {
    const program = async (_, { compile }) => {
      const tf = require('@tensorflow/tfjs');
      await tf.setBackend('wasm');
      const [slope, optimizer] = [tf.variable(tf.scalar(0)), tf.train.sgd(0.1)];
      const loss = (x, y) => tf.losses.meanSquaredError(y, tf.mul(x, slope));
      const step = compile((x, y) => optimizer.minimize(() => loss(x, y), true));
      const [x, y] = [tf.tensor([1, 2]), tf.tensor([3, 6])];
      for (let i = 0; i < 30; i++) step(x, y).dispose();
      return [slope.arraySync(), step.info().replays];
    };
    expect((await inNode(program, { cwd })).outcome).toEqual([expect.closeTo(3, 4), 28]);
  });

  test('a bundler finds every name that the package imports from it', async () => {
    const args = ['main.mjs', '--bundle', '--log-level=warning', '--outfile=out/main.js'];
    const warnings = '--log-override:import-is-undefined=warning';
    expect((await runTool('esbuild', [...args, warnings], { cwd })).stderr).toBe('');
  });

  test("the package's types fit it", async () => {
    const compilerOptions = { module: 'nodenext', strict: true, noEmit: true, types: [] };
    writeFiles(cwd, {
      'user.mts': "export { BackendWasm } from 'tfjs-wasm-kernels';",
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['user.mts'] }),
    });
    // That version's own types have errors under today's TypeScript.
    const report = await runTool('tsc', [], { cwd }).then(() => '', String);
    expect(
      report.split('\n').filter((line) => /^(node_modules\/tfjs-wasm-kernels|user)/.test(line)),
    ).toEqual([]);
  });

  test('its own specs pass', async () => {
    const ours = (file) => readFileSync(join(checkout, 'tests/specs', file));
    writeFiles(cwd, {
      'core-with-specs.mjs': ours('core-with-specs.mjs'),
      'jasmine.cjs': ours('jasmine.cjs'),
      'specs.test.js': `const tf = require('@tensorflow/tfjs-core');
        require('tfjs-wasm-kernels');
        console.log = console.warn = () => {};
        require('./jasmine.cjs').installJasmine();
        tf.declareSpecs({ name: 'wasm', backendName: 'wasm', isDataSync: true, flags: {} });`,
      'jest.config.json': JSON.stringify({
        transform: {},
        testTimeout: 120_000,
        moduleNameMapper: { '^@tensorflow/tfjs-core$': '<rootDir>/core.cjs' },
      }),
    });
    await bundleSpecs(join(cwd, 'core-with-specs.mjs'), join(cwd, 'core.cjs'));
    const jest = require.resolve('jest/bin/jest');
    const args = [
      jest,
      'specs.test.js',
      '--reporters=summary',
      '--json',
      '--outputFile=results.json',
    ];
    // Its status says only that some failed, and the results say which.
    await run(process.execPath, args, { cwd, timeout: SLOW, maxBuffer: Infinity }).catch(() => {});
    const results = JSON.parse(readFileSync(join(cwd, 'results.json')));
    const failed = results.testResults[0].assertionResults.filter(
      ({ status }) => status === 'failed',
    );
    expect(failed.map(({ fullName }) => fullName)).toEqual([]);
    expect(results.numPassedTests).toBeGreaterThan(3500);
  });
});

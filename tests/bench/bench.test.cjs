// That the benchmark runs and reports. What it measures is not asserted.
const { spawnSync } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const sharp = require('sharp');
const { sweep } = require('../../bench/sweep/index.cjs');
const { modelFile, node } = require('../onnx/support/files.cjs');

const MAIN = join(__dirname, '../../bench/cli/main.mjs');
const TIME = '[\\d.]+ [µm]s';

const folder = mkdtempSync(join(tmpdir(), 'bench-'));
afterAll(() => rmSync(folder, { recursive: true }));

const runWith = (env, ...args) =>
  spawnSync(process.execPath, [MAIN, '--quick', ...args], {
    cwd: folder,
    env: { ...process.env, INIT_CWD: folder, ...env },
    encoding: 'utf8',
  });

const run = (...args) => runWith({}, ...args);

function report(...args) {
  const { status, stdout, stderr } = run(...args);
  expect({ status, stdout, stderr }).toMatchObject({ status: 0 });
  return stdout;
}

test('a filter picks rows, which are printed, written as Markdown and drawn', async () => {
  const stdout = report('headline/multiplier', '--markdown', 'out.md', '--chart', 'out.svg');
  expect(stdout.match(/^.*×.*$/gm)).toEqual([
    expect.stringMatching(`multiplier 2 +${TIME} +${TIME} +[\\d.]+× +5×( +short)?$`),
  ]);
  expect(readFileSync(join(folder, 'out.md'), 'utf8')).toMatch(/multiplier 2 \| .+ \| 5× \|/);
  expect(await sharp(join(folder, 'out.svg')).metadata()).toMatchObject({ format: 'svg' });
});

test("a profile lists a model's kernels, and their shapes", () => {
  const stdout = report('--profile', 'facemesh');
  expect(stdout).toMatch(/^FusedConv2D +31 +[\d.]+%/m);
  expect(stdout).toContain('FusedConv2D [1,192,192,3] [3,3,3,16] [16] stride 2');
});

test('growth is given in time and in scratch memory', () => {
  expect(report('growth/unique rows')).toMatch(
    new RegExp(`( +${TIME}){2}( +[\\d.]+×){2}( +[\\d.]+ [KM]iB){2}`),
  );
});

test('a plan is built in two parts, each with its time', () => {
  expect(report('building/1,000 steps, half')).toMatch(new RegExp(`live( +${TIME}){4}`));
});

test('the sweep lists its worst draws, each by the seed that repeats it', () => {
  const stdout = report('sweep/Dilation2DBackpropInput', '--seed', '7', '--draws', '2');
  const call = sweep['dilation: Dilation2DBackpropInput'].describe(8);
  expect(stdout).toMatch(/^dilation: Dilation2DBackpropInput +2 +2 /m);
  expect(stdout.match(`Input 8 +${TIME} +${TIME} +[\\d.]+× +(.*)`)[1]).toBe(call);
});

test('the worth of a path comes from the rows that take it', () => {
  const stdout = report('paths/flat 15x15', 'paths/multiplier', '--path', 'dilation/flat');
  expect(stdout.match(/^headline: .*$/gm)).toEqual([
    expect.stringMatching(`flat 15x15 +${TIME}( +[\\d.]+×){2} +dilation/flat$`),
  ]);
  expect(stdout).toMatch(/^dilation\/flat +1 +[\d.]+× /m);
});

test('the worth of a path comes from the draws of the sweep too', () => {
  const stdout = report(
    'paths/sweep: dilation: Dilation2DBackpropInput',
    '--draws',
    '4',
    '--path',
    'walked',
  );
  expect(stdout).toMatch(/^dilation\/walked +0 +[1-4] +[\d.]+× +\d/m);
});

test('the sweep draws every kernel that the incumbent has', () => {
  const script = `require('@tensorflow/tfjs-backend-wasm');
    const kernels = require('@tensorflow/tfjs-core').getKernelsForBackend('wasm');
    console.log(JSON.stringify(kernels.map(({ kernelName }) => kernelName)));`;
  const { stdout } = spawnSync(process.execPath, ['-e', script], { cwd: __dirname });
  const drawn = Object.values(sweep).map(({ kernel }) => kernel);
  expect(new Set(drawn)).toEqual(new Set(JSON.parse(stdout)));
});

test("a model is timed with V8's revectoriser and without it", () => {
  expect(report('revectorised/facemesh')).toMatch(
    new RegExp(`revectorised +compiled[^]*facemesh( +${TIME}){2} +[\\d.]+× +1.35×( +short)?$`, 'm'),
  );
});

test('a model runs in Chromium', () => {
  const stdout = report('--host', 'chromium', 'models/facedetect');
  expect(stdout).toMatch(/^models: Chromium \d+/m);
  expect(stdout).toMatch(new RegExp(`^facedetect_short( +${TIME}){3}( +[\\d.]+×){2}`, 'm'));
  expect(stdout).not.toContain('results differ');
});

test('an ONNX model has its speed, error, first result and memory, beside one that is missing', () => {
  const emptyCache = { XDG_CACHE_HOME: folder };
  const { status, stdout } = runWith(emptyCache, 'onnxruntime/ResNet', 'onnxruntime/Silero');
  expect(status).toBe(0);
  expect(stdout).toMatch(/^ResNet-50 +missing: .*export_models.py writes$/m);
  expect(stdout.match(/^Silero VAD.*$/gm)).toEqual([
    expect.stringMatching(`( +${TIME}){2} +[\\d.]+× .* [\\d.]+e-\\d+ +0.001( +short)?$`),
    expect.stringMatching(`( +${TIME}){2} +[\\d.]+× +0.6×`),
    expect.stringMatching(/( +[\d.]+ MiB){2} +[\d.]+× +0.7×/),
  ]);
});

test('files that are given run on made-up inputs, past one that is refused, and are compared', () => {
  const ports = (name) => ({ [name]: { dtype: 'float32', shape: ['batch', 'length'] } });
  const write = (op) => {
    const model = { nodes: [node(op, 'x', 'y')], inputs: ports('x'), outputs: ports('y') };
    writeFileSync(join(folder, `${op}.onnx`), modelFile(model));
    return `${op}.onnx`;
  };
  const { status, stdout } = run(
    write('Unheard'),
    write('RandomUniformLike'),
    '--size',
    'length=9',
  );
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Unheard.onnx +failed: .*refused the model: .*the op Unheard/m);
  expect(stdout).toMatch(new RegExp(`^RandomUniformLike.onnx( +${TIME}){2}.* results differ`, 'm'));
});

test.each([
  [['nothing like it'], 'No suite or row matches "nothing like it".'],
  [['absent.onnx'], 'There is no file "absent.onnx".'],
  [['--size', 'length'], '"length" is not NAME=N.'],
  [['--threads', '0'], '"0" is no thread count.'],
  [['litert'], 'litert needs --host chromium.'],
  [['--build', 'fastest'], 'There is no build "fastest".'],
])('%j is refused', (args, message) => {
  expect(run(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

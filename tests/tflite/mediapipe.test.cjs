// Every model of four MediaPipe packages gives LiteRT's results.
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const sharp = require('sharp');
const { MEDIAPIPE_MODELS } = require('../../fixtures/mediapipe.cjs');
const { installHost, SLOW } = require('../hosts/support/projects.cjs');
const { distance, norm, runInOrder } = require('./support/compare.cjs');
const { runInLitert, useLitert } = require('./support/litert.cjs');
const { watching } = require('./support/paths.cjs');

useLitert();

let folder;
beforeAll(async () => void (folder = join(await installHost('mediapipe'), 'node_modules')), SLOW);

/** The models are for people. On noise their sigmoids magnify rounding, in LiteRT too. */
const PHOTO = join(__dirname, '../../node_modules/@vladmandic/human/assets/samples.jpg');

async function feedFor({ dtype, shape }) {
  const pixels = await sharp(PHOTO).resize(shape[2], shape[1]).removeAlpha().raw().toBuffer();
  return { dtype, shape, data: Float32Array.from(pixels, (byte) => byte / 255) };
}

test('none is left out', () => {
  const found = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.tflite'));
  expect(found.sort()).toEqual(Object.values(MEDIAPIPE_MODELS).sort());
});

test.each(Object.entries(MEDIAPIPE_MODELS))('%s', async (name, path) => {
  const file = readFileSync(join(folder, path));
  await watching(file, async ({ model, pathsTaken }) => {
    const feeds = [await feedFor(model.inputs[0])];
    const actual = runInOrder(model, feeds);
    const [expected] = await runInLitert(file, [feeds], { xnnpack: true });
    expect(actual.map(({ shape }) => shape)).toEqual(expected.map(({ shape }) => shape));
    expected.forEach((output, i) =>
      expect(distance(actual[i], output)).toBeLessThanOrEqual(1e-4 * norm(output.data)),
    );
    if (name.includes('sparse')) expect(pathsTaken()).toContain('gemm/sparse weights');
  });
});

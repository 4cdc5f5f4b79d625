const { useDemo } = require('./demo-page.cjs');
const {
  graphModel,
  layersModel,
  onnxProduct,
  onnxWith,
  tfliteSigmoid,
} = require('./small-models.cjs');

const open = useDemo();

const TIME = expect.stringMatching(/^[\d.]+ ms$/);

let demo, page;
beforeEach(async () => {
  demo = await open({ path: 'model.html', viewport: { width: 375, height: 553 } });
  ({ page } = demo);
});
afterEach(() => page.close());

const choose = (files) =>
  page.setInputFiles(
    '#file',
    Object.entries(files).map(([name, bytes]) => ({
      name,
      mimeType: '',
      buffer: Buffer.from(bytes),
    })),
  );

async function run(files) {
  await choose(files);
  await demo.timed();
}

const rows = () =>
  page.$$eval('tr', (all) => all.map(({ cells }) => Array.from(cells, (cell) => cell.textContent)));

const failure = () => page.textContent('#failure');

test.each([
  ['an ONNX file', { 'config.json': '{}', ...onnxProduct() }, 'onnxruntime-web', 'x'],
  ['a graph model', graphModel(), '@tensorflow/tfjs-backend-wasm', 'x'],
  ['a layers model', layersModel(), '@tensorflow/tfjs-backend-wasm', 'y_input'],
])("%s gets its report and the peer's time, all from workers", async (_, files, peer, input) => {
  await run(files);
  expect([await failure(), await demo.times()]).toEqual(['', [TIME, TIME]]);
  expect(await page.textContent('#peer .name')).toBe(peer);
  expect(await page.innerText('#verdict')).toMatch(/^[\d.]+ times as fast, on \d+ thread/);
  expect(await rows()).toContainEqual([input, 'float32', '[1, 4]', expect.any(String)]);
  expect(await rows()).toContainEqual([
    expect.stringMatching(/MatMul/),
    '1',
    TIME,
    expect.any(String),
  ]);
  expect(await demo.spills()).toEqual([]);
  const fetched = await page.evaluate(() =>
    performance.getEntriesByType('resource').map(({ name }) => name),
  );
  expect(fetched.filter((name) => name.endsWith('.wasm'))).toEqual([]);
});

test.each([
  ['external data', onnxProduct(), 'weights.data'],
  ['a shard', graphModel(), '2.bin'],
])('%s that is missing is asked for, and may come later', async (_, files, name) => {
  const { [name]: late, ...early } = files;
  await run(early);
  expect(await failure()).toMatch(`weights are in "${name}". Add that file`);
  await choose({ [name]: late });
  await page.waitForSelector('#ours');
  expect(await failure()).toBe('');
});

test("a TFLite file gets its report, and LiteRT.js's time", async () => {
  await run(tfliteSigmoid());
  expect([await failure(), await demo.times()]).toEqual(['', [TIME, TIME]]);
  expect(await page.textContent('#peer .name')).toBe('LiteRT.js');
  expect(await rows()).toContainEqual(['y', 'float32', '[1, 4]', '']);
});

test('names stay text, and a refusal leaves nothing of the last model', async () => {
  const markup = '<img src=x>';
  const { 'model.onnx': model, ...weights } = onnxProduct(markup);
  await choose({ [`${markup}.onnx`]: model, ...weights });
  await page.waitForSelector('#ours');
  expect(await page.textContent('#name')).toBe(`${markup}.onnx`);
  expect((await rows()).flat()).toContain(markup);

  await run(onnxWith(markup, 'Twiddle'));
  expect(await failure()).toMatch(/It lacks:\n- .*<img src=x>.*\n- .*Twiddle/);
  expect(await demo.isInSight('#failure')).toBe(true);
  expect([await page.locator('img').count(), await rows(), await demo.times()]).toEqual([
    0,
    [],
    [],
  ]);
});

test('files with no model among them, or several, are refused', async () => {
  await run({ 'photo.jpg': 'no model' });
  expect(await failure()).toMatch(/^There is no .onnx/);
  await run({ 'a.onnx': 'one', 'b.tflite': 'another' });
  expect(await failure()).toMatch(/^There are several models/);
});

test('a peer that is blocked leaves our figures, also in another shape', async () => {
  await page.route(/ort-wasm.*\.wasm/, (route) => route.abort());
  await run(onnxProduct());
  for (const [shape, problem] of [
    ['x=5,7', /did not run on made-up inputs/],
    ['x=5,4', /^$/],
  ]) {
    await page.getByLabel('Other shapes').fill(shape);
    await page.keyboard.press('Enter');
    await demo.timed();
    expect(await failure()).toMatch(problem);
  }
  expect(await rows()).toContainEqual(['y', 'float32', '[5, 3]', '[rows, 3]']);
  expect(await demo.times()).toEqual([TIME, 'failed']);
  expect(await page.innerText('#verdict')).toBe(
    'onnxruntime-web failed. Its WebAssembly could not be downloaded.',
  );
});

test('a new model ends the workers of a sample that is under way', async () => {
  const starting = page.waitForEvent('worker');
  await page.getByRole('button', { name: 'MoveNet' }).click();
  const closing = (await starting).waitForEvent('close');
  await run(graphModel('Frob'));
  await closing;
  expect([await page.textContent('#name'), await demo.times()]).toEqual(['model.json', []]);
  expect(await failure()).toMatch(/the op Frob/);
});

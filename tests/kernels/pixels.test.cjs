const { compile } = require('tfjs-wasm-kernels');
const {
  arb,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  onCpu,
  sample,
  tf,
} = require('../support/index.cjs');

beforeAll(() => {
  globalThis.ImageData = function ImageData(data, width, height) {
    Object.assign(this, { data, width, height });
  };
});
afterAll(() => delete globalThis.ImageData);

/** What a canvas holds after `image` is drawn on it. */
function drawn(image, options) {
  const state = {};
  const context = { putImageData: (pixels) => (state.pixels = { ...pixels }) };
  const canvas = { getContext: () => context };
  tf.browser.draw(image, canvas, options);
  return { ...state, width: canvas.width, height: canvas.height };
}

test('draw agrees with the cpu backend', () => {
  const shape = fc
    .tuple(arb.int(1, 4), arb.int(1, 9), arb.oneOf([], 1, 3, 4))
    .map((dims) => dims.flat());
  const x = fc.oneof(
    arb.data(shape, { min: 0, max: 1 }),
    arb.data(shape, { dtype: 'int32', min: 0, max: 255 }),
  );
  forAll({ x, alpha: arb.oneOf(undefined, 0.3, 1) }, ({ x, alpha }) => {
    const draw = () => drawn(x.tensor(), { imageOptions: { alpha } });
    expect(draw()).toEqual(onCpu(draw));
  });
});

test('draw rounds as the cpu backend does, on either side of every half', () => {
  const halves = Float32Array.from({ length: 255 }, (_, level) => (level + 0.5) / 255);
  const near = Array.from(new Int32Array(halves.buffer), (bits) => [bits - 1, bits, bits + 1]);
  const values = [...new Float32Array(Int32Array.from(near.flat()).buffer), NaN, -0, 1];
  const draw = () => drawn(tf.tensor(values, [1, 256, 3]));
  expect(draw()).toEqual(onCpu(draw));
});

test('draw leaves the image to its owner', () => {
  const image = tf.tensor([[0.5]]);
  const buffers = tf.backend().numDataIds();
  tf.tidy(() => void drawn(image));
  drawn(image);
  expectValues(image, [0.5]);
  image.dispose();
  expect(tf.backend().numDataIds()).toBe(buffers - 1);
});

test('draw names a value out of range, and a context that it cannot use', () => {
  expect(() => drawn(tf.tensor([[1.5]]))).toThrow(/holds 1.5/);
  expect(() => drawn(tf.tensor([[[0, 0, -0.25]]]))).toThrow(/holds -0.25/);
  expect(() => drawn(tf.tensor([[[0, 0, 0, 256]]], undefined, 'int32'))).toThrow(/holds 256/);
  expect(() => drawn(tf.tensor([[1]]), { contextOptions: { contextType: 'webgl' } })).toThrow(
    /contextType is webgl/,
  );
});

test('pixels come back from fromPixels and toPixels unchanged', async () => {
  const data = Uint8Array.from([1, 2, 3, 255, 250, 128, 0, 255]);
  const image = tf.browser.fromPixels({ data, width: 2, height: 1 });
  expectValues(image, { values: [1, 2, 3, 250, 128, 0], shape: [1, 2, 3], dtype: 'int32' });
  expectValues(await tf.browser.toPixels(image), data);
});

const bytesOf = (count, seed) =>
  Uint8Array.from(sample([count], { dtype: 'int32', min: 0, max: 255, seed }).values);

test('fromPixels agrees with tfjs-core, for every count of channels', () => {
  const sizes = { width: arb.int(0, 9), height: arb.int(1, 3) };
  forAll({ ...sizes, channels: arb.int(0, 4), seed: arb.seed }, (each) => {
    const { width, height, channels, seed } = each;
    const pixels = { data: bytesOf(width * height * 4, seed), width, height };
    expectSameAsCpu(() => tf.browser.fromPixels(pixels, channels));
  });
});

test.each([1, 3, 4])('a frame of %i channels that threads share goes in and out', (channels) => {
  const [width, height] = [641, 479];
  const data = bytesOf(width * height * 4);
  const image = tf.browser.fromPixels({ data, width, height }, channels);
  expectValues(
    image,
    data.filter((_, i) => i % 4 < channels),
  );
  const shown = (i) => (i % 4 === 3 && channels < 4 ? 255 : data[channels === 1 ? i & ~3 : i]);
  expectValues(
    drawn(image).pixels.data,
    data.map((_, i) => shown(i)),
  );
  expect(() => drawn(tf.concat([image, tf.fill([1, width, channels], 300, 'int32')]))).toThrow(
    /holds 300/,
  );
});

test('fromPixels takes too few or too many bytes where tfjs-core does', () => {
  for (const count of [5, 11]) {
    const pixels = { data: bytesOf(count), width: 2, height: 1 };
    expectSameAsCpu(() => tf.browser.fromPixels(pixels));
    expect(() => tf.browser.fromPixels(pixels, 4)).toThrow(`take 8 bytes, but got ${count}`);
  }
});

test('fromPixels reads a look-alike of a canvas', () => {
  const getImageData = (x, y, width, height) => ({ data: [...bytesOf(width * height * 4)] });
  const canvas = { width: 3, height: 2, getContext: () => ({ getImageData }) };
  expectSameAsCpu(() => tf.browser.fromPixels(canvas));
});

test('fromPixels reads bytes that are in the heap, though its result makes the heap grow', () => {
  const { wasm } = tf.backend();
  const width = Math.ceil(wasm.HEAPU8.length / 16);
  const address = wasm._malloc(4 * width);
  const data = wasm.HEAPU8.subarray(address, address + 4 * width).fill(7);
  const image = tf.browser.fromPixels({ data, width, height: 1 }, 4);
  wasm._free(address);
  expectValues(tf.stack([tf.min(image), tf.max(image)]), [7, 7]);
});

test('a compiled function sees each new frame, and draws it', () => {
  const frame = { data: Uint8Array.of(1, 1, 1, 1), width: 1, height: 1 };
  let shown;
  const context = { putImageData: ({ data }) => (shown = data[0]) };
  const read = compile(() => tf.square(tf.browser.fromPixels(frame, 1)));
  const draw = compile((image) => tf.browser.draw(image, { getContext: () => context }));
  for (const level of [1, 1, 1, 1, 2, 3]) {
    frame.data[0] = level;
    draw(read());
    expect(shown).toBe(level ** 2);
  }
  read.dispose();
  draw.dispose();
});

const { arb, expectValues, fc, forAll, onCpu, tf } = require('../support/index.cjs');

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
    .tuple(arb.int(1, 4), arb.int(1, 4), arb.oneOf([], 1, 3, 4))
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

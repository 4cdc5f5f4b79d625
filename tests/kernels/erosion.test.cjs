// Erosion2D has no op in TensorFlow.js, so these tests call the entry point.
const { slidingWindow } = require('tfjs-wasm-kernels/module');
const { arb, expectValues, forAll, sample, tf } = require('../support/index.cjs');
const { forEachWindow, outputSize, windowGeometry } = require('../support/windows.cjs');

const HIGHEST = { float32: 3.4028234663852886e38, int32: 2 ** 31 - 1 };

function erode(x, filter, options) {
  const [batch, height, width, depth] = x.shape;
  const window = slidingWindow({ height, width, filter: filter.shape.slice(0, 2), ...options });
  const out = tf.zeros([batch, window.outH, window.outW, depth], x.dtype);
  tf.backend().kernels.Erosion2D(x, filter, out, x.dtype, batch, depth, window);
  return out;
}

function reference(geometry, x, filter) {
  const { batch, size, channels } = geometry;
  const lastTap = filter.size / channels - 1;
  const values = [];
  for (let image = 0; image < batch; image++) {
    forEachWindow(geometry, (_row, _column, taps) => {
      for (let channel = 0; channel < channels; channel++) {
        const differences = taps.map(([tap, row, column]) => {
          const pixel = (image * size[0] + row) * size[1] + column;
          const weight = filter.values[(lastTap - tap) * channels + channel];
          return x.values[pixel * channels + channel] - weight;
        });
        values.push(Math.min(HIGHEST[x.dtype], ...differences.filter((d) => !Number.isNaN(d))));
      }
    });
  }
  return { values, shape: [batch, ...outputSize(geometry), channels], dtype: x.dtype };
}

test('erosion agrees with its definition', () => {
  const geometry = windowGeometry({ pad: arb.oneOf('same', 'valid') }).filter(
    (each) => !outputSize(each).includes(0),
  );
  forAll({ geometry, dtype: arb.oneOf('float32', 'int32') }, ({ geometry, dtype }) => {
    const { batch, size, channels, strides: stride, dilations: dilation, pad } = geometry;
    const kind = dtype === 'float32' ? 'special' : 'real';
    const x = sample([batch, ...size, channels], { dtype, kind });
    const filter = sample([...geometry.filter, channels], { dtype, seed: 2 });
    const eroded = erode(x.tensor(), filter.tensor(), { pad, stride, dilation });
    expectValues(eroded, reference(geometry, x, filter), { tolerance: 0 });
  });
});

test('a flat filter keeps the extremes of int32', () => {
  const [low, high] = [-(2 ** 31), 2 ** 31 - 1];
  const x = tf.tensor([low, high, high], [1, 1, 3, 1], 'int32');
  expectValues(erode(x, tf.zeros([1, 2, 1], 'int32'), { pad: 'valid' }), [low, high]);
});

test('dilating an erosion is an opening: it darkens, and a second one changes nothing', () => {
  const x = sample([1, 150, 170, 3], { kind: 'exact' }).tensor();
  const filter = sample([3, 5, 3], { kind: 'exact', seed: 2 }).tensor();
  const open = (image) => tf.dilation2d(erode(image, filter, { pad: 'same' }), filter, 1, 'same');
  const change = tf.sub(open(x), x);
  expect(tf.max(change).arraySync()).toBeCloseTo(0);
  expect(tf.min(change).arraySync()).toBeLessThan(0);
  expectValues(open(open(x)), open(x), { tolerance: 0 });
});

// What docs/differences.md promises of Winograd's algorithm: its error, and when it gives way.
const { load } = require('tfjs-wasm-kernels/module');
const {
  arb,
  build,
  expectValues,
  fc,
  forAll,
  pathsTaken,
  sample,
  tf,
} = require('../support/index.cjs');
const { EPSILON, forEachMeeting, reference, shapesOf } = require('./convolution-reference.cjs');

const [SIDE, CHANNELS] = [16, 16];
const IMAGE = [1, SIDE, SIDE, CHANNELS];
const SPOT = [9, 6];

const filterOf = (side, change = (weight) => weight) => {
  const filter = sample([side, side, CHANNELS, CHANNELS], { seed: 2, min: -0.3, max: 0.3 });
  filter.values.set(filter.values.map(change));
  return filter;
};

/** Random values, but for `value` in every channel of the pixel at SPOT. */
function imageWith(value) {
  const image = sample(IMAGE, { min: -1, max: 1 });
  const first = (SPOT[0] * SIDE + SPOT[1]) * CHANNELS;
  image.values.fill(value, first, first + CHANNELS);
  return image;
}

function distanceToSpot(index) {
  const pixel = Math.floor(index / CHANNELS);
  return Math.max(Math.abs(Math.floor(pixel / SIDE) - SPOT[0]), Math.abs((pixel % SIDE) - SPOT[1]));
}

const OPS = {
  conv2d: ['x', (x, filter) => tf.conv2d(x, filter, 1, 'same')],
  'fused.conv2d': ['x', (x, filter) => tf.fused.conv2d({ x, filter, strides: 1, pad: 'same' })],
  conv2dTranspose: ['y', (y, filter) => tf.conv2dTranspose(y, filter, IMAGE, 1, 'same')],
};

function convolve(name, image, filter) {
  const [role, op] = OPS[name];
  const side = filter.shape[0];
  const axis = { in: SIDE, out: SIDE, filter: side, stride: 1, dilation: 1, pad: side >> 1 };
  const conv = { batch: 1, axes: [axis, axis], inChannels: CHANNELS, outChannels: CHANNELS };
  let actual;
  const paths = pathsTaken(() => (actual = op(image.tensor(), filter.tensor())));
  return { actual, paths, expected: reference(conv, { [role]: image, filter }) };
}

/** The bound of a direct sum, which no input outside an output's window has a part in. */
function expectDirect({ actual, expected }) {
  expectValues(actual, expected, { tolerance: { absolute: expected.bounds } });
}

test('a no-data pixel changes only the outputs that read it', () => {
  const filter = sample([3, 3, 8, 32], { min: -0.1, max: 0.1 }).tensor();
  const clean = sample([1, 32, 32, 8], { seed: 2, min: -1, max: 1 }).tensor();
  const mark = tf.pad(tf.fill([1, 1, 1, 8], 1e9), [
    [0, 0],
    [14, 17],
    [14, 17],
    [0, 0],
  ]);
  let change;
  const paths = pathsTaken(() => {
    const [marked, plain] = [tf.add(clean, mark), clean].map((x) =>
      tf.conv2d(x, filter, 1, 'same'),
    );
    change = tf.abs(tf.sub(marked, plain));
  });
  expect(paths).toContain('conv/winograd redid outputs');
  expectValues(tf.sum(tf.greater(tf.max(change, 3), 1e-3)), [9]);
});

describe("the error is within the bound that an output's own window sets", () => {
  const int = (min, max) => fc.noBias(arb.int(min, max));
  const axis = (size, filter, { stride = 1, pad = filter >> 1 } = {}) => {
    const out = Math.floor((size + 2 * pad - filter) / stride) + 1;
    return { in: size, out, filter, stride, dilation: 1, pad };
  };
  const squares = (side, pads) =>
    fc.tuple(int(19, 24), int(19, 24), pads).map(([height, width, pad]) => ({
      axes: [axis(height, side, { pad }), axis(width, side, { pad })],
      inChannels: 21,
      outChannels: 19,
    }));
  const lines = (side, width, stride, inChannels, outChannels) =>
    fc.tuple(int(19, 20), int(135, 143)).map(([height, length]) => ({
      axes: [axis(height, side), axis(length, width, { stride })],
      inChannels,
      outChannels,
    }));

  /** A box of pixels that takes a mark, in one channel or in all, or whose values are scaled. */
  const blemish = fc.record({
    corner: fc.tuple(fc.nat(), fc.nat(), fc.nat()),
    kind: fc.oneof(
      fc.record({
        mark: arb.oneOf(-9999, 1e9, 1e20, -1e30),
        channel: fc.option(fc.nat()),
        size: fc.tuple(int(1, 2), int(1, 2)),
      }),
      fc.record({ scale: arb.oneOf(0, 0, 1e-7, 1e-20), size: fc.tuple(int(5, 9), int(13, 20)) }),
    ),
  });

  function blemished(shape, seed, blemishes) {
    const image = sample(shape, { seed, min: -1, max: 1 });
    const [batch, height, width, channels] = shape;
    for (const { corner, kind } of blemishes) {
      const [entry, top, left] = [batch, height, width].map((size, i) => corner[i] % size);
      const { mark, channel = null, scale, size } = kind;
      for (let row = top; row < Math.min(top + size[0], height); row++) {
        for (let column = left; column < Math.min(left + size[1], width); column++) {
          const first = ((entry * height + row) * width + column) * channels;
          for (let c = 0; c < channels; c++) {
            if (channel !== null && c !== channel % channels) continue;
            image.values[first + c] = mark ?? scale * image.values[first + c];
          }
        }
      }
    }
    return image;
  }

  /** The formula of docs/differences.md, with X at the most that it may be. */
  function boundsOf(conv, role, image, filter) {
    const [height, width, inChannels, outChannels] = filter.shape;
    const [channels, results] =
      role === 'x' ? [inChannels, outChannels] : [outChannels, inChannels];
    const weights = new Float64Array(results);
    filter.values.forEach((weight, i) => {
      weights[role === 'x' ? i % results : Math.floor(i / channels) % results] += Math.abs(weight);
    });
    const pixels = tf.util.sizeFromShape(shapesOf(conv)[role === 'x' ? 'y' : 'x']) / results;
    const largest = new Float64Array(pixels);
    forEachMeeting(conv, (input, output) => {
      const [from, to] = role === 'x' ? [input, output] : [output, input];
      for (let c = 0; c < channels; c++) {
        largest[to] = Math.max(largest[to], Math.abs(image.values[from * channels + c]));
      }
    });
    const factor = height === width ? 176 * (channels + 42) : 14 * (channels * width + 16);
    return Float64Array.from(
      { length: pixels * results },
      (_, i) => factor * EPSILON * 256 * largest[Math.floor(i / results)] * weights[i % results],
    );
  }

  function run(conv, role, image, filter) {
    const [strides, pads] = ['stride', 'pad'].map((name) => conv.axes.map((each) => each[name]));
    const pad = [[0, 0], ...pads.map((each) => [each, each]), [0, 0]];
    return role === 'x'
      ? tf.conv2d(image.tensor(), filter.tensor(), strides, pad)
      : tf.conv2dTranspose(image.tensor(), filter.tensor(), shapesOf(conv).x, strides, pad);
  }

  test.each([
    ['3×3 squares', 'x', squares(3, int(0, 4))],
    ['5×5 squares', 'x', squares(5, int(1, 6))],
    ['3×3 squares of an input gradient', 'y', squares(3, int(1, 2))],
    ['5×5 squares of an input gradient', 'y', squares(5, int(1, 3))],
    ['lines 3 high', 'x', lines(3, 13, 1, 5, 7)],
    ['lines 5 high, with a stride', 'x', lines(5, 7, 3, 12, 32)],
    ['lines of an input gradient', 'y', lines(3, 9, 1, 8, 6)],
  ])('on %s', (tiles, role, geometry) => {
    const taken = new Set();
    const cases = {
      geometry,
      batch: int(1, 2),
      seed: arb.seed,
      blemishes: fc.array(blemish, { minLength: 2, maxLength: 6 }),
      // It may overflow the transforms, and then leaves nothing for the guard to do.
      fillValue: fc.option(fc.tuple(fc.nat(), fc.nat(), fc.nat()), { freq: 2 }),
    };
    const holds = ({ geometry, batch, seed, blemishes, fillValue }) => {
      const conv = { ...geometry, batch };
      const filter = sample(shapesOf(conv).filter, { seed, min: -0.05, max: 0.05 });
      const marked = [...blemishes, { corner: fillValue, kind: { mark: 9.97e36, size: [1, 1] } }];
      const image = blemished(shapesOf(conv)[role], seed + 1, fillValue ? marked : blemishes);
      let actual;
      const paths = pathsTaken(() => (actual = run(conv, role, image, filter)));
      expect(paths).toContain(
        tiles.startsWith('lines') ? 'conv/winograd on lines' : 'conv/winograd',
      );
      paths.forEach((path) => taken.add(path));
      const absolute = boundsOf(conv, role, image, filter);
      expectValues(actual, reference(conv, { [role]: image, filter }), { tolerance: { absolute } });
    };
    forAll(cases, holds, { runs: 6 });
    expect(taken).toContain('conv/winograd redid outputs');
    expect(taken.has('conv/winograd on lines')).toBe(tiles.startsWith('lines'));
  });
});

test.each([
  [256, false],
  [257, true],
])('a pixel of %i among ones has outputs redone: %s', (value, isRedone) => {
  const image = imageWith(value);
  image.values.set(image.values.map((each) => (each === value ? value : 1)));
  const { paths } = convolve('conv2d', image, filterOf(3));
  expect(paths.includes('conv/winograd redid outputs')).toBe(isRedone);
});

describe.each(Object.keys(OPS))('%s', (name) => {
  test.each([
    ['whole numbers', 3, (weight) => Math.round(10 * weight)],
    ['no negative weight', 3, Math.abs],
    ['no positive weight', 5, (weight) => -Math.abs(weight)],
    ['a tap of zeros', 3, (weight, i) => (Math.floor(i / CHANNELS ** 2) === 7 ? 0 : weight)],
  ])('sums directly under a filter with %s', (_, side, change) => {
    const result = convolve(name, imageWith(1e7), filterOf(side, change));
    expect(result.paths).not.toContain('conv/winograd');
    expectDirect(result);
  });

  test.each([-3.4e38, Infinity, NaN])('keeps %d within its reach', (value) => {
    const { actual, expected, paths } = convolve(name, imageWith(value), filterOf(3));
    const beyond = (values) => values.filter((_, i) => distanceToSpot(i) > 1);
    const absolute = beyond(expected.bounds);
    expect(paths).toContain('conv/winograd gave way');
    expectValues(tf.tensor(beyond(actual.dataSync())), beyond(expected.values), {
      tolerance: { absolute },
    });
  });
});

test('a NaN reaches every output that reads it', () => {
  const values = convolve('conv2d', imageWith(NaN), filterOf(3)).actual.dataSync();
  expect(values.every((value, i) => Number.isNaN(value) === distanceToSpot(i) <= 1)).toBe(true);
});

test('an overflow is noticed although an activation would hide it', () => {
  const [x, filter] = [imageWith(3e38).tensor(), filterOf(3).tensor()];
  const fused = tf.fused.conv2d({ x, filter, strides: 1, pad: 'same', activation: 'relu6' });
  expectValues(fused, tf.relu6(tf.conv2d(x, filter, 1, 'same')), { tolerance: 0 });
});

test.each([
  ['set', (value) => tf.env().set('WASM_WINOGRAD', value)],
  ['setFlags', (value) => tf.env().setFlags({ ...tf.env().getFlags(), WASM_WINOGRAD: value })],
])('the flag WASM_WINOGRAD turns it off and on, through %s', (_, setFlag) => {
  const run = () => convolve('conv2d', imageWith(1e7), filterOf(3));
  setFlag(false);
  const without = run();
  setFlag(true);
  expectDirect(without);
  expect(run().paths).toContain('conv/winograd');
});

test('/module has a switch of its own', async () => {
  const module = await load({ build, threads: 1 });
  const [x, out, filter] = [imageWith(0), imageWith(0), filterOf(3)].map(({ values }) =>
    module.createTensor('float32', values),
  );
  const window = { padTop: 1, padLeft: 1 };
  for (const [name, size] of Object.entries({
    in: SIDE,
    out: SIDE,
    filter: 3,
    stride: 1,
    dilation: 1,
  })) {
    window[`${name}H`] = window[`${name}W`] = size;
  }
  const geometry = {
    layout: 'nhwc',
    batch: 1,
    inChannels: CHANNELS,
    outChannels: CHANNELS,
    window,
  };
  const uses = [false, true].map((allowed) => {
    module.allowWinograd(allowed);
    const paths = pathsTaken(() => module.kernels.Conv2D(x, filter, out, geometry), module.wasm);
    return paths.includes('conv/winograd');
  });
  module.dispose();
  expect(uses).toEqual([false, true]);
});

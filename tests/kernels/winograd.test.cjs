// What docs/differences.md promises of Winograd's algorithm: its error, and when it gives way.
const { load } = require('tfjs-wasm-kernels/module');
const { build, expectValues, pathsTaken, sample, tf } = require('../support/index.cjs');
const { EPSILON, reference } = require('./convolution-reference.cjs');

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

test.each([3, 5])('the error is within its bound, for a filter of side %i', (side) => {
  const [hot, filter] = [1e7, filterOf(side)];
  const { actual, expected, paths } = convolve('conv2d', imageWith(hot), filter);
  const weights = new Float64Array(CHANNELS);
  filter.values.forEach((weight, i) => (weights[i % CHANNELS] += Math.abs(weight)));
  const absolute = expected.values.map((_, i) => {
    const largestInput = distanceToSpot(i) <= (side >> 1) + 3 ? hot : 1;
    return 176 * (CHANNELS + 42) * EPSILON * largestInput * weights[i % CHANNELS];
  });
  expect(paths).toContain('conv/winograd');
  expectValues(actual, expected, { tolerance: { absolute } });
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

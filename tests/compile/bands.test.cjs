// Chains of convolutions that a plan runs over bands of rows, against the cpu backend.
const {
  arb,
  expectValues,
  forAll,
  onCpu,
  pathsTaken,
  sample,
  tf,
} = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

/** Small whole numbers, whose sums are the same in any order. */
function whole(shape, seed) {
  const { values } = sample(shape, { dtype: 'int32', min: -2, max: 2, seed });
  return () => tf.tensor(Float32Array.from(values), shape);
}

const EXPANDED = 30;

/** An expansion by a filter of side `first`, a depthwise filter and a projection. */
function blockOf({ first, side, stride, dilation, pad, seed }, channels) {
  const shapes = [
    [first, first, channels, EXPANDED],
    [side, side, EXPANDED, 1],
    [1, 1, EXPANDED, channels],
    [EXPANDED],
  ];
  const makers = shapes.map((shape, i) => whole(shape, seed + i));
  return (x) => {
    const [expand, depthwise, project, slopes] = makers.map((make) => make());
    const expanded = tf.prelu(tf.add(tf.conv2d(x, expand, 1, 'same'), slopes), slopes);
    const dilations = stride === 1 ? dilation : 1;
    const filtered = tf.depthwiseConv2d(expanded, depthwise, stride, pad, 'NHWC', dilations);
    // Comes between the steps of the chain.
    const shortcut = tf.slice(x, 0, [...filtered.shape.slice(0, 3), channels]);
    const projected = tf.conv2d(tf.leakyRelu(filtered, 2), project, 1, 'same');
    return tf.mul(tf.add(projected, shortcut), shortcut);
  };
}

test('a block gives the same results in bands', () => {
  const blocks = {
    shape: arb.oneOf(
      [1, 101, 99, 3],
      [4, 61, 50, 2],
      [1, 40, 531, 1],
      [1, 2000, 9, 2],
      [9, 51, 43, 1],
    ),
    first: arb.oneOf(1, 3),
    side: arb.oneOf(1, 2, 3, 4),
    stride: arb.oneOf(1, 2),
    dilation: arb.oneOf(1, 2),
    pad: arb.oneOf('same', 'same', 'valid'),
    seed: arb.int(1, 1000),
  };
  const check = (options) => {
    const { shape, pad, seed } = options;
    const block = blockOf(
      { ...options, dilation: pad === 'valid' ? 1 : options.dilation },
      shape[3],
    );
    const step = compiled(block);
    expect(pathsTaken(() => replay(step, whole(shape, seed)()))).toContain('plan/bands');
    const x = whole(shape, seed + 9);
    const expected = onCpu(() => block(x()));
    expectValues(replay(step, x()), expected, { tolerance: { absolute: 0 } });
  };
  forAll(blocks, check, { runs: 10 });
});

test('a block holds less than its expanded image', () => {
  const [side, channels] = [256, 2];
  const step = compiled(
    blockOf({ first: 1, side: 3, stride: 1, dilation: 1, pad: 'same', seed: 1 }, channels),
  );
  replay(step, whole([1, side, side, channels], 1)());
  expect(step.describe().match(/in bands/g)).toHaveLength(2);
  expect(step.info().bytes).toBeLessThan((side * side * EXPANDED * 4) / 2);
});

test('an image that is read twice is stored whole', () => {
  const filter = whole([1, 1, 8, 8], 1)();
  const conv = (x) => tf.conv2d(x, filter, 1, 'same');
  const step = compiled((x) => ((y) => tf.add(conv(y), y))(conv(x)));
  replay(step, whole([1, 256, 256, 8], 2)());
  expect(step.describe()).not.toContain('in bands');
});

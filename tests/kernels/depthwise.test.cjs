const {
  arb,
  builders,
  expectValues,
  fc,
  forAll,
  forcingPath,
  isBuilt,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { forEachWindow, outputSize, windowGeometry } = require('../support/windows.cjs');

const { R, seq, vals } = builders;
const between = (min, max) => fc.noBias(arb.int(min, max));

const ACTIVATIONS = {
  linear: (x) => x,
  relu: (x) => Math.max(x, 0),
  relu6: (x) => Math.min(Math.max(x, 0), 6),
  prelu: (x, slope) => (x < 0 ? x * slope : x),
  leakyrelu: (x) => (x < 0 ? x * 0.3 : x),
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  elu: (x) => (x < 0 ? Math.expm1(x) : x),
};

const shapeOf = ({ batch, dataFormat }, size, channels) =>
  dataFormat === 'NHWC' ? [batch, ...size, channels] : [batch, channels, ...size];

/** The definition: the output, and the gradients of the input and the filter. */
function reference(geometry, x, filter, dy) {
  const { batch, size, channels, multiplier, dataFormat } = geometry;
  const out = outputSize(geometry);
  const outChannels = channels * multiplier;
  const [y, dx, dFilter] = [dy, x, filter].map((like) => new Float64Array(like.length));
  const index = ([height, width], depth, n, row, column, c) =>
    dataFormat === 'NHWC'
      ? ((n * height + row) * width + column) * depth + c
      : ((n * depth + c) * height + row) * width + column;
  forEachWindow(geometry, (i, j, taps) => {
    for (let n = 0; n < batch; n++) {
      for (let o = 0; o < outChannels; o++) {
        const at = index(out, outChannels, n, i, j, o);
        for (const each of taps) {
          const from = index(size, channels, n, each[1], each[2], Math.floor(o / multiplier));
          const weight = each[0] * outChannels + o;
          y[at] += x[from] * filter[weight];
          dx[from] += dy[at] * filter[weight];
          dFilter[weight] += dy[at] * x[from];
        }
      }
    }
  });
  return { y, dx, dFilter };
}

/** The data are multiples of 1/16, whose sums of products are exact in float32 in any order. */
function prepare(geometry, seed) {
  const { size, channels, multiplier, strides, dilations, pad, dataFormat } = geometry;
  const [x, filter, dy] = [
    shapeOf(geometry, size, channels),
    [...geometry.filter, channels, multiplier],
    shapeOf(geometry, outputSize(geometry), channels * multiplier),
  ].map((shape, i) => sample(shape, { kind: 'exact', seed: seed + i }));
  const sides =
    Array.isArray(pad) && dataFormat === 'NCHW' ? [pad[0], pad[3], pad[1], pad[2]] : pad;
  const run = (kernel, inputs, attrs) =>
    tf
      .engine()
      .runKernel(
        kernel,
        Object.fromEntries(Object.entries(inputs).map(([name, data]) => [name, data.tensor()])),
        { strides, dilations, pad: sides, dataFormat, ...attrs },
      );
  return { x, filter, dy, run, ...reference(geometry, x.values, filter.values, dy.values) };
}

function expectDefinition({ geometry, seed }) {
  const { x, filter, dy, run, y, dx, dFilter } = prepare(geometry, seed);
  const check = (label, inputs, { shape }, values) => {
    const result = run(label, inputs, { inputShape: x.shape, filterShape: filter.shape });
    expectValues(result, { shape, values }, { label, tolerance: 0 });
  };
  check(tf.DepthwiseConv2dNative, { x, filter }, dy, y);
  check(tf.DepthwiseConv2dNativeBackpropInput, { dy, filter }, x, dx);
  check(tf.DepthwiseConv2dNativeBackpropFilter, { x, dy }, filter, dFilter);
}

const anyForm = {
  multiplier: arb.oneOf(1, 1, 2, 3, 4, 5),
  dataFormat: arb.oneOf('NHWC', 'NHWC', 'NCHW'),
};
const networkForm = {
  multiplier: fc.constant(1),
  dataFormat: fc.constant('NHWC'),
  channels: between(4, 19),
  filter: fc.tuple(between(1, 5), arb.oneOf(3, 5)),
  strides: fc.tuple(between(1, 2), between(1, 2)),
};

test('depthwise convolution and its gradients follow the definition', () => {
  forAll({ geometry: windowGeometry(anyForm), seed: arb.seed }, expectDefinition, { runs: 60 });
});

const nonEmpty = (form) =>
  windowGeometry({ ...form, batch: between(1, 2) }).filter(
    (geometry) => !outputSize(geometry).includes(0),
  );

/** Each path, and geometry that it serves, though it may not be cheapest. */
const CANDIDATES = {
  'depthwise/sliding': fc
    .oneof(
      nonEmpty({ ...networkForm, channels: between(8, 27) }),
      // Fewer channels than a pair of vectors need whole tiles.
      nonEmpty({
        ...networkForm,
        size: fc.tuple(between(1, 6), between(24, 45)),
        dilations: fc.tuple(between(1, 2), between(1, 3)),
        pad: fc.constant('same'),
      }),
    )
    .filter(({ strides, dilations }) => strides[1] === 1 || dilations[1] === 1),
  'depthwise/direct': nonEmpty({ ...anyForm, dataFormat: fc.constant('NHWC') }),
  'depthwise/staged': nonEmpty(anyForm),
};

test.each(Object.keys(CANDIDATES).filter(isBuilt))('so they do through %s', (path) => {
  const holds = (each) => forcingPath(path, Object.keys(CANDIDATES), () => expectDefinition(each));
  forAll({ geometry: CANDIDATES[path], seed: arb.seed }, holds, { runs: 120 });
});

test('so do many tiny images', () => {
  const tiny = { ...anyForm, batch: between(20, 40), size: fc.tuple(between(1, 4), between(1, 4)) };
  const geometry = windowGeometry({ ...tiny, channels: between(1, 6) });
  forAll({ geometry, seed: arb.seed }, expectDefinition, { runs: 20 });
});

test('so do images large enough to be shared among threads', () => {
  const size = fc.tuple(between(30, 40), between(50, 150));
  const geometry = fc.oneof(
    windowGeometry({ ...networkForm, size }),
    windowGeometry({ ...anyForm, size, channels: between(2, 7) }),
  );
  forAll({ geometry, seed: arb.seed }, expectDefinition, { runs: 8 });
});

/** The element of `operand` that broadcasts to the flat index `at` of `shape`. */
function broadcastValue(operand, shape, at) {
  let index = 0;
  for (let axis = 1, stride = 1, rest = at; axis <= operand.shape.length; axis++) {
    index += ((rest % shape.at(-axis)) % operand.shape.at(-axis)) * stride;
    stride *= operand.shape.at(-axis);
    rest = Math.floor(rest / shape.at(-axis));
  }
  return operand.values[index];
}

test('any activation follows a bias, and both bias and slopes broadcast', () => {
  const cases = fc.oneof(windowGeometry(anyForm), windowGeometry(networkForm)).chain((geometry) => {
    const channels = geometry.channels * geometry.multiplier;
    const shapes = fc.oneof(
      fc.constant(geometry.dataFormat === 'NHWC' ? [channels] : [channels, 1, 1]),
      arb.broadcastingTo(shapeOf(geometry, outputSize(geometry), channels)),
    );
    return fc.record({
      geometry: fc.constant(geometry),
      bias: fc.option(arb.data(shapes, { kind: 'exact' })),
      slopes: arb.data(shapes, { kind: 'exact' }),
      activation: arb.oneOf(...Object.keys(ACTIVATIONS)),
      seed: arb.seed,
    });
  });
  const expectFused = ({ geometry, bias, slopes, activation, seed }) => {
    const { x, filter, dy, run, y } = prepare(geometry, seed);
    const inputs = { x, filter, preluActivationWeights: slopes, ...(bias && { bias }) };
    const values = y.map((sum, at) =>
      ACTIVATIONS[activation](
        sum + (bias ? broadcastValue(bias, dy.shape, at) : 0),
        broadcastValue(slopes, dy.shape, at),
      ),
    );
    const result = run(tf.FusedDepthwiseConv2D, inputs, { activation, leakyreluAlpha: 0.3 });
    expectValues(result, { shape: dy.shape, values }, { tolerance: 2 ** -21 });
  };
  forAll(cases, expectFused, { runs: 150 });
});

test('a bias that does not broadcast, and PReLU without slopes, are refused', () => {
  const inputs = { x: R(tf, [1, 3, 3, 4]), filter: R(tf, [1, 1, 4, 1]) };
  const run = (more, activation) => () =>
    tf
      .engine()
      .runKernel(
        tf.FusedDepthwiseConv2D,
        { ...inputs, ...more },
        { strides: 1, pad: 'same', activation },
      );
  expect(run({ bias: R(tf, [3]) }, 'relu')).toThrow(/bias_shape is \[3\].*broadcast/);
  expect(run({}, 'prelu')).toThrow(/slopes_id is 0/);
});

const fused = (tf, options) =>
  tf.fused.depthwiseConv2d({
    x: R(tf, [1, 4, 4, 2]),
    filter: R(tf, [2, 2, 2, 2], 2),
    strides: 1,
    pad: 'same',
    ...options,
  });
const row = (tf, values) => tf.tensor(values, [1, 1, values.length, 1]);
const rowFilter = (tf) => tf.tensor([1, 10], [1, 2, 1, 1]);
const channelsFirst = {
  batch: 1,
  size: [3, 4],
  channels: 2,
  multiplier: 2,
  filter: [2, 2],
  strides: [1, 1],
  dilations: [1, 1],
  pad: 'valid',
  dataFormat: 'NCHW',
};

testCases([
  {
    what: 'PReLU slopes may be int32 in a fused op, as they may in tf.prelu.',
    run: (tf) => [
      tf.fused.depthwiseConv2d({
        x: tf.tensor([-1, -2], [1, 1, 1, 2]),
        filter: tf.ones([1, 1, 2, 1]),
        strides: 1,
        pad: 'valid',
        activation: 'prelu',
        preluActivationWeights: tf.tensor([2, 3], [2], 'int32'),
      }),
    ],
    expected: [[-2, -6]],
  },
  {
    what: 'One-row and one-column filters with stride two and same padding are aligned.',
    run: (tf) =>
      [
        [1, 3],
        [3, 1],
        [1, 2],
        [2, 1],
      ].map((size) =>
        tf.depthwiseConv2d(R(tf, [1, 4, 4, 2]), R(tf, [...size, 2, 1], 2), 2, 'same'),
      ),
  },
  {
    what: 'Channel multipliers of one to four give the standard channel order.',
    run: (tf) =>
      [1, 2, 3, 4].map((m) =>
        tf.depthwiseConv2d(R(tf, [2, 5, 5, 3]), R(tf, [3, 3, 3, m], m), 1, 'same'),
      ),
  },
  {
    what: 'Both gradients of a strided depthwise convolution with a multiplier exist.',
    run: (tf) =>
      tf.grads((x, f) => tf.depthwiseConv2d(x, f, 2, 'same'))([
        R(tf, [1, 5, 5, 2]),
        R(tf, [3, 3, 2, 2], 2),
      ]),
  },
  {
    what: 'Every activation follows a depthwise convolution with a bias.',
    run: (tf) =>
      Object.keys(ACTIVATIONS).map((activation) =>
        fused(tf, {
          bias: R(tf, [4], 3),
          activation,
          leakyreluAlpha: 0.3,
          preluActivationWeights: activation === 'prelu' ? R(tf, [4], 4) : undefined,
        }),
      ),
  },
  {
    what: 'A scalar bias is broadcast.',
    run: (tf) => [fused(tf, { pad: 'valid', bias: tf.scalar(0.5) })],
  },
  {
    what: 'Slopes that come with another activation are ignored.',
    run: (tf) => [fused(tf, { activation: 'relu', preluActivationWeights: R(tf, [2], 3) })],
  },
  // The cpu backend ignores or refuses what the rest ask for.
  {
    what: 'A channels-first depthwise convolution treats axis one as channels.',
    run: (tf) => {
      const y = tf.depthwiseConv2d(R(tf, [1, 2, 3, 4]), R(tf, [2, 2, 2, 2], 2), 1, 'valid', 'NCHW');
      return [y.shape, y];
    },
    expected: [[1, 4, 2, 3], reference(channelsFirst, vals(24, 1), vals(16, 2), vals(24, 3)).y],
  },
  {
    what: 'A depthwise convolution may be strided and dilated at once.',
    run: (tf) => [
      tf.depthwiseConv2d(seq(tf, [1, 1, 7, 1]), rowFilter(tf), [1, 2], 'valid', 'NHWC', [1, 2]),
    ],
    expected: [[20, 42, 64]],
  },
  {
    what: 'The gradient kernels honour a dilation.',
    run: (tf) => {
      const inputs = { x: row(tf, [1, 2, 3]), filter: rowFilter(tf), dy: row(tf, [1]) };
      const attrs = {
        strides: 1,
        pad: 'valid',
        dilations: [1, 2],
        inputShape: [1, 1, 3, 1],
        filterShape: [1, 2, 1, 1],
      };
      return [tf.DepthwiseConv2dNativeBackpropInput, tf.DepthwiseConv2dNativeBackpropFilter].map(
        (kernel) => tf.engine().runKernel(kernel, inputs, attrs),
      );
    },
    expected: [
      [1, 0, 10],
      [1, 3],
    ],
  },
]);

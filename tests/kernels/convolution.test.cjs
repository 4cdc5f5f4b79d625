// The entry points against their definitions, over geometry that no tf op would ask for too, and then
// the tf ops against the cpu backend.
const {
  arb,
  builders,
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  isBuilt,
  pathsTaken,
  sample,
  testCases,
  tf,
  withoutPaths,
} = require('../support/index.cjs');
const { withinUlps } = require('../support/sums.cjs');
const { reference, shapesOf } = require('./convolution-reference.cjs');

const { R, iota, train } = builders;
const int = (min, max) => fc.noBias(arb.int(min, max));
const record = (fields) => fc.record(fields, { noNullPrototype: true });

/** The output's size is the usual one, plus `extra`. */
const axis = (fields) =>
  record({
    in: int(1, 9),
    filter: int(1, 4),
    stride: arb.oneOf(1, 1, 2, 3),
    dilation: arb.oneOf(1, 1, 1, 2, 3),
    pad: int(0, 3),
    extra: arb.oneOf(0, 0, -1, 2),
    ...fields,
  }).map(({ extra, ...each }) => {
    const room = each.in + 2 * each.pad - (each.filter - 1) * each.dilation;
    return { ...each, out: Math.max(1, Math.ceil(room / each.stride) + extra) };
  });

const only = fc.constant;
const plain = { stride: only(1), dilation: only(1) };
const convolution = (axes, fields) =>
  record({
    axes: fc.tuple(...axes),
    batch: int(1, 2),
    inChannels: int(1, 13),
    outChannels: int(1, 21),
    seed: arb.seed,
    ...fields,
  });

const pointwise = axis({ ...plain, filter: only(1), pad: only(0), extra: only(0) });
const volume = axis({ in: int(1, 5), filter: int(1, 3), pad: int(-1, 2) });
const shortLine = axis({ in: int(2, 5), filter: only(4), dilation: only(1), pad: int(1, 3) });
const noneOrFew = { batch: int(0, 1), inChannels: int(0, 1), outChannels: int(0, 2) };
const thin = axis({ ...plain, in: int(1, 2), filter: only(1), pad: only(0), extra: only(0) });
const tiny = axis({ in: int(1, 4), pad: int(0, 1) });
const high = axis({ ...plain, in: int(9, 14), filter: arb.oneOf(3, 5) });
const few = { inChannels: int(1, 2), outChannels: int(1, 4) };
const inGroups = { groups: int(2, 5), inChannels: int(1, 5), outChannels: int(1, 10) };
/** The channels that were drawn are those of one group. */
const grouped = ({ inChannels, outChannels, ...conv }) => ({
  ...conv,
  inChannels: inChannels * conv.groups,
  outChannels: outChannels * conv.groups,
});
const KINDS = {
  'any window': [convolution([axis(), axis()]), 40],
  'stride 1': [convolution([axis(plain), axis(plain)], { inChannels: int(1, 3) }), 15],
  'one pixel': [convolution([pointwise, pointwise], { inChannels: int(1, 40) }), 15],
  'long lines': [
    convolution([axis({ in: int(1, 3) }), axis({ in: int(100, 260), filter: int(1, 40) })], {
      batch: only(1),
      inChannels: int(1, 3),
      outChannels: int(1, 9),
    }),
    8,
  ],
  'many channels': [
    convolution([axis({ in: int(2, 4), stride: only(2) }), axis({ in: int(2, 5) })], {
      inChannels: int(60, 130),
      outChannels: int(60, 130),
    }),
    4,
  ],
  'deep windows on a small image': [
    convolution([shortLine, shortLine], {
      inChannels: int(32, 37),
      outChannels: arb.oneOf(8, 16, 35),
    }),
    6,
  ],
  'thin images': [convolution([axis({ in: int(20, 60), filter: int(1, 9) }), thin], few), 20],
  'many tiny images': [convolution([tiny, tiny], { ...few, batch: int(20, 70) }), 20],
  'wide filters': [
    convolution([high, axis({ in: int(30, 60), filter: int(6, 12), dilation: only(1) })], {
      batch: only(1),
      inChannels: int(6, 9),
      outChannels: int(6, 9),
    }),
    6,
  ],
  'few channels': [convolution([axis(), axis({ in: int(10, 50) })], few), 20],
  groups: [convolution([axis(), axis()], { ...inGroups, inChannels: int(2, 5) }).map(grouped), 25],
  'groups at stride 1': [convolution([axis(plain), axis(plain)], inGroups).map(grouped), 15],
  'a group for each channel': [
    convolution([axis(), axis()], { ...inGroups, inChannels: only(1) }).map(grouped),
    15,
  ],
  'empty tensors': [convolution([axis({ in: int(0, 2) }), axis({ in: int(0, 2) })], noneOrFew), 20],
  'three dimensions': [convolution([volume, volume, volume], { inChannels: int(1, 3) }), 20],
};

function geometryOf({ axes, batch, inChannels, outChannels }) {
  const window = {};
  [...axes].reverse().forEach((each, i) => {
    for (const name of ['in', 'out', 'filter', 'stride', 'dilation'])
      window[name + 'WHD'[i]] = each[name];
    window[['padLeft', 'padTop', 'padFront'][i]] = each.pad;
  });
  return { layout: 'nhwc', batch, inChannels, outChannels, window };
}

/** The roles of the inputs, and the entry points for two and three dimensions. */
const COMPUTATIONS = {
  convolution: [['x', 'filter'], 'Conv2D', 'Conv3D'],
  'input gradient': [['y', 'filter'], 'Conv2DBackpropInput', 'Conv3DBackpropInputV2'],
  'filter gradient': [['x', 'y'], 'Conv2DBackpropFilter', 'Conv3DBackpropFilterV2'],
};

function compute(computation, conv, options) {
  const [roles, ...entryPoints] = COMPUTATIONS[computation];
  const inputs = roles.map((role, i) =>
    sample(shapesOf(conv)[role], { seed: conv.seed + i, ...options }),
  );
  const expected = reference(conv, { [roles[0]]: inputs[0], [roles[1]]: inputs[1] });
  // Whatever is left unwritten shows.
  const actual = sample(expected.shape, { min: 1e6, max: 2e6, dtype: options?.dtype }).tensor();
  const tensors = inputs.map((input) => input.tensor());
  const entryPoint = tf.backend().kernels[entryPoints[conv.axes.length - 2]];
  const paths = pathsTaken(() => entryPoint(...tensors, actual, geometryOf(conv)));
  return { actual, expected, paths };
}

const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/** For Winograd's algorithm, the bound that docs/differences.md gives for random data. */
function expectDefinition(computation, conv) {
  const { actual, expected, paths } = compute(computation, conv);
  const winograd = paths.some((path) => path.startsWith('conv/winograd'));
  const absolute = winograd ? 2 ** -18 * largest(expected.magnitudes) : expected.bounds;
  expectValues(actual, expected, { tolerance: { absolute } });
  return paths;
}

describe.each(Object.keys(COMPUTATIONS))('the %s', (computation) => {
  test.each(Object.keys(KINDS))('follows its definition: %s', (kind) => {
    const [convolutions, runs] = KINDS[kind];
    forAll(convolutions, (conv) => void expectDefinition(computation, conv), { runs });
  });

  test.each([3, 5])('stays accurate with a filter of side %i and many channels', (side) => {
    const square = axis({ ...plain, in: int(9, 19), filter: only(side), pad: int(0, side) });
    const channels = { batch: only(1), inChannels: int(13, 22), outChannels: int(13, 22) };
    const holds = (conv) => void expectDefinition(computation, conv);
    forAll(convolution([square, square], channels), holds, { runs: 4 });
  });
});

const anyWindow = convolution([axis(), axis()]);
const anyGroups = convolution([axis(), axis()], { ...inGroups, inChannels: int(2, 5) }).map(
  grouped,
);
const volumes = KINDS['three dimensions'][0];
const general = fc.oneof(anyWindow, anyGroups, volumes);
const ungrouped = fc.oneof(anyWindow, volumes);
const steady = (filter, fields) =>
  axis({ ...plain, in: int(5, 14), filter, pad: int(0, 2), extra: only(0), ...fields });

/** Each candidate of each computation, and geometry that it serves, though it may not be cheapest. */
const CANDIDATES = {
  convolution: {
    'conv/pointwise': KINDS['one pixel'][0],
    'conv/as depthwise': KINDS['a group for each channel'][0],
    'conv/winograd': arb.oneOf(3, 5).chain((side) =>
      convolution([steady(only(side)), steady(only(side))], {
        inChannels: int(4, 13),
        outChannels: int(4, 21),
      }),
    ),
    'conv/winograd on lines': convolution(
      [steady(arb.oneOf(3, 5)), steady(int(3, 5), { stride: int(1, 3) })],
      { inChannels: int(11, 14) },
    ),
    'conv/direct': general,
    'conv/indirect': general,
  },
  'input gradient': {
    'conv/reversed': convolution([
      steady(int(3, 4), { in: int(7, 9) }),
      steady(int(3, 4), { in: int(7, 9) }),
    ]),
    'conv/col2im': ungrouped,
    'conv/transposed': general,
  },
  'filter gradient': {
    'conv/direct filter gradient': ungrouped,
    'conv/filter gradient': general,
  },
};

describe.each(Object.entries(CANDIDATES))('the %s', (computation, candidates) => {
  test.each(Object.entries(candidates))('follows its definition through %s', (path, geometry) => {
    const rivals = Object.keys(candidates).filter((rival) => rival !== path);
    const holds = (conv) => expect(expectDefinition(computation, conv)).toContain(path);
    withoutPaths(rivals, () => forAll(geometry, holds, { runs: 15 }));
  });
});

const same = (size, filter, stride = 1) => {
  const out = Math.ceil(size / stride);
  return { in: size, out, filter, stride, dilation: 1, pad: (filter - 1) >> 1 };
};
const square = (...sizes) => [same(...sizes), same(...sizes)];

test.each([
  ['conv/pointwise', 'convolution', square(5, 1), 9, 17],
  ['conv/pointwise', 'input gradient', square(5, 1), 9, 17],
  ['conv/indirect', 'convolution', square(19, 3, 2), 3, 37],
  ['conv/indirect', 'convolution', square(9, 3), 26, 34, 2],
  ['conv/indirect', 'input gradient', square(9, 3), 26, 34, 2],
  ['conv/winograd', 'convolution', square(16, 3), 19, 21],
  ['conv/winograd', 'input gradient', square(16, 3), 19, 21],
  ['conv/winograd', 'convolution', square(16, 5), 19, 21],
  ['conv/winograd on lines', 'convolution', [same(19, 3), same(170, 13)], 5, 7],
  ['conv/winograd on lines', 'input gradient', [same(19, 3), same(60, 9)], 8, 6],
  ['conv/winograd on lines', 'convolution', [same(20, 5), same(150, 5, 3)], 12, 32],
  ['conv/direct', 'convolution', [same(90, 5, 2), same(3, 2)], 2, 7],
  ['conv/direct', 'convolution', [same(90, 3), same(2, 3)], 7, 7, 7],
  ['conv/direct', 'convolution', [same(90, 3), same(2, 3)], 3, 3, 3],
  ['conv/col2im', 'input gradient', [same(90, 3, 2), same(3, 3, 2)], 3, 2],
  ['conv/col2im', 'input gradient', [same(290, 9, 3), same(2, 2, 2)], 1, 37],
  ['conv/direct filter gradient', 'filter gradient', [same(9000, 3, 2), same(3, 2)], 2, 5],
  ['conv/filter gradient', 'filter gradient', square(9, 3), 26, 34],
  ['conv/transposed', 'input gradient', [same(5, 3, 2), same(190, 3, 2)], 21, 5],
  ['depthwise/sliding', 'convolution', square(7, 3), 5, 5, 5],
  ['depthwise/staged', 'convolution', [same(90, 11), same(1, 1)], 1, 1],
])('%s is chosen for a %s', (path, computation, axes, inChannels, outChannels, groups = 1) => {
  const conv = { axes, batch: 1, inChannels, outChannels, groups, seed: 1 };
  const paths = expectDefinition(computation, conv);
  expect(paths.includes(path)).toBe(isBuilt(path));
});

test.each([
  ['gemm/sparse weights', 1, (i) => i % 11 > 0],
  ['gemm/skipped zeros', 0, (i) => i % 3 > 0],
])('%s serves a fused convolution too', (path, operand, isZero) => {
  const shapes = [[1, 15, 13, 24], [2, 3, 24, 70], [70]];
  const inputs = shapes.map((shape, seed) => sample(shape, { kind: 'exact', seed }));
  inputs[operand].values.forEach((_, i, values) => isZero(i) && (values[i] = 0));
  const run = (x, filter, bias) =>
    tf.fused.conv2d({ x, filter, bias, strides: 2, pad: 'same', activation: 'relu6' });
  const paths = pathsTaken(() => expectSameAsCpu(run, inputs, { tolerance: 0 }));
  if (isBuilt(path)) expect(paths).toContain(path);
});

test('an int32 volume is exact beyond 2^24', () => {
  const holds = (conv) => {
    const { actual, expected } = compute('convolution', conv, {
      dtype: 'int32',
      min: -1e6,
      max: 1e6,
    });
    expectValues(actual, Int32Array.from(expected.values));
  };
  forAll(KINDS['three dimensions'][0], holds, { runs: 15 });
});

test('padding and strides far beyond the image cost nothing', () => {
  const far = { in: 3, out: 3, filter: 2, stride: 2 ** 28, dilation: 1, pad: 2 ** 28 };
  const conv = {
    axes: [far, { ...far, dilation: 2 ** 28 }],
    batch: 1,
    inChannels: 16,
    outChannels: 9,
    seed: 1,
  };
  for (const computation of Object.keys(COMPUTATIONS)) {
    const { actual, expected } = compute(computation, conv);
    expectValues(actual, expected, { tolerance: { absolute: expected.bounds } });
  }
});

describe('the ops agree with the cpu backend', () => {
  const layer = record({
    sizes: fc.tuple(int(1, 2), int(4, 9), int(4, 9), int(1, 3), int(1, 11)),
    window: fc.tuple(int(1, 3), int(1, 3)),
    strides: fc.tuple(int(1, 3), int(1, 3)),
    pad: arb.oneOf('same', 'valid'),
    dataFormat: arb.oneOf('NHWC', 'NCHW'),
    seed: arb.seed,
  }).map(({ sizes: [batch, height, width, inChannels, outChannels], window, seed, ...attrs }) => {
    const last = attrs.dataFormat === 'NHWC';
    const inShape = last ? [batch, height, width, inChannels] : [batch, inChannels, height, width];
    const filterShape = [...window, inChannels, outChannels];
    const format = last ? 'channelsLast' : 'channelsFirst';
    const { outShape } = tf.backend_util.computeConv2DInfo(
      inShape,
      filterShape,
      attrs.strides,
      1,
      attrs.pad,
      undefined,
      false,
      format,
    );
    const [x, filter, dy] = [inShape, filterShape, outShape].map((shape, i) =>
      sample(shape, { kind: 'exact', seed: seed + i }),
    );
    return { x, filter, dy, attrs };
  });

  test('conv2d and its gradients, in both layouts', () => {
    forAll(
      layer,
      ({ x, filter, dy, attrs: { strides, pad, dataFormat } }) => {
        const op = (x, filter) => tf.conv2d(x, filter, strides, pad, dataFormat);
        const run = (x, filter, dy) => [op(x, filter), ...tf.grads(op)([x, filter], dy)];
        expectSameAsCpu(run, [x, filter, dy], { tolerance: 0 });
      },
      { runs: 20 },
    );
  });

  const ACTIVATIONS = ['linear', 'relu', 'relu6', 'prelu', 'leakyrelu', 'sigmoid', 'elu'];
  const fused = (x, filter, bias, slopes, attrs) =>
    tf.fused.conv2d({
      x,
      filter,
      bias,
      preluActivationWeights: slopes,
      leakyreluAlpha: 0.25,
      ...attrs,
    });

  test.each(ACTIVATIONS)('fused.conv2d with %s, and any bias that broadcasts', (activation) => {
    const withOperands = layer.chain((each) => {
      const vector = arb.oneOf([], [1], [each.filter.shape[3]]);
      const { shape } = each.dy;
      const image = fc.tuple(...shape.slice(1).map((size) => arb.oneOf(1, size)));
      // With channels first, the op itself refuses all but vectors.
      const last = each.attrs.dataFormat === 'NHWC';
      const [bias, slopes] = last
        ? [arb.broadcastingTo(shape), fc.oneof(vector, image)]
        : [vector, vector];
      const data = (shapes) => arb.data(shapes, { kind: 'exact' });
      return fc.tuple(only(each), fc.option(data(bias), { nil: undefined }), data(slopes));
    });
    forAll(
      withOperands,
      ([{ x, filter, attrs }, bias, slopes]) => {
        // The sums are exact, which leaves the activation's own error.
        expectSameAsCpu(fused, [x, filter, bias, slopes, { activation, ...attrs }], {
          tolerance: withinUlps(3),
        });
      },
      { runs: 8 },
    );
  });

  test.each(['relu6', 'prelu'])("fused.conv2d with %s after Winograd's algorithm", (activation) => {
    const shapes = [[2, 11, 14, 13], [3, 3, 13, 18], [18], [18]];
    const inputs = shapes.map((shape, seed) => sample(shape, { seed, min: -1, max: 1 }));
    const [x, filter] = inputs.map((input) => tf.abs(input.tensor()));
    // What docs/differences.md says of random data. Neither activation makes an error larger.
    const absolute = 2 ** -18 * tf.max(tf.conv2d(x, filter, 1, 'same')).arraySync();
    expectSameAsCpu(fused, [...inputs, { activation, strides: 1, pad: 'same' }], {
      tolerance: { absolute },
    });
  });

  test('conv3d and its gradients', () => {
    const attrs = {
      strides: fc.tuple(int(1, 3), int(1, 3), int(1, 3)),
      pad: arb.oneOf('same', 'valid'),
    };
    forAll(
      { ...attrs, side: int(1, 3) },
      ({ strides, pad, side }) => {
        const op = (x, filter) => tf.conv3d(x, filter, strides, pad);
        const inputs = [
          [2, 4, 5, 6, 2],
          [side, 2, side, 2, 3],
        ].map((shape) => sample(shape, { kind: 'exact' }));
        expectSameAsCpu((...both) => [op(...both), ...tf.grads(op)(both)], inputs, {
          tolerance: 0,
        });
      },
      { runs: 10 },
    );
  });
});

const expectAll = (actual, expected) =>
  actual.forEach((each, i) => expectValues(each, expected[i], { tolerance: 0 }));

describe('the kernels take groups', () => {
  const run = (kernel, inputs, attrs) =>
    tf.engine().runKernel(kernel, inputs, { strides: 2, pad: 'same', dilations: 1, ...attrs });
  const exact = (shape, seed) => sample(shape, { kind: 'exact', seed }).tensor();

  test.each([
    ['NHWC', 2],
    ['NCHW', 2],
    ['NHWC', 6],
    ['NCHW', 6],
  ])('in %s, %i of them', (dataFormat, groups) => {
    const axis = dataFormat.indexOf('C');
    const x = exact(axis === 1 ? [2, 6, 5, 7] : [2, 5, 7, 6], 1);
    const [filter, bias] = [exact([3, 2, 6 / groups, 12], 2), exact([12], 3)];
    const byParts = (x, filter) => {
      const filters = tf.split(filter, groups, 3);
      const convolve = (part, i) => tf.conv2d(part, filters[i], 2, 'same', dataFormat);
      return tf.concat(tf.split(x, groups, axis).map(convolve), axis);
    };
    const y = byParts(x, filter);
    const dy = exact(y.shape, 4);
    const attrs = {
      dataFormat,
      inputShape: x.shape,
      filterShape: filter.shape,
      activation: 'relu',
    };
    const actual = [
      run(tf.Conv2D, { x, filter }, attrs),
      run(tf.FusedConv2D, { x, filter, bias }, attrs),
      run(tf.Conv2DBackpropInput, { dy, filter }, attrs),
      run(tf.Conv2DBackpropFilter, { x, dy }, attrs),
    ];
    const fused = tf.relu(tf.add(y, axis === 1 ? tf.reshape(bias, [12, 1, 1]) : bias));
    expectAll(actual, [y, fused, ...tf.grads(byParts)([x, filter], dy)]);
  });

  test('that divide both counts of channels', () => {
    const convolve = (shape) => () =>
      run(tf.Conv2D, { x: exact([1, 4, 4, 6]), filter: exact(shape) });
    expect(convolve([1, 1, 4, 6])).toThrow(/does not fit an input with 6 channels/);
    expect(convolve([1, 1, 2, 4])).toThrow(/does not fit an input with 6 channels in 3 groups/);
  });
});

const ROUNDED = {
  conv2d: (x, f, stride, pad, mode) => tf.conv2d(x, f, stride, pad, 'NHWC', 1, mode),
  depthwiseConv2d: (x, f, stride, pad, mode) =>
    tf.depthwiseConv2d(x, f, stride, pad, 'NHWC', 1, mode),
  'fused.conv2d': (x, filter, strides, pad, dimRoundingMode) =>
    tf.fused.conv2d({ x, filter, strides, pad, dimRoundingMode }),
};

test.each(Object.entries(ROUNDED))('a rounded %s has the gradient of a padded one', (_, op) => {
  const layers = { size: fc.tuple(int(4, 9), int(4, 9)), stride: int(2, 4), pad: int(0, 2) };
  forAll(
    { ...layers, mode: arb.oneOf('ceil', 'round') },
    ({ size, stride, pad, mode }) => {
      const inputs = [
        [1, ...size, 2],
        [3, 3, 2, 2],
      ].map((shape) => sample(shape, { kind: 'exact' }).tensor());
      const rounded = (x, filter) => op(x, filter, stride, pad, mode);
      const dy = sample(rounded(...inputs).shape, { kind: 'exact', seed: 2 }).tensor();
      const sides = [pad, pad + stride];
      const padded = (x, filter) =>
        tf.slice(
          op(tf.pad(x, [[0, 0], sides, sides, [0, 0]]), filter, stride, 'valid'),
          0,
          dy.shape,
        );
      expectAll(tf.grads(rounded)(inputs, dy), tf.grads(padded)(inputs, dy));
    },
    { runs: 15 },
  );
});

test('bad geometry is refused by name', () => {
  const [x, filter] = [R(tf, [1, 4, 4, 2]), R(tf, [3, 3, 2, 2])];
  expect(() => tf.conv2d(x, filter, 1.5, 'same')).toThrow(/strides is 1.5/);
  expect(() => tf.conv2dTranspose(x, filter, [1, 9, 9, 2], 2, 'same')).toThrow(/dy has the shape/);
  expect(() => tf.conv2d(x, R(tf, [7, 7, 2, 2]), 1, 'valid')).toThrow(/negative output/);
});

testCases([
  {
    what: 'A model with a convolution layer can be trained.',
    run: (tf) => {
      const layers = [
        tf.layers.conv2d({ inputShape: [5, 5, 2], filters: 3, kernelSize: 3, activation: 'relu' }),
        tf.layers.flatten(),
        tf.layers.dense({ units: 2 }),
      ];
      return train(tf, layers, R(tf, [4, 5, 5, 2]), R(tf, [4, 2], 2));
    },
  },
  {
    what: 'A one-dimensional convolution may have a stride longer than its kernel, and numeric padding.',
    run: (tf) => {
      const [x, filter] = [R(tf, [1, 6, 2]), R(tf, [1, 2, 3], 2)];
      tf.dispose(iota(8).map(() => tf.fill([18], 9)));
      return [tf.conv1d(x, filter, 4, 0, 'NWC', 1, 'floor')];
    },
  },
  {
    what: 'Plain and fused convolutions accept channels-first data.',
    run: (tf) => {
      const [x, filter, bias] = [R(tf, [1, 2, 4, 5]), R(tf, [3, 3, 2, 3], 2), R(tf, [3], 3)];
      const attrs = { strides: 1, pad: 'same', dataFormat: 'NCHW', activation: 'relu' };
      return [
        tf.conv2d(x, filter, 1, 'same', 'NCHW'),
        tf.fused.conv2d({ x, filter, bias, ...attrs }),
      ];
    },
  },
  {
    what: 'A kernel wider than the image gives an empty result and leaves other tensors alone.',
    run: (tf) => {
      const x = R(tf, [1, 6, 2, 3]);
      return [tf.conv2d(x, R(tf, [3, 3, 3, 2], 2), 2, 'valid'), x, tf.add(x, 1)];
    },
  },
  {
    what: 'Strided transposed convolutions match for both padding modes.',
    run: (tf) => [
      tf.conv2dTranspose(R(tf, [2, 3, 3, 2]), R(tf, [3, 3, 4, 2], 2), [2, 6, 6, 4], 2, 'same'),
      tf.conv2dTranspose(R(tf, [1, 2, 3, 2]), R(tf, [2, 3, 1, 2], 2), [1, 4, 7, 1], 2, 'valid'),
    ],
  },
  {
    what: 'One filter gives correct results as image and batch size change between calls.',
    run: (tf) => {
      const [dense, depthwise] = [R(tf, [3, 3, 2, 2], 2), R(tf, [3, 3, 2, 1], 3)];
      const sizes = [
        [1, 9, 9],
        [3, 9, 9],
        [1, 4, 12],
        [2, 12, 4],
        [1, 3, 3],
        [1, 9, 9],
      ];
      return sizes.flatMap((size, i) => {
        const x = R(tf, [...size, 2], i);
        return [tf.conv2d(x, dense, 2, 'same'), tf.depthwiseConv2d(x, depthwise, 2, 'same')];
      });
    },
  },
  {
    what: 'One filter serves forwards, backwards and under another shape.',
    run: (tf) => {
      const [x, filter] = [R(tf, [1, 12, 12, 16]), tf.mul(R(tf, [3, 3, 16, 16], 2), 1 / 16)];
      return [
        tf.conv2d(x, filter, 1, 'same'),
        tf.conv2dTranspose(x, filter, x.shape, 1, 'same'),
        tf.conv2d(x, filter, 2, 'same'),
        tf.conv2dTranspose(x, filter, [1, 24, 24, 16], 2, 'same'),
        tf.conv2d(tf.reshape(x, [1, 12, 24, 8]), tf.reshape(filter, [3, 3, 8, 32]), 1, 'same'),
        tf.conv2d(x, tf.reshape(filter, [1, 9, 16, 16]), 2, 'same'),
      ];
    },
  },
  {
    what: 'A one-pixel kernel may have stride two and same padding, as in a residual shortcut.',
    run: (tf) => [
      tf.conv2d(R(tf, [1, 4, 4, 2]), R(tf, [1, 1, 2, 3], 2), 2, 'same'),
      tf.depthwiseConv2d(R(tf, [1, 4, 4, 2]), R(tf, [1, 1, 2, 1], 2), 2, 'same'),
    ],
  },
]);

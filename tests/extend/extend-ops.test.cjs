const converter = require('@tensorflow/tfjs-converter');
const layers = require('@tensorflow/tfjs-layers');
const { extendOps } = require('tfjs-wasm-kernels');
const { reference, shapesOf } = require('../kernels/convolution-reference.cjs');
const {
  arb,
  builders,
  expectValues,
  fc,
  forAll,
  onCpu,
  sample,
  tf,
  useBackend,
} = require('../support/index.cjs');
const { graphNode } = require('./graph-node.cjs');

const everything = { ...tf, ...converter, ...layers };
const { R, i32, seq } = builders;

// The samples are multiples of 1/16, whose products and short sums are exact.
const EXACT = { tolerance: 0 };
const exact = (shape, seed) => sample(shape, { kind: 'exact', seed });

useBackend();

const UNIT_STEPS = { strides: [1, 1, 1, 1], dilations: [1, 1, 1, 1], padding: 'SAME' };
const groupedNode = () =>
  graphNode('Conv2D', 2, UNIT_STEPS)(R(tf, [1, 3, 3, 4]), R(tf, [3, 3, 1, 4]));
const shuffleGradient = () =>
  tf.grad((x) => tf.depthToSpace(x, 2))(tf.zeros([1, 1, 2, 4]), seq(tf, [1, 2, 4, 1]));

describe('before extendOps', () => {
  test('importing the package has changed nothing', () => {
    expect(groupedNode).toThrow('depth of input');
    expect(shuffleGradient).toThrow('gradient function not found');
  });

  test('an argument that is not TensorFlow.js is refused', () => {
    expect(() => extendOps()).toThrow('neither registerOp nor registerGradient');
    expect(() => extendOps(layers)).toThrow('neither registerOp nor registerGradient');
  });
});

/** One axis of a convolution, with the output and padding that TensorFlow gives it. */
function withPadding({ before, after, ...axis }, padding) {
  const span = (axis.filter - 1) * axis.dilation + 1;
  if (padding === 'SAME') {
    const out = Math.ceil(axis.in / axis.stride);
    return { ...axis, out, pad: Math.max(0, (out - 1) * axis.stride + span - axis.in) >> 1 };
  }
  const sides = padding === 'VALID' ? [0, 0] : [before, after];
  const out = Math.floor((axis.in + sides[0] + sides[1] - span) / axis.stride) + 1;
  return { ...axis, out, pad: sides[0], sides };
}

const axis = fc.record({
  in: arb.int(7, 10),
  filter: arb.int(1, 3),
  stride: arb.int(1, 2),
  dilation: arb.int(1, 3),
  before: arb.int(0, 2),
  after: arb.int(0, 2),
});

const convolutions = (overrides) =>
  fc
    .record({
      batch: arb.int(1, 2),
      axes: fc.tuple(axis, axis),
      padding: arb.oneOf('SAME', 'VALID', 'EXPLICIT'),
      format: arb.oneOf('NHWC', 'NCHW'),
      groups: arb.int(1, 4),
      groupInputs: arb.int(1, 3),
      groupOutputs: arb.int(1, 3),
      isDepthwise: fc.constant(false),
      ...overrides,
    })
    .map((each) => ({ ...each, axes: each.axes.map((one) => withPadding(one, each.padding)) }));

const DEPTHWISE = { groupInputs: fc.constant(1), isDepthwise: fc.constant(true) };

/** A convolution's tensors and its node's attributes, with each result by the definition. */
function stage({ batch, axes, padding, format, groups, groupInputs, groupOutputs, isDepthwise }) {
  const [inChannels, outChannels] = [groups * groupInputs, groups * groupOutputs];
  const conv = { batch, axes, inChannels, outChannels };
  const shapes = shapesOf(conv);
  const taps = shapes.filter.slice(0, -2);
  const [x, dy] = [exact(shapes.x, 1), exact(shapes.y, 2)];
  const filter = exact(
    [...taps, ...(isDepthwise ? [groups, groupOutputs] : [groupInputs, outChannels])],
    3,
  );

  // A grouped filter is the diagonal blocks of a dense one.
  const denseIndices = Array.from(filter.values, (_, i) => {
    const [row, output] = [Math.floor(i / outChannels), i % outChannels];
    const input = Math.floor(output / groupOutputs) * groupInputs + (row % groupInputs);
    return (Math.floor(row / groupInputs) * inChannels + input) * outChannels + output;
  });
  const dense = { values: new Float64Array(tf.util.sizeFromShape(shapes.filter)) };
  denseIndices.forEach((to, i) => (dense.values[to] = filter.values[i]));
  const denseGradient = reference(conv, { x, y: dy }).values;

  const laidOut = ([first, ...rest]) =>
    format === 'NCHW' ? [first, rest.at(-1), ...rest.slice(0, -1)] : [first, ...rest];
  const image = ({ values, shape }) =>
    tf.transpose(tf.tensor(Array.from(values), shape), laidOut(shape.map((_, i) => i)));
  const perAxis = (key, other) => laidOut([other, ...axes.map((each) => each[key]), other]);
  return {
    image,
    x: image(x),
    dy: image(dy),
    filter: filter.tensor(),
    y: image(reference(conv, { x, filter: dense })),
    dx: image(reference(conv, { filter: dense, y: dy })),
    dFilter: tf.tensor(
      denseIndices.map((from) => denseGradient[from]),
      filter.shape,
    ),
    attributes: {
      strides: perAxis('stride', 1),
      dilations: perAxis('dilation', 1),
      padding,
      data_format: format,
      ...(padding === 'EXPLICIT' && { explicit_paddings: perAxis('sides', [0, 0]).flat() }),
    },
  };
}

/** The 5×5 filter that acts as a 3×3 one does at dilation 2. */
function spread(filter) {
  const withGaps = (taps, along) => {
    const [first, second, third] = tf.unstack(taps, along);
    return tf.stack([first, tf.zerosLike(first), second, tf.zerosLike(first), third], along);
  };
  return withGaps(withGaps(filter, 0), 1);
}

function expectResultAndGradients(op, inputs, upstream, expected) {
  const actual = [op(...inputs), ...tf.grads(op)(inputs, upstream)];
  expected.forEach((each, i) => expectValues(actual[i], each, { label: `result ${i}`, ...EXACT }));
}

describe('after extendOps', () => {
  beforeAll(() => extendOps(everything));

  test('a grouped node, as in the YOLO11 exports, convolves each group on its own', () => {
    const [x, filter] = [R(tf, [1, 6, 6, 4]), R(tf, [3, 3, 1, 4], 2)];
    const filters = tf.split(filter, 4, 3);
    const groups = tf.split(x, 4, 3).map((part, i) => tf.conv2d(part, filters[i], 1, 'same'));
    expectValues(graphNode('Conv2D', 2, UNIT_STEPS)(x, filter), tf.concat(groups, 3), EXACT);
  });

  test('a transposed node honours its dilation', () => {
    const [dy, filter, shape] = [R(tf, [1, 6, 6, 3]), R(tf, [3, 3, 2, 3], 2), [1, 6, 6, 2]];
    const node = graphNode('Conv2DBackpropInput', 3, { ...UNIT_STEPS, dilations: [1, 2, 2, 1] });
    const expected = tf.conv2dTranspose(dy, spread(filter), shape, 1, 'same');
    expectValues(node(i32(tf, shape), filter, dy), expected, EXACT);
  });

  test('a dilated convolution has the gradients of one with gaps in its filter', () => {
    const [inputs, dy] = [[R(tf, [1, 7, 7, 2]), R(tf, [3, 3, 2, 3], 2)], R(tf, [1, 7, 7, 3], 3)];
    const gapped = (x, filter) => tf.conv2d(x, spread(filter), 1, 'same');
    const expected = [gapped(...inputs), ...tf.grads(gapped)(inputs, dy)];
    const run = (x, filter) => tf.conv2d(x, filter, 1, 'same', 'NHWC', 2);
    expectResultAndGradients(run, inputs, dy, expected);
  });

  test.each([
    ['Conv2D', {}],
    ['DepthwiseConv2dNative', DEPTHWISE],
  ])('a %s node and its gradients take any groups, dilation and layout', (op, overrides) => {
    forAll(convolutions(overrides), (conv) => {
      const { x, filter, dy, y, dx, dFilter, attributes } = stage(conv);
      expectResultAndGradients(graphNode(op, 2, attributes), [x, filter], dy, [y, dx, dFilter]);
    });
  });

  test.each([
    ['Conv2DBackpropInput', {}],
    ['DepthwiseConv2dNativeBackpropInput', DEPTHWISE],
  ])('so does the transposed %s', (op, overrides) => {
    forAll(convolutions(overrides), (conv) => {
      const { x, filter, dy, y, dx, dFilter, attributes } = stage(conv);
      const node = graphNode(op, 3, attributes);
      const run = (images, weights) => node(i32(tf, x.shape), weights, images);
      expectResultAndGradients(run, [dy, filter], x, [dx, y, dFilter]);
    });
  });

  test.each([
    ['Conv2DBackpropFilter', {}],
    ['DepthwiseConv2dNativeBackpropFilter', DEPTHWISE],
  ])("so does the filter's gradient, %s", (op, overrides) => {
    forAll(convolutions(overrides), (conv) => {
      const { x, filter, dy, y, dx, dFilter, attributes } = stage(conv);
      const node = graphNode(op, 3, attributes);
      const run = (images, errors) => node(images, i32(tf, filter.shape), errors);
      expectResultAndGradients(run, [x, dy], filter, [dFilter, dx, y]);
    });
  });

  // Writers of protocol buffers differ in whether they leave empty lists out, and in their bytes.
  const SPELLINGS = [
    (ops) => ops,
    (ops) => ({ list: { s: ops.map(btoa), i: [], f: [], b: [], type: [], shape: [] } }),
    (ops) => ({ list: { s: ops.map((op) => [...Buffer.from(op)]), i: [], f: [] } }),
  ];
  const ACTIVATIONS = {
    '': (y) => y,
    Relu: tf.relu,
    Relu6: tf.relu6,
    LeakyRelu: (y) => tf.leakyRelu(y, 0.25),
    Prelu: tf.prelu,
  };
  test.each([
    ['_FusedConv2D', 'Conv2D', {}],
    ['FusedDepthwiseConv2dNative', 'DepthwiseConv2dNative', DEPTHWISE],
  ])('%s is %s, then a bias and an activation', (op, plainOp, overrides) => {
    const activation = arb.oneOf(...Object.keys(ACTIVATIONS));
    const first = arb.oneOf('BiasAdd', 'NoOp', '');
    const spell = arb.oneOf(...SPELLINGS);
    forAll(convolutions({ ...overrides, activation, first, spell }), (conv) => {
      const hasBias = conv.first === 'BiasAdd';
      const { x, filter, dy, attributes, image } = stage(conv);
      const channels = conv.groups * conv.groupOutputs;
      const [bias, slopes] = [4, 5].map((seed) => exact([1, 1, 1, channels], seed));
      const extra = [hasBias && bias, conv.activation === 'Prelu' && slopes].filter(Boolean);
      const node = graphNode(op, 2 + extra.length, {
        ...attributes,
        fused_ops: conv.spell([conv.first, conv.activation].filter(Boolean)),
        num_args: extra.length,
        leakyrelu_alpha: 0.25,
      });
      const fused = (...inputs) => node(...inputs, ...extra.map(({ values }) => tf.tensor(values)));
      const plain = graphNode(plainOp, 2, attributes);
      const unfused = (...inputs) =>
        ACTIVATIONS[conv.activation](
          tf.add(plain(...inputs), hasBias ? image(bias) : 0),
          image(slopes),
        );
      const expected = [unfused(x, filter), ...tf.grads(unfused)([x, filter], dy)];
      expectResultAndGradients(fused, [x, filter], dy, expected);
    });
  });

  test.each([
    [['FusedBatchNorm'], 'cannot be fused with fusedbatchnorm'],
    [['BiasAdd', 'Add'], 'cannot be fused with biasadd, add'],
    [['BiasAdd', 'Relu', 'Elu'], 'cannot be fused with biasadd, relu, elu'],
    [['BiasAdd', 'Prelu'], 'has no input for the slopes'],
  ])('a fusion of %j with one operand is refused, and not cut short', (ops, message) => {
    const node = graphNode('_FusedConv2D', 3, { ...UNIT_STEPS, fused_ops: ops });
    expect(() => node(R(tf, [1, 1, 1, 1]), R(tf, [1, 1, 1, 1]), R(tf, [1]))).toThrow(message);
  });

  const unstrided = axis.map((each) => ({ ...each, stride: 1 }));
  const dilated = { axes: fc.tuple(unstrided, unstrided), padding: fc.constant('SAME') };
  const dense = { ...dilated, groups: fc.constant(1) };
  // tfjs-core fuses only a linear activation under a gradient tape. This one changes no value.
  const fusedOp = (op) => (x, filter, strides, pad, dataFormat, dilations) =>
    op({
      x,
      filter,
      strides,
      pad,
      dataFormat,
      dilations,
      activation: 'leakyrelu',
      leakyreluAlpha: 1,
    });
  const volumes = {
    ...dense,
    axes: fc.tuple(unstrided, unstrided, unstrided),
    format: fc.constant('NDHWC'),
  };
  const channelsLast = { format: fc.constant('NHWC') };
  const unfusedOps = [
    ['conv2d', tf.conv2d, dense],
    ['depthwiseConv2d', tf.depthwiseConv2d, { ...dilated, ...DEPTHWISE }],
    ['conv3d', tf.conv3d, volumes],
  ];
  test.each([
    ...unfusedOps,
    ['fused.conv2d', fusedOp(tf.fused.conv2d), { ...dense, ...channelsLast }],
    [
      'fused.depthwiseConv2d',
      fusedOp(tf.fused.depthwiseConv2d),
      { ...dilated, ...DEPTHWISE, ...channelsLast },
    ],
  ])('a dilated tf.%s can be trained', (_, op, overrides) => {
    forAll(
      convolutions(overrides),
      (conv) => {
        const { x, filter, dy, y, dx, dFilter } = stage(conv);
        const dilations = conv.axes.map(({ dilation }) => dilation);
        const run = (images, weights) => op(images, weights, 1, 'same', conv.format, dilations);
        expectResultAndGradients(run, [x, filter], dy, [y, dx, dFilter]);
      },
      { runs: 15 },
    );
  });

  test.each(unfusedOps)("the gradient of tf.%s's filter has gradients", (_, op, overrides) => {
    forAll(
      convolutions(overrides),
      (conv) => {
        const { x, filter, dy, y, dx, dFilter } = stage(conv);
        const dilations = conv.axes.map(({ dilation }) => dilation);
        const run = (images, errors) =>
          tf.grad((each) => op(images, each, 1, 'same', conv.format, dilations))(filter, errors);
        expectResultAndGradients(run, [x, dy], filter, [dFilter, dx, y]);
      },
      { runs: 10 },
    );
  });

  test('tf.conv3dTranspose can be trained', () => {
    const undilated = axis.map((each) => ({ ...each, dilation: 1 }));
    const axes = fc.tuple(undilated, undilated, undilated);
    forAll(
      convolutions({ ...volumes, axes, padding: fc.constant('VALID') }),
      (conv) => {
        const { x, filter, dy, y, dx, dFilter } = stage(conv);
        const strides = conv.axes.map(({ stride }) => stride);
        const run = (images, weights) =>
          tf.conv3dTranspose(images, weights, x.shape, strides, 'valid');
        expectResultAndGradients(run, [dy, filter], x, [dx, y, dFilter]);
      },
      { runs: 10 },
    );
  });

  test("a convolution's gradient follows its rounding mode", () => {
    const run = (x, filter) => tf.conv2d(x, filter, 2, 0, 'NHWC', 1, 'ceil');
    const [x, filter] = [seq(tf, [1, 1, 3, 1]), tf.tensor([2, 3], [1, 2, 1, 1])];
    expectResultAndGradients(run, [x, filter], undefined, [
      [3, 4],
      [2, 3, 2],
      [2, 1],
    ]);
  });

  test("DepthToSpace's gradient puts each value back", () => {
    expectValues(shuffleGradient(), [0, 1, 4, 5, 2, 3, 6, 7]);
    const sizes = fc.array(arb.int(1, 3), { minLength: 4, maxLength: 4 });
    forAll({ sizes, block: arb.int(2, 3), format: arb.oneOf('NHWC', 'NCHW') }, (each) => {
      const depthAxis = each.format === 'NHWC' ? 3 : 1;
      const x = seq(tf, each.sizes.with(depthAxis, each.sizes[depthAxis] * each.block ** 2));
      const shuffle = (image) => tf.depthToSpace(image, each.block, each.format);
      expectValues(tf.grad(shuffle)(x, shuffle(x)), x);
    });
  });

  test("a SpaceToDepth node undoes DepthToSpace, which is the node's gradient", () => {
    const sizes = fc.array(arb.int(1, 3), { minLength: 4, maxLength: 4 });
    forAll({ sizes, block: arb.int(2, 3), format: arb.oneOf('NHWC', 'NCHW') }, (each) => {
      const depthAxis = each.format === 'NHWC' ? 3 : 1;
      const deep = seq(tf, each.sizes.with(depthAxis, each.sizes[depthAxis] * each.block ** 2));
      const wide = tf.depthToSpace(deep, each.block, each.format);
      const layout = each.format === 'NCHW' && { data_format: 'NCHW' };
      const node = graphNode('SpaceToDepth', 1, { block_size: each.block, ...layout });
      expectResultAndGradients(node, [wide], deep, [deep, wide]);
    });
  });

  test.each([
    [[1, 3, 2, 1], {}, '[1, 3, 2, 1] is no batch of NHWC images that blocks of 2 divide'],
    [[2, 2, 2], {}, '[2, 2, 2] is no batch'],
    [[1, 2, 2, 4], { data_format: 'NCHW_VECT_C' }, 'data_format is NCHW_VECT_C'],
  ])('SpaceToDepth refuses %j with %j', (shape, attributes, message) => {
    const node = graphNode('SpaceToDepth', 1, { block_size: 2, ...attributes });
    expect(() => node(tf.zeros(shape))).toThrow(message);
  });

  test('a node takes a single image, and leaves no tensor behind in an asynchronous run', async () => {
    const fusion = { fused_ops: ['BiasAdd'], num_args: 1, data_format: 'NCHW' };
    const { model } = graphNode('FusedDepthwiseConv2dNative', 3, { ...UNIT_STEPS, ...fusion });
    const inputs = [seq(tf, [2, 1, 2]), tf.tensor([2, 3], [1, 1, 2, 1]), tf.tensor([10, 20])];
    // The converter advises `execute` for so simple a graph.
    jest.spyOn(console, 'warn').mockImplementationOnce(() => {});
    const { numTensors } = tf.memory();
    expectValues(await model.executeAsync(inputs), { shape: [2, 1, 2], values: [10, 12, 26, 29] });
    expect(tf.memory().numTensors).toBe(numTensors + 1);
  });

  test('a network of dilated layers learns', async () => {
    const dilatedLayer = { filters: 2, kernelSize: 3, dilationRate: 2, padding: 'same' };
    const network = [
      layers.layers.conv2d({ ...dilatedLayer, activation: 'relu', inputShape: [6, 6, 2] }),
      layers.layers.separableConv2d(dilatedLayer),
    ];
    const x = R(tf, [2, 6, 6, 2]);
    const [losses] = await builders.train(everything, network, x, tf.abs(x));
    expect(losses[2]).toBeLessThan(losses[0]);
  });

  test('a filter that fits no number of groups is refused', () => {
    const node = graphNode('Conv2D', 2, UNIT_STEPS);
    expect(() => node(R(tf, [1, 3, 3, 5]), R(tf, [1, 1, 2, 4]))).toThrow('5 channels');
  });

  test('another backend computes what it did, and refuses the rest', () => {
    const [x, filter] = [R(tf, [1, 5, 5, 2]), R(tf, [3, 3, 2, 2], 2)];
    const gradients = (dilation) =>
      tf.grads((...inputs) => tf.conv2d(...inputs, 1, 'same', 'NHWC', dilation))([x, filter]);
    const ordinary = () => [graphNode('Conv2D', 2, UNIT_STEPS)(x, filter), ...gradients(1)];
    const ours = ordinary();
    onCpu(() => {
      ordinary().forEach((each, i) => expectValues(each, ours[i], EXACT));
      expect(groupedNode).toThrow(
        "on 4 channels needs the backend of tfjs-wasm-kernels, but 'cpu'",
      );
      expect(() => gradients(2)).toThrow('a dilation needs the backend');
    });
  });
});

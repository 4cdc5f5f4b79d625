// Graphs in which DequantizeLinear and QuantizeLinear say that an op is quantised.
const { expectValues } = require('../support/compare.cjs');
const { encode, modelFile, modelProto, node, tensor } = require('./support/files.cjs');
const { withModel } = require('./support/models.cjs');
const { reals, scalar, wholes } = require('./support/ops.cjs');
const { bytesInUse, withSession } = require('./support/shared-instance.cjs');
const { usePeer } = require('./support/peer.cjs');

const peer = usePeer();

/** Collects nodes and weights. Each method returns the name of its result. */
class Graph {
  nodes = [];
  weights = [];

  constant = (value) => this.weights[this.weights.push([`w${this.weights.length}`, value]) - 1][0];

  op(name, inputs, attributes) {
    const output = `t${this.nodes.length}`;
    const names = inputs.map((input) => (input.data ? this.constant(input) : input));
    this.nodes.push(node(name, names, output, attributes));
    return output;
  }

  /** From `low` up, in 255 steps of `step`. */
  pair(x, step, low = -128 * step) {
    const parameters = [scalar('float32', step), scalar('int8', -128 - low / step)].map(
      this.constant,
    );
    return this.op('DequantizeLinear', [
      this.op('QuantizeLinear', [x, ...parameters]),
      ...parameters,
    ]);
  }

  codes(shape, axis, unit = 1 / 256) {
    const own = axis === undefined ? [] : [shape[axis]];
    const scales = tensor('float32', own, (i) => unit * (1 + (i % 3)));
    return this.op(
      'DequantizeLinear',
      [wholes('int8', shape, -127, 127), scales, wholes('int8', own, 0, 0)],
      { axis: axis ?? 0 },
    );
  }

  file(output, feeds) {
    return modelFile({
      nodes: this.nodes,
      weights: this.weights,
      inputs: feeds,
      outputs: { [output]: 'float32' },
    });
  }
}

/** Resolves to our result, the peer's, and the steps that we took. */
async function runBoth(feeds, build) {
  const graph = new Graph();
  const output = build(graph);
  const file = graph.file(output, feeds);
  const [theirs] = await peer(file, feeds);
  return withModel(file, (model) => ({
    ours: model.run(feeds)[output].data,
    theirs: theirs[output].data,
    steps: model
      .profile(feeds)
      .map(({ step }) => step)
      .join('\n'),
  }));
}

const expectWithin = ({ ours, theirs }, absolute) =>
  expectValues(ours, theirs, { tolerance: { absolute } });

test('a residual block sums integers, and keeps to the ranges that stand for its activations', async () => {
  const step = 1 / 64;
  const outcome = await runBoth({ x: reals(1, 8, 9, 9) }, (graph) => {
    const x = graph.pair('x', 1 / 128);
    const wide = graph.pair(graph.op('Conv', [x, graph.codes([16, 8, 1, 1], 0, 1 / 64)]), step, 0);
    const deep = graph.op('Conv', [wide, graph.codes([16, 1, 3, 3], 0, 1 / 2048)], {
      group: 16,
      pads: [1, 1, 1, 1],
    });
    const narrow = graph.op('Conv', [
      graph.pair(deep, step, 0),
      graph.codes([8, 16, 1, 1], undefined, 1 / 512),
    ]);
    return graph.pair(graph.op('Add', [x, graph.pair(narrow, step)]), step);
  });
  expect(outcome.steps.match(/IntegerConv2D/g)).toHaveLength(2);
  expectWithin(outcome, 2 * step);
});

test('a pair that belongs to no quantised op rounds', async () => {
  expectWithin(
    await runBoth({ x: reals(99) }, (graph) =>
      graph.op('Neg', [graph.pair(graph.op('Abs', ['x']), 1 / 4)]),
    ),
    0,
  );
});

test.each([
  ['MatMul', [24, 10], 1, {}, /IntegerMatMul/, /BlockMatMul/],
  ['Gemm', [10, 24], 0, { transB: 1 }, /IntegerMatMul/, /BlockMatMul/],
  ['MatMul', [24, 10], undefined, {}, /IntegerMatMul/, /BlockMatMul/],
  // These are taken at their word.
  ['Gemm', [10, 24], 1, { transB: 1 }, /BatchMatMul/, /BatchMatMul/],
  ['Gemm', [24, 10], 1, { alpha: 0.5 }, /BatchMatMul/, /BatchMatMul/],
])('%s of %j, scaled along axis %s, with %j', async (op, shape, axis, attributes, ...kernels) => {
  for (const [i, kernel] of kernels.entries()) {
    const build = (graph) =>
      graph.op(op, [i === 0 ? graph.pair('x', 1 / 64) : 'x', graph.codes(shape, axis)], attributes);
    // On the grid of the codes, so that a runtime may quantise them or not.
    const x = tensor('float32', [3, 24], (k) => (((k * 37) % 255) - 127) / 64);
    const outcome = await runBoth({ x }, build);
    expect(outcome.steps).toMatch(kernel);
    expectWithin(outcome, 1e-5);
  }
});

test('so does one before an op whose result jumps', async () => {
  const build = (graph) =>
    graph.op('Floor', [
      graph.pair(graph.op('Mul', [graph.pair('x', 1 / 8), scalar('float32', 0.99)]), 1 / 8),
    ]);
  expectWithin(await runBoth({ x: tensor('float32', [3], [1, 2, 3]) }, build), 0);
});

const [SCALE, ZERO] = [scalar('float32', 1 / 256), scalar('int8', 0)];
const stored = (...shape) => wholes('int8', shape, -127, 127);
const restored = (graph, codes) => graph.op('DequantizeLinear', [codes, SCALE, ZERO]);

test.each([
  ['are transposed first', (graph) => restored(graph, graph.op('Transpose', [stored(10, 21)]))],
  ['are transposed afterwards', (graph) => graph.op('Transpose', [graph.codes([10, 21], 0)])],
  [
    'are cast to their own dtype',
    (graph) => restored(graph, graph.op('Cast', [stored(21, 10)], { to: 3 })),
  ],
  [
    'are made of floats, with parameters behind Identity',
    (graph) => {
      const parameters = [SCALE, ZERO].map((value) => graph.op('Identity', [value]));
      return graph.op('DequantizeLinear', [
        graph.op('QuantizeLinear', [reals(21, 10), ...parameters]),
        ...parameters,
      ]);
    },
  ],
])('codes that %s stay codes', async (_, weightsOf) => {
  const graph = new Graph();
  const weights = weightsOf(graph);
  const [y, feeds] = [graph.op('MatMul', ['x', weights]), { x: reals(1, 21) }];
  // The peer may quantise the input of a MatMul, but not of an Einsum.
  const same = graph.op('Einsum', ['x', weights], { equation: 'ij,jk->ik' });
  const [theirs] = await peer(graph.file(same, feeds), feeds);
  await withModel(graph.file(y, feeds), (model) => {
    expectWithin({ ours: model.run(feeds)[y].data, theirs: theirs[same].data }, 1e-4);
    expect(model.profile(feeds)[0].step).toMatch(/BlockMatMul/);
  });
});

test('a branch finds the codes of the graph around it, unless it hides a name', async () => {
  const feeds = { x: reals(1, 16), which: scalar('bool', 1) };
  const codes = stored(16, 3);
  for (const [weights, kernel] of [
    [{}, /BlockMatMul/],
    [{ scale: scalar('float32', 5) }, /BatchMatMul/],
  ]) {
    const branch = { nodes: [node('MatMul', ['x', 'w'], 'z')], weights, outputs: { z: 'float32' } };
    const nodes = [
      node('DequantizeLinear', ['codes', 'scale'], 'w'),
      node('If', 'which', 'y', { then_branch: branch, else_branch: branch }),
    ];
    const file = modelFile({
      nodes,
      weights: { codes, scale: SCALE },
      inputs: feeds,
      outputs: { y: 'float32' },
    });
    const theirs = [0, 1, 2].map((j) =>
      feeds.x.data.reduce((sum, x, k) => sum + (x * codes.data[3 * k + j]) / 256, 0),
    );
    await withModel(file, (model) => {
      expectWithin({ ours: model.run(feeds).y.data, theirs }, 1e-4);
      expect(model.profile(feeds).at(-1).step).toMatch(kernel);
    });
  }
});

test.each([undefined, 0, 1])('a gather from codes that are scaled along axis %s', async (axis) => {
  const outcome = await runBoth({ x: wholes('int64', [2, 3], -50, 49) }, (graph) =>
    graph.op('Gather', [graph.codes([50, 12], axis), 'x']),
  );
  expect(outcome.steps).toMatch(/\[72\] = GatherV2/);
  expectWithin(outcome, 0);
});

test.each([
  ['uint4', 21, false],
  ['int4', 22, true],
])('a table of %s is gathered', async (_, dataType, hasZeroPoints) => {
  const weights = {
    table: wholes('uint8', [5, 24], 0, 255),
    scales: reals(5, 3),
    zeros: wholes('uint8', [8], 0, 255),
  };
  if (!hasZeroPoints) delete weights.zeros;
  const feeds = { x: wholes('int32', [4], 0, 4) };
  const nodes = [
    node(
      'com.microsoft.GatherBlockQuantized',
      ['table', 'x', ...Object.keys(weights).slice(1)],
      'y',
      { block_size: 16 },
    ),
  ];
  const proto = modelProto({ nodes, weights, inputs: feeds, outputs: { y: 'float32' } });
  const [table, , zeros = {}] = proto.graph.initializer;
  Object.assign(table, { dataType, dims: [5, 48] });
  Object.assign(zeros, { dataType, dims: [5, 3] });
  const [{ y }] = await peer(encode(proto), feeds);
  await withModel(encode(proto), (model) =>
    expectValues(
      model.run(feeds).y.data.map((x) => x + 0),
      y.data.map((x) => x + 0),
    ),
  );
});

test('DynamicQuantizeLSTM is the LSTM of its weights, and keeps them as bytes', async () => {
  const [inputs, units] = [12, 8];
  const feeds = { x: reals(5, 2, inputs) };
  const [W, R] = [inputs, units].map((depth) => wholes('int8', [2, depth, 4 * units], -127, 127));
  const [scales, zeros, bias] = [
    tensor('float32', [2, 4 * units], (i) => (1 + (i % 5)) / 999),
    wholes('int8', [2, 4 * units], -3, 3),
    reals(2, 8 * units),
  ];
  const inFloats = ({ data, shape: [, depth, columns] }) =>
    tensor('float32', [2, columns, depth], (i) => {
      const column = Math.floor(i / depth);
      const code =
        data[(Math.floor(column / columns) * depth + (i % depth)) * columns + (column % columns)];
      return (code - zeros.data[column]) * scales.data[column];
    });
  const attributes = { direction: 'bidirectional', hidden_size: units };
  const [floats, bytes] = [new Graph(), new Graph()];
  const y = floats.op('LSTM', ['x', inFloats(W), inFloats(R), bias], attributes);
  bytes.op(
    'com.microsoft.DynamicQuantizeLSTM',
    ['x', W, R, bias, '', '', '', '', scales, zeros, scales, zeros],
    attributes,
  );
  const [theirs] = await peer(floats.file(y, feeds), feeds);
  await withModel(bytes.file(y, feeds), (model) => {
    expectWithin({ ours: model.run(feeds)[y].data, theirs: theirs[y].data }, 1e-5);
    const kernels = model.profile(feeds).flatMap(({ step }) => step.match(/\w+MatMul/) ?? []);
    expect(new Set(kernels)).toEqual(new Set(['BlockMatMul']));
  });
});

test('MatMulNBits adds its bias', async () => {
  const inputs = ['x', wholes('uint8', [3, 1, 16], 0, 255), reals(3), '', '', reals(3)];
  const outcome = await runBoth({ x: reals(2, 32) }, (graph) =>
    graph.op('com.microsoft.MatMulNBits', inputs, { K: 32, N: 3, block_size: 32 }),
  );
  expectWithin(outcome, 1e-4);
});

test('weights take the room in the heap that they take in the file', async () => {
  const [graph, size] = [new Graph(), 1024];
  const square = () => wholes('int8', [size, size], -127, 127);
  let x = graph.op('Gather', [graph.codes([size, size]), 'x']);
  x = graph.op('MatMul', [graph.pair(x, 1 / 64), graph.codes([size, size], 1)]);
  x = graph.op('MatMul', [graph.op('Tanh', [x]), graph.codes([size, size], 1)]);
  x = graph.op('com.microsoft.DynamicQuantizeMatMul', [x, square(), reals(size)]);
  const blocks = [wholes('uint8', [size, 32, 16], 0, 255), reals(size, 32)];
  x = graph.op('com.microsoft.MatMulNBits', [x, ...blocks], { K: size, N: size, block_size: 32 });
  const file = graph.file(x, { x: 'int64' });
  await withSession(file, async (run) => {
    for (const rows of [1, 9, 2]) await run({ x: wholes('int64', [rows], 0, 99) });
    expect(bytesInUse()).toBeLessThan(1.2 * file.length);
  });
});

// What a file says beside its ops: names, open sizes, and where and how its weights lie.
const { load, withModel } = require('../onnx/support/models.cjs');
const {
  expectAsLitert,
  expectSame,
  runHere,
  runInOrder,
  testModels,
} = require('./support/compare.cjs');
const {
  fed,
  feedsOf,
  floats,
  int,
  ints,
  op,
  random,
  SAME,
  weights,
} = require('./support/files.cjs');
const { runInLitert, useLitert, write } = require('./support/litert.cjs');
const { watching } = require('./support/paths.cjs');
const { pruned, sparse } = require('./support/sparse.cjs');
const { control, recurrent } = require('./support/stateful-models.cjs');

useLitert();

const WINDOW = { padding: SAME, strideH: 1, strideW: 1 };
const namesOf = ({ inputs, outputs }) =>
  [inputs, outputs].map((ports) => ports.map(({ name }) => name));

describe('names', () => {
  const [a, b, c] = ['a:0', 'b:0', 'c:0'].map((name) => fed(random([2]), { name }));
  const [difference, negated, doubled] = [op('SUB', [a, b]), op('NEG', [a]), op('ADD', [c, c])];
  const subgraphs = [[difference, negated], doubled];
  const signatures = {
    double: { subgraphIndex: 1, inputs: { x: c }, outputs: { y: doubled } },
    subtract: { inputs: { right: b, left: a }, outputs: { negated, difference } },
  };

  test("are the signature's, in the subgraph's order", async () => {
    await withModel(await write({ subgraphs, signatures }), (model) => {
      expect(namesOf(model)).toEqual([
        ['left', 'right'],
        ['difference', 'negated'],
      ]);
      expect(model.run({ right: b, left: a }).difference.data).toEqual(
        a.data.map((x, i) => x - b.data[i]),
      );
    });
  });

  test('another signature can be chosen', async () => {
    const file = await write({ subgraphs, signatures });
    const { y } = await withModel(file, ({ run }) => run({ x: c }), { signature: 'double' });
    expect(y.data).toEqual(c.data.map((x) => 2 * x));
    await expect(load(file, { signature: 'triple' })).rejects.toThrow(
      'The model has no signature "triple". It has "double", "subtract"',
    );
  });

  test("without one they are the tensors', made distinct", async () => {
    const y = op('ADD', [a, fed(random([2]), { name: '' })], {}, { dtype: 'float32', name: 'y' });
    expect(await withModel(await write([y, y]), namesOf)).toEqual([
      ['a:0', 'input_1'],
      ['y', 'y_1'],
    ]);
  });
});

describe('open sizes', () => {
  const image = fed(random([1, 1, 1, 3]), { name: 'image', open: [-1, -1, -1, 3] });
  const features = op('CONV_2D', [image, weights(4, 3, 3, 3), weights(4)], { Conv2D: WINDOW });
  const batch = op(
    'STRIDED_SLICE',
    [op('SHAPE', [features], { Shape: { outType: 2 } }, 'int32'), ints(0), ints(1), ints(1)],
    { StridedSlice: { shrinkAxisMask: 1 } },
  );
  const flat = { dtype: 'float32', shape: [1, 4], open: [-1, -1] };
  const outputs = [
    op(
      'RESHAPE',
      [features, op('PACK', [batch, int(-1)], { Pack: { valuesCount: 2 } })],
      { Reshape: { newShape: [1, 4] } },
      flat,
    ),
    op('RESHAPE', [features, ints(-1, 4)], {}, { ...flat, open: [-1, 4] }),
  ];

  test('are shown as such', async () => {
    const shapes = await withModel(await write(outputs), (model) =>
      [...model.inputs, ...model.outputs].map(({ shape }) => shape),
    );
    expect(shapes).toEqual([
      ['', '', '', 3],
      ['', ''],
      ['', 4],
    ]);
  });

  test('a feed of another size works as a resize does', () => {
    const runs = [
      [1, 1, 1],
      [2, 5, 4],
      [1, 9, 3],
      [2, 5, 4],
    ].map((sizes) => [random([...sizes, 3])]);
    return expectAsLitert(outputs, { runs });
  });

  test('a size that the file fixes is refused, as is one that a RESHAPE does not fit', async () => {
    const file = await write(op('RESHAPE', [features, ints(1, 4)]));
    await expect(runHere(file, [[random([1, 1, 1, 4])]])).rejects.toThrow(
      `Input "image" takes the shape [?, ?, ?, 3]`,
    );
    const runs = [[random([2, 1, 1, 3])]];
    await expect(runInLitert(file, runs)).rejects.toThrow('LiteRT');
    await expect(runHere(file, runs)).rejects.toThrow('[2, 1, 1, 4] cannot be reshaped to [1, 4]');
  });
});

describe.each([
  ['an LSTM', recurrent['a sequence LSTM']],
  ['resource variables', control['resource variables']],
])('the state of %s', (_, stateful) => {
  const feeds = feedsOf(stateful);

  test('starts afresh after reset, and outlives a run that fails', async () => {
    await withModel(await write(stateful), (model) => {
      const [first, second] = [runInOrder(model, feeds), runInOrder(model, feeds)];
      expect(second).not.toEqual(first);
      model.reset();
      expect(runInOrder(model, feeds)).toEqual(first);
      expect(() => runInOrder(model, [random([1])])).toThrow('takes the shape');
      expect(runInOrder(model, feeds)).toEqual(second);
    });
  });
});

describe('sparse weights', () => {
  const dense = (given) => op('DENSIFY', [given], {}, { dtype: given.dtype, shape: given.shape });
  const plus = (given) => op('ADD', [floats(given.shape.at(-1)), dense(given)]);

  testModels({
    'by rows': plus(sparse(pruned(weights(9, 12), 3))),
    'in blocks': plus(
      sparse(pruned(weights(8, 12), 13), { blocks: { 0: 2, 1: 3 }, indexType: 'Uint16' }),
    ),
    'of a filter': plus(
      sparse(pruned(weights(8, 1, 1, 12), 7), { blocks: { 0: 4 }, indexType: 'Uint8' }),
    ),
  });

  test('go straight into a product too', async () => {
    const [x, matrix] = [floats(2, 12), pruned(weights(8, 12), 3)];
    const layer = (given) => write(op('FULLY_CONNECTED', [x, given], { FullyConnected: {} }));
    const [expected] = await runInLitert(await layer(matrix), [[x]]);
    expectSame((await runHere(await layer(sparse(matrix)), [[x]]))[0], expected);
  });

  test('of float16 are unpacked once, and reach the path that skips zeros', async () => {
    const halves = sparse(pruned(random([96, 1, 1, 96], 0x3000, 0x3c00, 'float16'), 11));
    const filter = op('DEQUANTIZE', [dense(halves)], {}, 'float32');
    const layer = op('CONV_2D', [floats(1, 24, 24, 96), filter, weights(96)], { Conv2D: WINDOW });
    await expectAsLitert(layer);
    await watching(await write(layer), ({ model, pathsTaken }) => {
      expect(model.profile({ [model.inputs[0].name]: feedsOf(layer)[0] })).toHaveLength(1);
      expect(pathsTaken()).toContain('gemm/sparse weights');
    });
  });
});

test('weights may lie after the flatbuffer', async () => {
  const [x, addend, OFFSET] = [floats(100), weights(100), 1024];
  const model = op('ADD', [x, addend]);
  const head = await write(model, ({ buffers }) =>
    Object.assign(buffers[1], { data: undefined, offset: OFFSET, size: 400 }),
  );
  const file = new Uint8Array(OFFSET + 400);
  file.set(head);
  file.set(new Uint8Array(addend.data.buffer), OFFSET);
  const [expected] = await runInLitert(file, [[x]]);
  expectSame((await runHere(file, [[x]]))[0], expected);
  await expect(load(file.subarray(0, -1))).rejects.toThrow(
    'The TFLite file is damaged: it points at 400 bytes from byte 1024, but has 1423',
  );
});

test('a file may lie anywhere in shared memory', async () => {
  const model = op('ADD', [floats(100), weights(100)]);
  const file = await write(model);
  const shifted = new Uint8Array(new SharedArrayBuffer(file.length + 3), 3);
  shifted.set(file);
  expect(await runHere(shifted, [feedsOf(model)])).toEqual(await runHere(file, [feedsOf(model)]));
});

test('old files give the code of an op in one byte', async () => {
  const x = floats(3);
  const file = await write(op('NEG', [x]), ({ operatorCodes: [code] }) =>
    Object.assign(code, { deprecatedBuiltinCode: code.builtinCode, builtinCode: 0 }),
  );
  expect((await runHere(file, [[x]]))[0][0].data).toEqual(x.data.map((value) => -value));
});

// The forms that a good file may take.
const { encode, ints, modelFile, modelProto, node, real, tensor } = require('./support/files.cjs');
const { withModel } = require('./support/models.cjs');
const { floats, listed, runOnce, scalar, SUM } = require('./support/plain.cjs');

const x = floats(1, 2, 3);

test('nodes may come in any order, and a branch may read what a later one writes', async () => {
  const branch = (op) => ({ nodes: [node(op, 'sum', 'z')], outputs: { z: 'float32' } });
  const nodes = [
    node('Mul', ['chosen', 'x'], 'y'),
    node('If', 'flag', 'chosen', { then_branch: branch('Neg'), else_branch: branch('Abs') }),
    node('Add', ['x', 'w'], 'sum'),
  ];
  const model = { ...SUM, inputs: { x: 'float32', flag: 'bool' }, nodes };
  expect(await runOnce(model, { x, flag: scalar('bool', 1) })).toEqual({ y: [-11, -44, -99] });
});

test('an initializer that is listed as an input is none', () =>
  withModel(modelFile({ ...SUM, inputs: { w: 'float32', x: 'float32' } }), ({ inputs, run }) => {
    expect(inputs.map(({ name }) => name)).toEqual(['x']);
    expect(listed(run({ x }))).toEqual({ y: [11, 22, 33] });
  }));

test('an output may be an input or a constant, or be listed twice', () => {
  const large = tensor('float32', [5000], (i) => i);
  const model = {
    inputs: { x: 'float32', unused: 'int64' },
    weights: { ...SUM.weights, large },
    nodes: [...SUM.nodes, node('Add', ['x', 'w'], 'same'), node('Neg', 'large', 'folded')],
    outputs: ['y', 'x', 'w', 'large', 'folded', 'y', 'same'].map((name) => [name, 'float32']),
  };
  return withModel(modelFile(model), ({ run }) => {
    for (let turn = 0; turn < 2; turn++) {
      const results = run({ x, unused: ints(1) });
      expect(listed(results)).toEqual({
        x: [1, 2, 3],
        w: [10, 20, 30],
        y: [11, 22, 33],
        same: [11, 22, 33],
        large: Array.from(large.data),
        folded: Array.from(large.data, (value) => -value),
      });
      const buffers = [x, ...Object.values(results)].map(({ data }) => data.buffer);
      expect(new Set(buffers).size).toBe(buffers.length);
      for (const { data } of Object.values(results)) data.fill(0);
    }
  });
});

describe.each([3, 300])('a tensor of %d elements', (length) => {
  test.each([
    ['float32', 'floatData', [1.5, -0, Infinity]],
    ['float64', 'doubleData', [0.1, -2, 1e300]],
    ['float16', 'int32Data', [0x3c00, 0xc100, 1]],
    ['bool', 'int32Data', [1, 0, 1]],
    ['int8', 'int32Data', [-128, 127, 0]],
    ['uint8', 'int32Data', [255, 0, 128]],
    ['int16', 'int32Data', [-32768, 32767, 1]],
    ['uint16', 'int32Data', [65535, 0, 300]],
    ['int32', 'int32Data', [-(2 ** 31), 2 ** 31 - 1, -1]],
    ['int64', 'int64Data', [-(2 ** 31), 2 ** 31 - 1, -1]],
    ['uint32', 'uint64Data', [2 ** 31 - 1, 0, 7]],
    ['uint64', 'uint64Data', [2 ** 31 - 1, 0, 7]],
  ])('of %s may be stored in %s, or raw', async (dtype, field, pattern) => {
    const values = Array.from({ length }, (_, i) => pattern[i % 3]);
    const y = tensor(dtype, [length], values);
    const proto = modelProto({ weights: { y }, nodes: [], outputs: { y: dtype } });
    expect(await runOnce(encode(proto))).toEqual(listed({ y }));
    Object.assign(proto.graph.initializer[0], { rawData: null, [field]: values });
    expect(await runOnce(encode(proto))).toEqual(listed({ y }));
  });
});

test('functions take attributes, call each other, and have names of their own', async () => {
  const passing = (proto, name, refAttrName) => ({
    ...proto,
    attribute: [{ name, refAttrName, type: 1 }],
  });
  const proto = modelProto({
    ...SUM,
    nodes: [
      node('local.Twice', 'x', 'y', { slope: real(0.5) }),
      node('local.Leak', 'x', 'byDefault'),
    ],
    outputs: { y: 'float32', byDefault: 'float32' },
  });
  const port = { domain: 'local', input: ['y'], output: ['x'] };
  proto.functions = [
    { ...port, name: 'Leak', node: [passing(node('LeakyRelu', 'y', 'x'), 'alpha', 'leak')] },
    {
      ...port,
      name: 'Twice',
      node: [
        passing(node('local.Leak', 'y', 'w'), 'leak', 'slope'),
        passing(node('local.Leak', 'w', 'x'), 'leak', 'slope'),
      ],
    },
  ];
  expect(await runOnce(encode(proto), { x: floats(-4, 0, 4) })).toEqual({
    y: [-1, 0, 4],
    byDefault: [Math.fround(-0.04), 0, 4],
  });
});

describe.each(['__proto__', 'constructor', 'hasOwnProperty'])('%s is only a name', (name) => {
  test('of an input, an output and a size', () => {
    const port = [name, { dtype: 'float32', shape: [name] }];
    return withModel(modelFile({ inputs: [port], nodes: [], outputs: [port] }), ({ run }) => {
      const results = run({ [name]: x });
      expect(Object.entries(results)).toEqual([[name, { data: x.data, shape: [3] }]]);
      expect(Object.getPrototypeOf(results)).toBe(Object.prototype);
      expect(() => run({})).toThrow(`The feeds lack "${name}"`);
    });
  });

  test('of an op, a domain and an attribute', async () => {
    const nodes = [
      node(name, 'x', 'a'),
      node(`${name}.Relu`, 'x', 'b'),
      node('Relu', 'x', 'y', { [name]: 1 }),
    ];
    await expect(runOnce({ ...SUM, nodes })).rejects.toThrow(
      new RegExp(`the op ${name},.*the op ${name}.Relu,.*the attribute ${name},`, 's'),
    );
  });
});

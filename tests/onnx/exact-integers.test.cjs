// An int64 is exact, or there is an error.
const { encode, ints, modelProto, node, tensor } = require('./support/files.cjs');
const { runOnce } = require('./support/plain.cjs');

const BEYOND = /does not fit 32 bits|is computed only from/;

const applying = (op, dtype, weights = {}) => ({
  inputs: { a: dtype },
  weights,
  nodes: [node(op, ['a', ...Object.keys(weights)], 'y')],
  outputs: { y: dtype },
});

const givingConstant = (y) => ({ weights: { y }, nodes: [], outputs: { y: y.dtype } });

describe('a feed', () => {
  test('is exact throughout 32 bits', async () => {
    const values = [0n, -1n, 2n ** 31n - 1n, -(2n ** 31n), 2n ** 24n + 1n];
    const results = await runOnce(applying('Identity', 'int64'), { a: ints(...values) });
    expect(results).toEqual({ y: values });
  });

  test.each([
    ['int64', 2n ** 31n],
    ['int64', -(2n ** 31n) - 1n],
    ['int64', 2n ** 32n + 5n],
    ['int64', -(2n ** 63n)],
    ['uint64', 2n ** 64n - 1n],
    ['uint32', 2 ** 31],
  ])('of %s is refused if it has %s', async (dtype, value) => {
    const running = runOnce(applying('Identity', dtype), { a: tensor(dtype, [2], [1, value]) });
    await expect(running).rejects.toThrow(`Input "a": element 1 is ${value}, but ${dtype}`);
  });
});

describe('a constant', () => {
  test('of many elements is refused at load, by its name', async () => {
    const table = tensor('int64', [100], (i) => (i === 70 ? 2 ** 40 : i));
    await expect(runOnce(applying('Add', 'int64', { table }))).rejects.toThrow(
      `The constant "table": element 70 is ${2 ** 40}`,
    );
  });

  test('of few is exact up to 2^53', async () => {
    const values = [2n ** 53n - 1n, -(2n ** 40n) - 1n];
    expect(await runOnce(givingConstant(ints(...values)))).toEqual({ y: values });
  });

  test.each(['rawData', 'int64Data'])('in %s is not given back rounded', async (field) => {
    const proto = modelProto(givingConstant(ints(2n ** 53n + 1n)));
    if (field === 'int64Data')
      Object.assign(proto.graph.initializer[0], { rawData: null, int64Data: ['9007199254740993'] });
    await expect(runOnce(encode(proto))).rejects.toThrow(BEYOND);
  });

  test('is not cast once it has been rounded', async () => {
    const model = {
      weights: { w: ints(2n ** 53n + 1n) },
      nodes: [node('Cast', 'w', 'y', { to: 6 })],
      outputs: { y: 'int32' },
    };
    await expect(runOnce(model)).rejects.toThrow(BEYOND);
  });

  test('beyond 32 bits meets no feed', async () => {
    const model = applying('Add', 'int64', { w: ints(2n ** 32n) });
    await expect(runOnce(model, { a: ints(1) })).rejects.toThrow(BEYOND);
  });

  test('may be the greatest int64 as the end of a slice', async () => {
    const model = applying('Slice', 'int64', { start: ints(1), end: ints(2n ** 63n - 1n) });
    expect(await runOnce(model, { a: ints(1, 2, 3) })).toEqual({ y: [2n, 3n] });
  });
});

describe('a result', () => {
  test('is exact where float32 is not', async () => {
    const model = applying('Mul', 'int64', { w: ints(46_001) });
    expect(await runOnce(model, { a: ints(46_003) })).toEqual({ y: [46_001n * 46_003n] });
  });

  test.each([
    ['Add', [2 ** 30], { w: ints(2 ** 30) }],
    ['Sub', [-(2 ** 31)], { w: ints(1) }],
    ['Mul', [2 ** 16], { w: ints(2 ** 16) }],
    ['Pow', [2], { w: ints(40) }],
    ['Neg', [-(2 ** 31)], {}],
    ['ReduceSum', [2 ** 30, 2 ** 30, 2 ** 30, 2 ** 30], {}],
    ['ReduceProd', [2 ** 16, 2 ** 16], {}],
  ])('of %s beyond 32 bits throws', async (op, values, weights) => {
    const running = runOnce(applying(op, 'int64', weights), { a: ints(...values) });
    await expect(running).rejects.toThrow(BEYOND);
  });

  test('throws though only a later node sees it', async () => {
    const model = {
      inputs: { a: 'int64' },
      nodes: [node('Mul', ['a', 'a'], 'square'), node('Cast', 'square', 'y', { to: 1 })],
      outputs: { y: 'float32' },
    };
    await expect(runOnce(model, { a: ints(2 ** 16) })).rejects.toThrow(BEYOND);
  });
});

// A compiled graph model: replaced weights, errors, nodes without inputs, and an undo in mid-call.
const converter = require('@tensorflow/tfjs-converter');
const { compile, compileModels } = require('tfjs-wasm-kernels');
const { expectValues, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { countKernels } = require('./support.cjs');

let undo;
beforeAll(() => startBackend());
beforeEach(() => void (undo = compileModels(converter)));
afterEach(() => undo());
afterAll(stopBackend);

const node = (name, op, ...input) => ({ name, op, input, attr: {} });

/** `weights` are tensors by name. The graph has the input x. */
async function load(weights, nodes, modelInitializer) {
  const { data, specs } = await tf.io.encodeWeights(weights);
  const constants = Object.keys(weights).map((name) => node(name, 'Const'));
  const all = [node('x', 'Placeholder'), ...constants, ...nodes];
  const modelTopology = { node: all, versions: { producer: 1 } };
  const artifacts = { modelTopology, weightSpecs: specs, weightData: data, modelInitializer };
  return converter.loadGraphModel(tf.io.fromMemory(artifacts));
}

/** Picks what is positive in x times `scale`, passes that through `op`, and adds `shift`. */
const loadStaged = (op = 'Identity') =>
  load(
    { scale: tf.scalar(2), shift: tf.scalar(1), zero: tf.scalar(0), axis: tf.scalar(0, 'int32') },
    [
      node('scaled', 'Mul', 'x', 'scale'),
      node('positive', 'Greater', 'scaled', 'zero'),
      node('places', 'Where', 'positive'),
      node('picked', 'GatherV2', 'scaled', 'places', 'axis'),
      node('passed', op, 'picked'),
      node('out', 'Add', 'passed', 'shift'),
    ],
  );

/** Makes three calls, and resolves to how many kernels TensorFlow.js ran for the last. */
async function settle(call, expected) {
  let last;
  for (let i = 0; i < 3; i++) {
    last = await countKernels(call);
    expectValues(last.results[0], expected);
    tf.dispose(last.results);
  }
  return last.kernels;
}

describe.each([
  ['in its list', (model, name, tensor) => (model.weights[name][0] = tensor)],
  ['with its list', (model, name, tensor) => (model.weights[name] = [tensor])],
  [
    'with the whole map',
    (model, name, tensor) => (model.executor.weightMap = { ...model.weights, [name]: [tensor] }),
  ],
])('a weight that is replaced %s', (_, replace) => {
  test.each(['execute', 'executeAsync', 'a function'])('takes effect in %s', async (way) => {
    const [model, x] = [await loadStaged(), tf.tensor([1, 2])];
    const around = compile((input) => model.execute(input, 'scaled'));
    const call = () => (way === 'a function' ? around(x) : model[way](x, 'scaled'));
    expect(await settle(call, [2, 4])).toBe(0);
    replace(model, 'scale', tf.scalar(3));
    expect(await settle(call, [3, 6])).toBe(0);
    around.dispose();
  });

  test('takes effect in every stage', async () => {
    const [model, x] = [await loadStaged(), tf.tensor([1, -2])];
    await settle(() => model.executeAsync(x), [3]);
    replace(model, 'scale', tf.scalar(-1));
    replace(model, 'shift', tf.scalar(10));
    await settle(() => model.executeAsync(x), [12]);
  });
});

describe('executeAsync', () => {
  /** Those of Where, which the converter runs. */
  let dynamicKernels;
  beforeAll(async () => {
    const stop = compileModels(converter);
    const [model, x] = [await loadStaged(), tf.tensor([1, -2])];
    dynamicKernels = await settle(() => model.executeAsync(x), [3]);
    stop();
  });
  afterEach(() => converter.deregisterOp('Custom'));

  test.each([0, 1])(
    'throws a passing error of call %i, once, and goes on to replay',
    async (at) => {
      const op = jest.fn(({ inputs: [x] }) => {
        if (op.mock.calls.length === at + 1) throw new Error('not just now');
        return tf.clone(x);
      });
      converter.registerOp('Custom', op);
      const [model, x] = [await loadStaged('Custom'), tf.tensor([1, -2])];
      if (at > 0) tf.dispose(await model.executeAsync(x));
      const before = tf.memory().numTensors;
      await expect(model.executeAsync(x)).rejects.toThrow('not just now');
      expect([op.mock.calls.length, tf.memory().numTensors]).toEqual([at + 1, before]);
      expect(await settle(() => model.executeAsync(x), [3])).toBe(dynamicKernels);
    },
  );

  test('runs a custom op that is asynchronous', async () => {
    converter.registerOp('Custom', async ({ inputs: [x] }) => tf.neg(x));
    const [model, x] = [await loadStaged('Custom'), tf.tensor([1, -2])];
    await settle(() => model.executeAsync(x), [-1]);
  });

  test("gives the converter's own error for a missing input", async () => {
    const model = await loadStaged();
    const feeds = { places: tf.tensor([0], [1], 'int32') };
    const warn = jest.spyOn(console, 'warn').mockImplementation();
    await expect(model.executeAsync(feeds)).rejects.toThrow('following inputs: [x]');
    warn.mockRestore();
  });

  test('replays a graph that waits for a NoOp', async () => {
    const nodes = [node('ready', 'NoOp'), node('out', 'Square', 'x', '^ready')];
    const [model, x] = [await load({}, nodes), tf.tensor([3])];
    expect(await settle(() => model.executeAsync(x, 'out'), [9])).toBe(0);
  });

  describe('with a hash table', () => {
    const attr = { key_dtype: { type: 3 }, value_dtype: { type: 1 } };
    const table = { ...node('table', 'HashTableV2'), attr };
    const weights = () => ({
      keys: tf.tensor([4, 9], [2], 'int32'),
      values: tf.tensor([40, 90]),
      missing: tf.scalar(-1),
    });
    const lookUp = (handle) => [
      node('squares', 'Square', 'x'),
      node('found', 'LookupTableFindV2', handle, 'squares', 'missing'),
      node('out', 'Neg', 'found'),
    ];
    const fill = node('fill', 'LookupTableImportV2', 'table', 'keys', 'values');
    const initializer = { node: [table, node('keys', 'Const'), node('values', 'Const'), fill] };

    test.each([
      ['that it names', [table, ...lookUp('table')], () => ({})],
      [
        'that it is fed',
        [node('given', 'Placeholder'), node('handle', 'Identity', 'given'), ...lookUp('handle')],
        (model) => ({ given: model.resourceManager.getHashTableHandleByName('table') }),
      ],
    ])('%s, replays the rest', async (_, nodes, moreFeeds) => {
      const model = await load(weights(), nodes, initializer);
      const x = tf.tensor([3, 2, 1], [3], 'int32');
      tf.dispose(await model.executeAsync({ x }, 'squares'));
      const call = () => model.executeAsync({ x, ...moreFeeds(model) }, 'out');
      const kernels = await settle(call, [-90, -40, 1]);
      undo();
      expect(await settle(call, [-90, -40, 1])).toBe(kernels + 2);
    });
  });

  test('leaves no plan behind after an undo in mid-call', async () => {
    const [model, x] = [await loadStaged(), tf.tensor([1, -2])];
    const before = tf.memory().numBytesInHeap;
    tf.dispose(await model.executeAsync(x));
    const call = model.executeAsync(x);
    undo();
    const out = await call;
    expectValues(out, [3]);
    out.dispose();
    expect(tf.memory().numBytesInHeap).toBe(before);
  });
});

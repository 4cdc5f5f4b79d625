// Quantised ops against LiteRT's. Between ops we do not round, so codes may differ by one.
const {
  distance,
  expectAsLitert,
  norm,
  runHere,
  runInOrder,
  testModels,
} = require('./support/compare.cjs');
const { fed, feedsOf, floats, ints, op, RELU6, SAME, weights } = require('./support/files.cjs');
const { runInLitert, useLitert, write } = require('./support/litert.cjs');
const { watching } = require('./support/paths.cjs');
const {
  codes,
  exact,
  filter,
  inShorts,
  kind,
  modelsOf,
  product,
} = require('./support/quantized-models.cjs');

useLitert();

describe.each(['int8', 'uint8'])('in %s', (dtype) => testModels(modelsOf(dtype), { within: 1 }));
describe('in int16', () => testModels(inShorts, { within: 1 }));
describe('between codes and floats', () => testModels(exact));

const WINDOW = { padding: SAME, strideH: 1, strideW: 1 };

test.each([false, true])('BATCH_MATMUL with weights, transposed: %s', (adjY) => {
  const factors = [
    fed(codes([2, 3, 16], kind('int8', 0.02, 100))),
    codes([16, 16], kind('int8', 0.003)),
  ];
  return expectAsLitert(
    op('BATCH_MATMUL', factors, { BatchMatMul: { adjY } }, kind('int8', 0.02)),
    { within: 1 },
  );
});

describe('a network', () => {
  const [input, hidden, logits] = [
    kind('uint8', 1 / 128),
    kind('int8', 6 / 255, 0),
    kind('int8', 0.1),
  ];
  const conv = (x, shape, gives) =>
    product('CONV_2D', x, filter('int8', shape), { Conv2D: WINDOW }, gives);
  const image = op('QUANTIZE', [fed(codes([1, 12, 12, 3], input))], {}, kind('int8', 1 / 128));
  const first = conv(image, [16, 3, 3, 3], hidden);
  const spread = product(
    'DEPTHWISE_CONV_2D',
    first,
    filter('int8', [1, 3, 3, 16], 3),
    { DepthwiseConv2D: { ...WINDOW, depthMultiplier: 1, fusedActivationFunction: RELU6 } },
    hidden,
  );
  const network = conv(
    op('ADD', [first, conv(spread, [16, 1, 1, 16], logits)], { Add: {} }, hidden),
    [10, 1, 1, 16],
    logits,
  );

  test("is as near to LiteRT's result as that is when each input moves by a step", async () => {
    const [file, [feed]] = [await write(network), feedsOf(network)];
    const moved = {
      ...feed,
      data: feed.data.map((code, i) => (code === 255 || i % 3 === 0 ? code - 1 : code + 1)),
    };
    const [[expected], [nearby]] = await runInLitert(file, [[feed], [moved]]);
    const [[actual]] = await runHere(file, [[feed]]);
    expect(distance(actual, expected)).toBeLessThanOrEqual(2 * distance(nearby, expected));
  });

  test('tells its scales and zero points, and multiplies integers', async () => {
    await watching(await write(network), ({ model }) => {
      expect(model.inputs).toMatchObject([{ dtype: 'uint8', scale: 1 / 128, zeroPoint: 128 }]);
      expect(model.outputs).toMatchObject([
        { dtype: 'int8', scale: Math.fround(0.1), zeroPoint: 0 },
      ]);
      const steps = model.profile({ [model.inputs[0].name]: feedsOf(network)[0] });
      expect(steps.filter(({ step }) => step.includes('IntegerConv2D'))).toHaveLength(3);
    });
  });
});

describe('weights alone', () => {
  const restored = (given) => op('DEQUANTIZE', [given], {}, 'float32');
  const LAYERS = {
    FULLY_CONNECTED: [floats(3, 512), filter('int8', [1024, 512]), { FullyConnected: {} }],
    CONV_2D: [floats(1, 5, 5, 8), filter('int8', [16, 3, 3, 8]), { Conv2D: WINDOW }],
  };

  // LiteRT would round the input too. Through DEQUANTIZE it computes what the file stands for.
  test.each(Object.entries(LAYERS))(
    '%s multiplies floats by what the codes stand for',
    async (name, [x, given, options]) => {
      const bias = weights(given.shape[0]);
      const [direct, indirect] = [
        await write(op(name, [x, given, bias], options)),
        await write(op(name, [x, restored(given), bias], options)),
      ];
      const [[expected]] = await runInLitert(indirect, [[x]]);
      for (const file of [direct, indirect]) {
        const [[actual]] = await runHere(file, [[x]]);
        expect(distance(actual, expected)).toBeLessThan(1e-5 * norm(expected.data));
      }
    },
  );

  const [x, matrix, options] = LAYERS.FULLY_CONNECTED;

  test.each([
    ['a product', op('FULLY_CONNECTED', [x, matrix], options)],
    ['a product behind DEQUANTIZE', op('FULLY_CONNECTED', [x, restored(matrix)], options)],
    ['an embedding', op('GATHER', [restored(matrix), fed(ints(5, 1000))], { Gather: {} })],
  ])('those of %s stay bytes in the heap', async (_, layer) => {
    await watching(await write(layer), ({ model, bytesInUse }) => {
      runInOrder(model, feedsOf(layer));
      expect(bytesInUse()).toBeLessThan(2 * matrix.data.length);
    });
  });
});

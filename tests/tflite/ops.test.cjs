// Each op against LiteRT's own kernel.
const { expectAsLitert, expectSame, runHere, testModels } = require('./support/compare.cjs');
const detection = require('./support/detection-models.cjs');
const {
  fed,
  feedsOf,
  floats,
  int,
  ints,
  op,
  sizeOf,
  tensor,
  weights,
} = require('./support/files.cjs');
const { runInLitert, useLitert, write } = require('./support/litert.cjs');
const MODELS = require('./support/op-models.cjs');
const { control, longLstm, recurrent } = require('./support/stateful-models.cjs');

useLitert();

describe('builtin ops', () => testModels(MODELS));
describe('recurrent ops, over two runs', () => testModels(recurrent));
test('a long LSTM', () => expectAsLitert(longLstm()));
describe('subgraphs and variables', () => testModels(control));

describe('picking boxes', () => {
  testModels(detection.models);

  test('places with no detection hold zeros, which LiteRT leaves unset', async () => {
    const model = detection.postProcess({ max_detections: 40, nms_score_threshold: 0.9 });
    const [file, runs] = [await write(model), [feedsOf(model)]];
    const [expected] = await runInLitert(file, runs);
    const [count] = expected[3].data;
    expect(count).toBeGreaterThan(0);
    expect(count).toBeLessThan(40);
    for (const { data } of expected.slice(0, 3)) data.fill(0, (data.length / 40) * count);
    expectSame((await runHere(file, runs))[0], expected);
  });
});

test.each([
  ['same', 1, 2, [8, 10]],
  ['valid', 2, 3, [9, 11]],
])("MediaPipe's transposed convolution, with %s padding", (_, padding, size, sizes) => {
  const inputs = [floats(1, 4, 5, 6), weights(2, size, size, 6), weights(2)];
  const gives = { dtype: 'float32', shape: [1, ...sizes, 2] };
  const model = op(
    'Convolution2DTransposeBias',
    inputs,
    { custom: Int32Array.of(padding, 2, 2) },
    gives,
  );
  return expectAsLitert(model, { xnnpack: true });
});

describe('random ops', () => {
  const COUNT = 20_000;
  const Random = { seed: 1, seed2: 2 };
  const logits = fed(tensor('float32', [1, 2], [0, Math.log(3)]));

  test.each([
    ['RANDOM_UNIFORM', [ints(COUNT)], 'float32', 1 / 2, 1 / 12],
    ['RANDOM_STANDARD_NORMAL', [ints(COUNT)], 'float32', 0, 1],
    ['MULTINOMIAL', [logits, int(COUNT)], 'int64', 3 / 4, 3 / 16],
  ])(
    '%s has its mean and variance, and new numbers at each run',
    async (name, inputs, dtype, mean, variance) => {
      const model = op(name, inputs, { Random }, dtype);
      const [[first], [second]] = await runHere(await write(model), Array(2).fill(feedsOf(model)));
      const moment = (power) =>
        first.data.reduce((sum, x) => sum + (Number(x) - mean) ** power, 0) / COUNT;
      expect(sizeOf(first.shape)).toBe(COUNT);
      expect(moment(1)).toBeCloseTo(0, 1);
      expect(moment(2) / variance).toBeCloseTo(1, 1);
      expect(second.data).not.toEqual(first.data);
    },
  );
});

// A compiled model of tfjs-layers follows the state and the settings of its layers.
const tfl = require('@tensorflow/tfjs-layers');
const { compile, compileModels } = require('tfjs-wasm-kernels');
const { expectValues, sample, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { countKernels, expectClose, numbersOf, times } = require('./support.cjs');

const { layers } = tfl;

let undo;
beforeAll(() => startBackend());
afterEach(() => undo?.());
afterAll(stopBackend);

/** Sums of a few dozen terms, over a few steps. */
const SHARE = 2 ** -16;

/** A Sequential with the same weights each time, and an input for it. */
function build(shape, stack) {
  const model = tfl.sequential({
    layers: [layers.inputLayer({ batchInputShape: shape }), ...stack],
  });
  model.setWeights(model.weights.map((each, seed) => sample(each.shape, { seed }).tensor()));
  return [model, sample(shape).tensor()];
}

const recurrentInitializer = 'zeros';
const lstm = (options) => layers.lstm({ units: 3, recurrentInitializer, ...options });
const gru = (options) => layers.gru({ units: 3, recurrentInitializer, ...options });
const simple = (options) => layers.simpleRNN({ units: 3, recurrentInitializer, ...options });
const convLstm = (options) =>
  layers.convLstm2d({ filters: 2, kernelSize: 2, recurrentInitializer, ...options });
const activationOf = (activation) => layers.activation({ activation }).activation;

/** Each takes a model, and returns its compiled `predict`. */
const WAYS = {
  compileModels(model) {
    undo = compileModels(tfl);
    return (...args) => model.predict(...args);
  },
  compile(model) {
    const predict = compile((...args) => model.predict(...args));
    undo = predict.dispose;
    return predict;
  },
};

describe.each(Object.entries(WAYS))('under %s', (_, compilePredict) => {
  test('a stateful layer goes on from a state that it is given', () => {
    const ones = { kernelInitializer: 'ones', recurrentInitializer: 'ones' };
    const layer = simple({
      ...ones,
      units: 1,
      stateful: true,
      batchInputShape: [1, 1, 1],
      activation: 'linear',
    });
    const predict = compilePredict(tfl.sequential({ layers: [layer] }));
    const [x, start] = [tf.ones([1, 1, 1]), tf.tensor([[10]])];
    const outputs = times(6, (i) => (i < 2 && layer.resetStates(start), numbersOf(predict(x))));
    expect(outputs.flat()).toEqual([11, 11, 12, 13, 14, 15]);
  });

  const stateful = true;
  test.each([
    ['LSTM', [2, 3, 4], () => lstm({ stateful })],
    ['GRU with dropout', [2, 3, 4], () => gru({ stateful, dropout: 0.5 })],
    ['ConvLSTM', [1, 2, 3, 3, 2], () => convLstm({ stateful })],
    ['Bidirectional', [2, 3, 4], () => layers.bidirectional({ layer: lstm({ stateful }) })],
    ['nested model', [2, 3, 4], () => build([2, 3, 4], [lstm({ stateful })])[0]],
  ])('a stateful %s carries its state, and resets it', (_name, shape, make) => {
    const outputs = (predictOf) => {
      const [model, x] = build(shape, [make()]);
      const predict = predictOf(model);
      const resets = [0, 1, 2, 7];
      return tf.stack(times(10, (i) => (resets.includes(i) && model.resetStates(), predict(x))));
    };
    const eager = outputs((model) => (x) => model.predict(x));
    expectValues(outputs(compilePredict), eager);
  });

  const dropouts = { dropout: 0.5, recurrentDropout: 0.25 };
  test.each([
    ['LSTM', [3, 4], () => lstm(dropouts)],
    ['GRU', [3, 4], () => gru(dropouts)],
    ['SimpleRNN', [3, 4], () => simple(dropouts)],
    ['ConvLSTM', [2, 3, 3, 2], () => convLstm(dropouts)],
    ['Bidirectional', [3, 4], () => layers.bidirectional({ layer: lstm(dropouts) })],
  ])('%s with dropout is replayed, for batch sizes in turn', async (_name, shape, make) => {
    const [model, x] = build([2, ...shape], [make()]);
    const eager = model.predict(x);
    const predict = compilePredict(model);
    for (let call = 0; call < 8; call++) {
      const { results, kernels } = await countKernels(() =>
        predict(x, { batchSize: 1 + (call % 2) }),
      );
      expectClose(results[0], eager, SHARE);
      expect(kernels === 0).toBe(call >= 4);
    }
  });

  const leaky = () => layers.leakyReLU();
  test.each([
    ['a number', [2, 4], leaky, (layer) => (layer.alpha = 0.5)],
    ['a field that it did not have', [2, 4], layers.reLU, (layer) => (layer.maxValue = 0.125)],
    [
      'an activation',
      [2, 4],
      () => layers.dense({ units: 3 }),
      (layer) => (layer.activation = activationOf('tanh')),
    ],
    [
      'an item of an array',
      [1, 5, 5, 2],
      () => layers.conv2d({ filters: 2, kernelSize: 2 }),
      (layer) => (layer.strides[0] = 2),
    ],
    [
      'an item of a nested array',
      [1, 3, 3, 2],
      () => layers.zeroPadding2d(),
      (layer) => (layer.padding[1][0] = 2),
    ],
    ["a cell's setting", [2, 3, 4], lstm, ({ cell }) => (cell.activation = activationOf('relu'))],
    [
      "a stacked cell's setting",
      [2, 3, 4],
      () =>
        layers.rnn({ cell: times(2, () => layers.gruCell({ units: 3, recurrentInitializer })) }),
      ({ cell }) => (cell.cells[1].useBias = false),
    ],
    [
      'the layer in a TimeDistributed',
      [2, 3, 4],
      () => layers.timeDistributed({ layer: leaky() }),
      ({ layer }) => (layer.alpha = 0.5),
    ],
    [
      'one direction of a Bidirectional',
      [2, 3, 4],
      () => layers.bidirectional({ layer: gru() }),
      ({ backwardLayer }) => (backwardLayer.goBackwards = false),
    ],
    [
      'a layer of a nested model',
      [2, 4],
      () => build([2, 4], [build([2, 4], [leaky()])[0]])[0],
      (model) => (model.layers[1].layers[1].alpha = 0.5),
    ],
  ])('a change of %s takes effect', async (_name, shape, make, change) => {
    const layer = make();
    const [model, x] = build(shape, [layer]);
    const predict = compilePredict(model);
    const before = times(2, () => predict(x))[0];
    expect((await countKernels(() => predict(x))).kernels).toBe(0);
    change(layer);
    const expected = model.predictOnBatch(x);
    expect(numbersOf(expected)).not.toEqual(numbersOf(before));
    for (let call = 0; call < 3; call++) {
      const { results, kernels } = await countKernels(() => predict(x));
      expectClose(results[0], expected, SHARE);
      expect(kernels === 0).toBe(call === 2);
    }
  });

  test('a layer that is added to a Sequential, or taken off, counts from its next build', () => {
    const [model, x] = build([2, 4], [layers.dense({ units: 3 })]);
    const predict = compilePredict(model);
    for (const change of [() => model.add(leaky()), () => model.pop()]) {
      for (const step of [change, () => model.build()]) {
        times(3, () => predict(x));
        step();
        expectClose(predict(x), model.predictOnBatch(x), SHARE);
      }
    }
  });

  test('a custom layer that counts its calls stays eager', () => {
    class Late extends layers.Layer {
      static className = 'Late';
      calls = 0;
      call([x]) {
        return tf.mul(x, this.calls++ < 4 ? 1 : 2);
      }
    }
    const predict = compilePredict(build([1, 1], [new Late({})])[0]);
    expect(times(6, () => numbersOf(predict(tf.ones([1, 1])))).flat()).toEqual([1, 1, 1, 1, 2, 2]);
  });
});

test('a function follows a layer that it applies, and one that it sets from an argument', () => {
  const layer = layers.leakyReLU({ alpha: 2 });
  const apply = compile((x, alpha) => ((layer.alpha = alpha ?? layer.alpha), layer.apply(x)));
  undo = apply.dispose;
  const x = tf.tensor([[-1]]);
  for (const [alpha, expected] of [
    [undefined, -2],
    [3, -3],
    [undefined, -3],
    [4, -4],
    [3, -3],
  ]) {
    times(3, () => expectValues(apply(x, alpha), [expected]));
  }
  expect(apply.info().replays).toBe(5);
});

test('the plans of each build of a Sequential go with the next', () => {
  const [model, x] = build([2, 64], [layers.dense({ units: 64 })]);
  undo = compileModels(tfl);
  const [builds, smallestBlock] = [100, 16];
  const [first, ...later] = times(1 + builds, () => {
    model.build();
    times(3, () => model.predict(x).dispose());
    return tf.memory().numBytesInHeap;
  });
  // malloc pads a block by where it falls, so the figure wavers. Any leak would add up.
  expect(later.at(-1) - first).toBeLessThan((builds * smallestBlock) / 2);
});

// Under compileModels, training and evaluation replay their steps, and give what they give eagerly.
const tfl = require('@tensorflow/tfjs-layers');
const { startBackend, stopBackend, tf } = require('../support/index.cjs');
const {
  expectAsEagerFit,
  labels,
  noise,
  runCompiled,
  seeded,
  stack,
  stateOf,
} = require('./fitting.cjs');
const { countKernels, numbersOf, times } = require('./support.cjs');

const { layers } = tfl;

beforeAll(() => startBackend());
afterAll(stopBackend);

const dense = (units, options) => layers.dense({ units, activation: 'tanh', ...options });
const softmax = () => dense(3, { activation: 'softmax' });
const recurrentInitializer = 'zeros';

const SETTINGS = { optimizer: 'adam', loss: 'categoricalCrossentropy', metrics: ['accuracy'] };

/** A functional model, which stays the same object when it is compiled again. */
function classifier(settings) {
  const inputs = tfl.input({ shape: [4] });
  const model = seeded(tfl.model({ inputs, outputs: softmax().apply(dense(5).apply(inputs)) }));
  model.compile({ ...SETTINGS, ...settings });
  return model;
}

/** Three epochs of four batches, unless the options say otherwise. Returns the history. */
async function fit(model, { count = 16, ...options } = {}) {
  const x = model.inputs.map(({ shape }, i) => noise([count, ...shape.slice(1)], i + 1));
  const y = model.outputs.map(() => labels(count, 3));
  const settings = { batchSize: 4, epochs: 3, shuffle: false, verbose: 0, ...options };
  return Object.values((await model.fit(x, y, settings)).history);
}

const trained = async (model, options) => [
  ...(await fit(model, options)),
  ...(await stateOf(model)),
];

/** Callbacks that call `change` before the given step, counted over all epochs. */
function atStep(step, change) {
  let steps = 0;
  return { onBatchBegin: () => void (steps++ === step && change()) };
}

/** A dataset, as tfjs-layers sees one, of four whole batches and a short one. */
const dataset = () => ({
  async iterator() {
    const sizes = [4, 4, 4, 4, 3];
    const batchOf = (size) => ({ xs: noise([size, 4], sizes.length + 1), ys: labels(size, 3) });
    return {
      next: async () => (sizes.length ? { value: batchOf(sizes.shift()) } : { done: true }),
    };
  },
});

// The first step builds the optimizer's state, and the next two are compared.
const FIRST_STEPS = 3;

describe('each way to train or evaluate', () => {
  const classWeight = { 0: 0.5, 1: 3, 2: 1 };

  test('fit, with metrics, class weights, validation and a short last batch', async () => {
    const program = () =>
      trained(classifier({ metrics: ['accuracy', 'mse'] }), {
        count: 18,
        epochs: 5,
        classWeight,
        validationData: [noise([6, 4], 5), labels(6, 3)],
      });
    expect(await expectAsEagerFit(program)).toBe(FIRST_STEPS + 2);
  });

  test('fit, with a validation split', async () => {
    const program = () => trained(classifier(), { validationSplit: 0.25, epochs: 5 });
    expect(await expectAsEagerFit(program)).toBe(FIRST_STEPS);
  });

  test('fitDataset, with class weights and validation', async () => {
    const eagerSteps = await expectAsEagerFit(async () => {
      const model = classifier();
      const options = { epochs: 4, verbose: 0, classWeight, validationData: dataset() };
      const { history } = await model.fitDataset(dataset(), options);
      return [...Object.values(history), ...(await stateOf(model))];
    });
    expect(eagerSteps).toBe(FIRST_STEPS + 2);
  });

  test('trainOnBatch, also with one tensor as input and target', async () => {
    const eagerSteps = await expectAsEagerFit(async () => {
      const model = stack([4], dense(2), dense(4));
      model.compile({ optimizer: 'adam', loss: 'meanSquaredError', metrics: ['mse'] });
      const losses = [];
      for (let step = 1; step <= 12; step++) {
        const x = noise([3, 4], step);
        losses.push(await model.trainOnBatch(x, step <= 6 ? x : tf.neg(x)));
      }
      return [...losses, ...(await stateOf(model))];
    });
    expect(eagerSteps).toBe(FIRST_STEPS + 2);
  });

  test.each([
    ['evaluate', (model) => model.evaluate(noise([19, 4]), labels(19, 3), { batchSize: 4 })],
    ['evaluateDataset', (model) => model.evaluateDataset(dataset())],
  ])('%s, between rounds of training', async (_, evaluate) => {
    const ranLayers = [];
    await expectAsEagerFit(async () => {
      const [model, results] = [classifier(), []];
      for (let round = 0; round < 4; round++) {
        await fit(model, { epochs: 1 });
        const call = jest.spyOn(Object.getPrototypeOf(model.layers[1]), 'call');
        results.push((await evaluate(model)).flatMap(numbersOf));
        ranLayers.push(call.mock.calls.length > 0);
        call.mockRestore();
      }
      return results;
    });
    expect(ranLayers.slice(4)).toEqual([true, true, false, false]);
  });

  test.each(['sgd', 'momentum', 'adagrad', 'adadelta', 'adam', 'adamax', 'rmsprop'])(
    'with %s, whose rate a callback changes at each step',
    async (name) => {
      const eagerSteps = await expectAsEagerFit(async () => {
        const optimizer = tf.train[name](0.05, name === 'momentum' ? 0.9 : undefined);
        const model = classifier({ optimizer });
        const set = (rate) => {
          if (optimizer.setLearningRate) optimizer.setLearningRate(rate);
          else optimizer.learningRate = rate;
        };
        const callbacks = { onBatchEnd: () => set(optimizer.learningRate * 0.8) };
        const history = await fit(model, { callbacks });
        // Adamax cannot save its state.
        const state = name === 'adamax' ? model.getWeights().map(numbersOf) : await stateOf(model);
        return [...history, ...state];
      });
      expect(eagerSteps).toBeLessThanOrEqual(FIRST_STEPS);
    },
  );
});

describe('each kind of model', () => {
  const regularized = {
    kernelRegularizer: tfl.regularizers.l1l2({ l1: 0.01, l2: 0.02 }),
    kernelConstraint: tfl.constraints.maxNorm({ maxValue: 0.5 }),
  };

  function twoHeads() {
    const inputs = times(2, () => tfl.input({ shape: [4] }));
    const shared = dense(5);
    const joined = layers.concatenate().apply(inputs.map((each) => shared.apply(each)));
    return seeded(tfl.model({ inputs, outputs: times(2, () => softmax().apply(joined)) }));
  }

  const convolutions = () =>
    stack(
      [32, 32, 2],
      layers.conv2d({ filters: 8, kernelSize: 3, padding: 'same', useBias: false }),
      layers.batchNormalization({ momentum: 0.5 }),
      layers.reLU({ maxValue: 6 }),
      layers.depthwiseConv2d({ kernelSize: 3, padding: 'same', useBias: false }),
      layers.batchNormalization(),
      layers.maxPooling2d({ poolSize: 2 }),
      layers.globalAveragePooling2d({}),
      softmax(),
    );

  const embedding = () =>
    stack(
      [3],
      layers.reLU(),
      layers.embedding({ inputDim: 2, outputDim: 3 }),
      layers.flatten(),
      softmax(),
    );

  test.each([
    ['convolutions and batch norms', convolutions],
    ['regularizers and constraints', () => stack([4], dense(5, regularized), softmax())],
    ['two inputs, a shared layer and two outputs', twoHeads],
    [
      'a nested model',
      () => stack([4], stack([4], dense(5), layers.batchNormalization()), softmax()),
    ],
    ['an LSTM', () => stack([3, 2], layers.lstm({ units: 3, recurrentInitializer }), softmax())],
    ['dropout with a seed', () => stack([4], layers.dropout({ rate: 0.5, seed: 3 }), softmax())],
    ['an embedding', embedding],
  ])('%s', async (_, make) => {
    const eagerSteps = await expectAsEagerFit(() => {
      const model = make();
      model.compile(SETTINGS);
      return trained(model, { epochs: 2 });
    });
    expect(eagerSteps).toBe(FIRST_STEPS);
  });

  test('a stateful layer stays eager, and carries its state', async () => {
    const eagerSteps = await expectAsEagerFit(() => {
      const options = {
        units: 3,
        recurrentInitializer,
        stateful: true,
        batchInputShape: [4, 3, 2],
      };
      const model = seeded(tfl.sequential({ layers: [layers.gru(options), softmax()] }));
      model.compile(SETTINGS);
      return trained(model, { callbacks: { onEpochEnd: () => model.resetStates() } });
    });
    expect(eagerSteps).toBe(12);
  });

  test('two models that share layers, and freeze them in turn', async () => {
    const eagerSteps = await expectAsEagerFit(async () => {
      const critic = classifier();
      critic.trainable = false;
      const both = stack([4], dense(4), critic);
      both.compile(SETTINGS);
      for (let step = 1; step <= 8; step++) {
        for (const model of [critic, both]) {
          critic.trainable = model === critic;
          await model.trainOnBatch(noise([4, 4], step), labels(4, 3));
        }
      }
      return [...(await stateOf(critic)), ...(await stateOf(both))];
    });
    expect(eagerSteps).toBe(2 * FIRST_STEPS);
  });
});

describe('a change', () => {
  const sequential = () => {
    const kernelRegularizer = tfl.regularizers.l2({ l2: 0.01 });
    const model = stack([4], dense(5, { kernelRegularizer }), softmax());
    model.compile(SETTINGS);
    return model;
  };
  const recompile = (settings) => (model) => model.compile({ ...SETTINGS, ...settings });
  const freeze = (model) => (model.layers[1].trainable = false);

  const CHANGES = [
    ['of the optimizer', (model) => (model.optimizer = tf.train.rmsprop(0.05))],
    ["of the optimizer's settings", (model) => (model.optimizer.epsilon = 0.1)],
    ['that freezes a layer', freeze],
    ['that freezes a weight', (model) => (model.trainableWeights[0].trainable = false)],
    ['of the weights', seeded],
    ["of a layer's setting", (model) => (model.layers[1].activation = softmax().activation)],
    ['of the loss, by compile', recompile({ loss: 'meanSquaredError' })],
    ['of the metric, by compile', recompile({ metrics: ['mse'] })],
    ['that freezes a layer, and compiles', (model) => (freeze(model), recompile()(model))],
  ];

  describe.each([
    ['functional model', classifier],
    ['Sequential', sequential],
  ])('to a %s', (_, make) => {
    let warn;
    // Of a layer that is frozen with no new `compile`.
    beforeAll(() => (warn = jest.spyOn(console, 'warn').mockImplementation()));
    afterAll(() => warn.mockRestore());

    test.each(CHANGES)('%s counts in the next fit', async (_name, change) => {
      const eagerSteps = await expectAsEagerFit(async () => {
        const [model, options] = [make(), { epochs: 2, validationSplit: 0.25 }];
        const first = await fit(model, options);
        change(model);
        return [...first, ...(await trained(model, options))];
      });
      expect(eagerSteps).toBeLessThanOrEqual(2 * FIRST_STEPS);
    });

    test.each(CHANGES)('%s counts within a fit', async (_name, change) => {
      const eagerSteps = await expectAsEagerFit(() => {
        const model = make();
        return trained(model, { callbacks: atStep(5, () => change(model)) });
      });
      expect(eagerSteps).toBeLessThanOrEqual(2 * FIRST_STEPS);
    });
  });

  test('of a regularizer counts', async () => {
    const eagerSteps = await expectAsEagerFit(() => {
      const model = sequential();
      const change = () => (model.layers[1].kernelRegularizer.l2 = 1);
      return trained(model, { callbacks: atStep(5, change) });
    });
    expect(eagerSteps).toBe(FIRST_STEPS + 2);
  });

  test('that stops training counts', async () => {
    const eagerSteps = await expectAsEagerFit(() => {
      const model = sequential();
      return trained(model, { callbacks: atStep(6, () => (model.stopTraining = true)) });
    });
    expect(eagerSteps).toBe(FIRST_STEPS);
  });

  test('that restores a checkpoint counts', async () => {
    const eagerSteps = await expectAsEagerFit(async () => {
      const model = sequential();
      await fit(model);
      const saved = await model.optimizer.getWeights();
      const copies = saved.map(({ name, tensor }) => ({ name, tensor: tf.clone(tensor) }));
      await fit(model);
      await model.optimizer.setWeights(copies);
      return trained(model);
    });
    expect(eagerSteps).toBe(FIRST_STEPS + 2);
  });
});

describe("a loss or a metric of the user's", () => {
  const squares = (y, p) => tf.mean(tf.squaredDifference(y, p), -1);

  test.each([
    ['a number', () => [0.5, 2], (state, y, p) => tf.mul(squares(y, p), state)],
    ['an attribute', () => [0.1, 0.4], (state, y, p) => squares(y, tf.clipByValue(p, state, 1))],
    ['a function', () => [tf.abs, tf.square], (state, y, p) => tf.mean(state(tf.sub(y, p)), -1)],
    [
      'a flag',
      () => [true, false],
      (state, y, p) => [squares(y, p), tf.sum(tf.mul(y, p), 1)][+state],
    ],
    [
      'a tensor',
      () => [noise([3], 1), noise([3], 2)],
      (state, y, p) => squares(y, tf.mul(p, state)),
    ],
  ])('follows %s that it closes over', async (_, statesOf, measure) => {
    for (const role of ['loss', 'metrics']) {
      const eagerSteps = await expectAsEagerFit(() => {
        const states = statesOf();
        const model = classifier({ [role]: (y, p) => measure(states[0], y, p) });
        const callbacks = atStep(7, () => states.shift());
        return trained(model, { epochs: 4, validationSplit: 0.25, callbacks });
      });
      expect(eagerSteps).toBe(FIRST_STEPS + 2);
    }
  });

  const withLoss = (makeLoss) => () => trained(classifier({ loss: makeLoss() }));

  test.each([
    ['is one of tf.losses', () => tf.losses.softmaxCrossEntropy],
    ['has a custom gradient', () => (y, p) => tf.losses.softmaxCrossEntropy(y, p)],
    [
      'runs another model',
      () => {
        const features = stack([3], dense(4, { activation: 'relu' }));
        return (y, p) => squares(features.predict(y), features.predict(p));
      },
    ],
  ])('is replayed if it %s', async (_, makeLoss) => {
    expect(await expectAsEagerFit(withLoss(makeLoss))).toBe(FIRST_STEPS);
  });

  test('is replayed while a variable that it reads is assigned', async () => {
    const eagerSteps = await expectAsEagerFit(() => {
      const weight = tf.variable(tf.scalar(1), false);
      const callbacks = { onBatchEnd: (batch) => weight.assign(tf.scalar(batch + 2)) };
      return trained(classifier({ loss: (y, p) => tf.mul(squares(y, p), weight) }), { callbacks });
    });
    expect(eagerSteps).toBe(FIRST_STEPS);
  });

  test('is replayed if it draws random numbers', async () => {
    const loss = (y, p) => squares(tf.add(y, tf.randomNormal(y.shape)), p);
    expect((await runCompiled(withLoss(() => loss))).eagerSteps).toBe(FIRST_STEPS);
  });

  test.each([
    [
      'counts its calls',
      (calls = 0) =>
        (y, p) =>
          tf.mul(squares(y, p), ++calls),
    ],
    ['reads a value', () => (y, p) => tf.mul(squares(y, p), p.dataSync()[0])],
    [
      'assigns a variable',
      (total = tf.variable(tf.scalar(0), false)) =>
        (y, p) => {
          total.assign(tf.add(total, tf.mean(tf.add(y, 1))));
          return tf.mul(squares(y, p), total);
        },
    ],
  ])('stays eager if it %s', async (_, makeLoss) => {
    expect(await expectAsEagerFit(withLoss(makeLoss))).toBe(12);
  });
});

test('a custom layer follows its fields', async () => {
  class Reversal extends layers.Layer {
    static className = 'Reversal';
    strength = 1;
    call([x]) {
      const gradFunc = (dy) => tf.mul(dy, -this.strength);
      return tf.customGrad((value) => ({ value, gradFunc }))(x);
    }
  }
  const eagerSteps = await expectAsEagerFit(() => {
    const model = stack([4], dense(5), new Reversal({}), softmax());
    model.compile(SETTINGS);
    return trained(model, { callbacks: atStep(5, () => (model.layers[2].strength = 3)) });
  });
  expect(eagerSteps).toBe(FIRST_STEPS + 2);
});

test('a refused batch throws, and changes nothing', async () => {
  const { eagerSteps } = await runCompiled(async () => {
    const model = stack([2], layers.embedding({ inputDim: 3, outputDim: 2 }), layers.flatten());
    model.compile({ optimizer: 'adam', loss: 'meanSquaredError' });
    const train = (token) => model.trainOnBatch(tf.tensor([[0, token]]), noise([1, 4]));
    for (let step = 0; step < 5; step++) await train(1);
    const before = await stateOf(model);
    await expect(train(3)).rejects.toThrow(/ind(ex|ices)/);
    expect(await stateOf(model)).toEqual(before);
    await train(2);
  });
  expect(eagerSteps).toBe(FIRST_STEPS);
});

test('after undo, even within a fit, steps are eager', async () => {
  const eagerSteps = await expectAsEagerFit(async (undo) => {
    const model = classifier();
    const lists = await trained(model, { validationSplit: 0.25, callbacks: atStep(5, undo) });
    const { kernels } = await countKernels(() => model.testFunction([noise([4, 4]), labels(4, 3)]));
    return [...lists, [kernels]];
  });
  expect(eagerSteps).toBe(FIRST_STEPS + 4);
});

test('the plans go with the model, and with each new compile', async () => {
  await runCompiled(async () => {
    const [x, y] = [noise([16, 4]), labels(16, 3)];
    const optimizer = tf.train.sgd(0.1);
    const inUse = () => tf.memory().numBytesInHeap;
    for (const make of [() => classifier({ optimizer }), () => stack([4], softmax())]) {
      const before = inUse();
      const [model, settled] = [make(), []];
      for (let round = 0; round < 3; round++) {
        model.compile({ ...SETTINGS, optimizer });
        await model.fit(x, y, { batchSize: 4, epochs: 3, validationSplit: 0.25, verbose: 0 });
        settled.push(inUse());
      }
      // A plan takes tens of kilobytes, and the allocator rounds by a few bytes.
      expect(settled[2] - settled[1]).toBeLessThan(256);
      model.dispose();
      expect(inUse() - before).toBeLessThan(256);
    }
  });
});

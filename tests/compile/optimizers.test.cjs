// A compiled step leaves the variables and the optimizer as an eager step does.
const { compileModels } = require('tfjs-wasm-kernels');
const { sample, tf } = require('../support/index.cjs');
const { compiled, expectAsEager, numbersOf, replay, times, useCompiler } = require('./support.cjs');

// SGD, with or without momentum, keeps a tensor of its rate. It must go before leaks are counted.
const made = [];
afterEach(() => made.splice(0).forEach(({ c }) => c?.dispose()));
useCompiler();

/** A few dozen steps, each with sums of at most 24 terms. */
const SHARE = 40 * 24 * 2 ** -24;

const OPTIMIZERS = {
  sgd: (train) => train.sgd(0.05),
  momentum: (train) => train.momentum(0.05, 0.9),
  nesterov: (train) => train.momentum(0.05, 0.9, true),
  adagrad: (train) => train.adagrad(0.05),
  adadelta: (train) => train.adadelta(0.05, 0.9, 0.01),
  adam: (train) => train.adam(0.05),
  // Its decay is the same number as its rate.
  adamax: (train) => train.adamax(0.05, 0.9, 0.999, null, 0.05),
  rmsprop: (train) => train.rmsprop(0.05, 0.9, 0.5),
  'centred rmsprop': (train) => train.rmsprop(0.05, 0.9, 0.5, null, true),
};

const owned = (optimizer) => made[made.push(optimizer) - 1];

function setRate(optimizer, rate) {
  if (optimizer.setLearningRate) optimizer.setLearningRate(rate);
  else optimizer.learningRate = rate;
}

/** One dense layer to fit. `state` gives its variables, and the iterations as a number near 1. */
function problem(optimizer) {
  const [x, y] = [sample([8, 5]), sample([8, 3], { seed: 2 })].map((each) => each.tensor());
  const variables = [[5, 3], [3]].map((shape) => tf.variable(sample(shape, { seed: 3 }).tensor()));
  const [weights, bias] = variables;
  const loss = () => tf.losses.meanSquaredError(y, tf.tanh(tf.add(tf.matMul(x, weights), bias)));
  owned(optimizer);
  return {
    optimizer,
    variables,
    loss,
    minimize: () => optimizer.minimize(loss, true, variables),
    state: () => [...variables.flatMap(numbersOf), optimizer.iterations / 32],
  };
}

describe.each(Object.entries(OPTIMIZERS))('%s', (name, make) => {
  /** `program` gets the problem, and a function that takes so many steps. Resolves to the replays. */
  async function train(program, stepOf = ({ minimize }) => minimize) {
    const { replays } = await expectAsEager(async (wrap) => {
      const task = problem(make(tf.train));
      const step = wrap(stepOf(task));
      await program(task, (count, ...args) => times(count, () => step(...args)));
      return task.state();
    }, SHARE);
    return replays;
  }

  test('counts its steps, among eager ones too', async () => {
    const replays = await train(({ optimizer, minimize }, run) => {
      run(10);
      minimize();
      run(10);
      expect(optimizer.iterations).toBe(21);
    });
    expect(replays).toBeGreaterThanOrEqual(17);
  });

  test('replays a rate that changes at every step, from 0 and past it', async () => {
    const replays = await train(({ optimizer }, run) => {
      for (let i = 0; i < 20; i++) {
        setRate(optimizer, 0.05 * Math.sin(i / 5));
        run(1);
      }
    });
    expect(replays).toBeGreaterThanOrEqual(17);
  });

  test('follows each of its fields', async () => {
    await train(({ optimizer }, run) => {
      run(4);
      for (const [key, value] of Object.entries(optimizer.getConfig())) {
        optimizer[key] = typeof value === 'boolean' ? !value : value * 0.75;
        run(4);
      }
      optimizer.setMomentum?.(0.25);
      run(2);
    });
  });

  test('follows a rate that the function sets from an argument', async () => {
    const replays = await train(
      ({ optimizer }, run) => {
        for (const rate of [0.01, 0.04, 0.01]) {
          run(6, rate);
          setRate(optimizer, 0.5);
          run(1, rate);
          expect(optimizer.learningRate).toBe(rate);
        }
      },
      ({ optimizer, minimize }) =>
        (rate) => (setRate(optimizer, rate), minimize()),
    );
    expect(replays).toBeGreaterThanOrEqual(6);
  });

  test.each([
    ['lowers it', (optimizer) => optimizer.learningRate * 0.9],
    ['derives it from the iterations', (optimizer) => (optimizer.iterations < 6 ? 0.05 : 0.01)],
  ])('follows the rate when the function %s', async (_, next) => {
    await train(
      (_task, run) => run(12),
      ({ optimizer, minimize }) =>
        () => (setRate(optimizer, next(optimizer)), minimize()),
    );
  });

  test('may be called twice in a step, and be given gradients', async () => {
    const replays = await train(
      ({ optimizer }, run) => times(8, (i) => (setRate(optimizer, 0.05 / (1 + i)), run(1))),
      ({ optimizer, loss, minimize, variables }) =>
        () => {
          minimize();
          const { grads } = optimizer.computeGradients(loss, variables);
          const clipped = (variable) => tf.clipByValue(grads[variable.name], -0.01, 0.01);
          optimizer.applyGradients(variables.map((v) => ({ name: v.name, tensor: clipped(v) })));
        },
    );
    expect(replays).toBeGreaterThanOrEqual(5);
  });

  test('leaves a variable alone while it is frozen', async () => {
    const replays = await train(({ variables: [, bias] }, run) => {
      for (const trainable of [false, true, false, true]) {
        bias.trainable = trainable;
        run(5);
      }
    });
    expect(replays).toBeGreaterThanOrEqual(10);
  });

  // TensorFlow.js cannot save Adamax.
  if (name === 'adamax') return;

  test('resumes from a checkpoint', async () => {
    const replays = await train(async ({ optimizer }, run) => {
      run(6);
      const saved = (await optimizer.getWeights()).map((each) => ({
        ...each,
        tensor: tf.clone(each.tensor),
      }));
      expect(numbersOf(saved[0].tensor)).toEqual([6]);
      run(10);
      await optimizer.setWeights(saved);
      run(6);
      expect(optimizer.iterations).toBe(12);
    });
    expect(replays).toBeGreaterThanOrEqual(17);
  });
});

test('two optimizers take turns in one function, which freezes what the other trains', async () => {
  const { replays } = await expectAsEager((wrap) => {
    const { optimizer, variables, loss, state } = problem(tf.train.adam(0.05));
    const other = owned(tf.train.momentum(0.05, 0.9));
    const step = wrap(() =>
      [optimizer, other].forEach((each, i) => {
        variables[i].trainable = false;
        each.minimize(loss, false, variables);
        variables[i].trainable = true;
      }),
    );
    for (let i = 1; i <= 10; i++) {
      [optimizer, other].forEach((each, n) => setRate(each, (0.05 * (n + 1)) / i));
      step();
    }
    return [...state(), other.iterations / 10];
  }, SHARE);
  expect(replays).toBe(7);
});

test('minimize with no list of variables finds one that is made later', async () => {
  const { replays } = await expectAsEager((wrap) => {
    const { optimizer, loss, state } = problem(tf.train.sgd(0.05));
    const extras = [];
    const step = wrap(() => optimizer.minimize(() => tf.addN([loss(), ...extras.map(tf.square)])));
    times(4, () => step());
    extras.push(tf.variable(tf.scalar(1)));
    times(4, () => step());
    tf.variable(tf.scalar(0), false);
    step();
    return [...state(), ...numbersOf(extras[0])];
  }, SHARE);
  expect(replays).toBe(5);
});

test('a step that uses the rate for something else follows it', async () => {
  await expectAsEager((wrap) => {
    const { optimizer, variables, minimize, state } = problem(tf.train.adam(0.05));
    const step = wrap(() => {
      for (const each of variables) each.assign(tf.mul(each, 1 - optimizer.learningRate));
      minimize();
    });
    times(12, (i) => (setRate(optimizer, i < 6 ? 0.05 : 0.01), step()));
    return state();
  }, SHARE);
});

describe('a subclass', () => {
  class Descent extends tf.Optimizer {
    pace = 0.1;
    applyGradients(gradients) {
      for (const { name, tensor } of gradients) {
        const variable = tf.engine().registeredVariables[name];
        variable.assign(tf.sub(variable, tf.mul(tensor, this.nextPace())));
      }
      this.incrementIterations();
    }
    nextPace() {
      return this.pace;
    }
  }
  class ByIterations extends Descent {
    nextPace() {
      return this.iterations < 5 ? this.pace : 0.01;
    }
  }
  class ByOwnCount extends Descent {
    calls = 0;
    nextPace() {
      return this.calls++ < 10 ? this.pace : 0.01;
    }
  }

  test.each([
    ['is replayed, and follows its own fields', Descent, 8],
    ['that reads the iterations stays eager', ByIterations, 0],
    ['that keeps a count of its own stays eager', ByOwnCount, 0],
  ])('%s', async (_, Class, expected) => {
    const { replays } = await expectAsEager((wrap) => {
      const { optimizer, minimize, state } = problem(new Class());
      const step = wrap(minimize);
      times(12, (i) => ((optimizer.pace = i < 8 ? 0.1 : 0.2), step()));
      return state();
    }, SHARE);
    expect(replays).toBe(expected);
  });
});

test('a hand-written update that looks variables up by name is replayed', () => {
  const { loss, variables } = problem(tf.train.sgd(0));
  const step = compiled(() => {
    for (const [name, gradient] of Object.entries(tf.variableGrads(loss, variables).grads)) {
      const variable = tf.engine().registeredVariables[name];
      variable.assign(tf.sub(variable, gradient));
    }
  });
  times(3, () => step());
  expect(step.info().replays).toBe(1);
});

test('an error in a replay counts no step, and leaks nothing', () => {
  const { optimizer, variables } = problem(tf.train.adam(0.05));
  const step = compiled((index) =>
    optimizer.minimize(() => tf.sum(tf.gather(variables[1], index)), false, [variables[1]]),
  );
  const [good, bad] = [2, 3].map((index) => tf.tensor([index], [1], 'int32'));
  replay(step, good);
  const state = () => [optimizer.iterations, tf.backend().numDataIds(), numbersOf(variables[1])];
  const before = state();
  expect(() => step(bad)).toThrow('the index value 3');
  expect(state()).toEqual(before);
});

test.each(['sgd', 'momentum', 'adam'])(
  '%s fails once it is disposed, as it does eagerly',
  (name) => {
    const { optimizer, minimize } = problem(OPTIMIZERS[name](tf.train));
    const step = compiled(minimize);
    replay(step);
    optimizer.dispose();
    expect(() => step()).toThrow();
    expect(step.info().replays).toBe(1);
  },
);

test('a recording leaves the optimizer and its class as they were', () => {
  const { optimizer, minimize } = problem(tf.train.sgd(0.05));
  minimize();
  const objects = [optimizer, tf.SGDOptimizer.prototype, tf.Optimizer.prototype, tf.engine()];
  const fields = () =>
    objects.map((each) => ({ ...Object.getOwnPropertyDescriptors(each), iterations_: null }));
  const before = fields();
  replay(compiled(minimize));
  expect(fields()).toEqual(before);
});

test("a library's own optimizers stay eager, until compileModels has seen its classes", async () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation();
  let copy;
  jest.isolateModules(() => {
    copy = { ...require('@tensorflow/tfjs-core'), ...require('@tensorflow/tfjs-layers') };
  });
  warn.mockRestore();
  expect(copy.AdamOptimizer).not.toBe(tf.AdamOptimizer);
  const train = (make) =>
    expectAsEager((wrap) => {
      const { optimizer, minimize, state } = problem(make(copy.train));
      const step = wrap(minimize);
      times(10, (i) => (setRate(optimizer, i < 6 ? 0.05 : 0.01), step()));
      return state();
    }, SHARE);
  for (const make of Object.values(OPTIMIZERS)) {
    expect(await train(make)).toEqual({ replays: 0, reason: expect.stringMatching(/a copy of/) });
  }
  const undo = compileModels(copy);
  for (const make of Object.values(OPTIMIZERS)) {
    expect((await train(make)).replays).toBeGreaterThanOrEqual(7);
  }
  undo();
});

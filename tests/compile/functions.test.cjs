// compile(fn): arguments, results, constants and variables.
const { compile } = require('tfjs-wasm-kernels');
const { expectValues, sample, startBackend, stopBackend, tf } = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

const bytesInUse = () => tf.backend().wasm._memory_in_use();

describe('arguments and results', () => {
  test('the third call is replayed, on other values, without calling the function', () => {
    const fn = jest.fn((x) => tf.add(tf.square(x), 1));
    const step = compiled(fn);
    [1, 2, 3, 4].forEach((n) => expectValues(step(tf.tensor([n, -n])), [n * n + 1, n * n + 1]));
    expect(fn).toHaveBeenCalledTimes(2);
    expect(step.info()).toEqual({
      replays: 2,
      plans: 1,
      steps: 1,
      bytes: expect.any(Number),
      reason: undefined,
    });
  });

  test('may be nested in arrays and objects, among plain values', () => {
    const step = compiled(({ pair: [a, b], by }) => ({ sum: [tf.mul(tf.add(a, b), by)], by }));
    for (const by of [2, 3, -0, 0]) {
      const result = replay(step, { pair: [tf.scalar(1), tf.scalar(2)], by });
      expect(result).toEqual({ sum: [expect.any(tf.Tensor)], by });
      expectValues(result.sum[0], [3 * by]);
    }
    expect(step.info().plans).toBe(4);
  });

  test('each shape and dtype has a plan of its own', () => {
    const step = compiled(tf.neg);
    for (let length = 1; length <= 70; length++) {
      expectValues(replay(step, tf.ones([length])), Array(length).fill(-1));
    }
    expect(replay(step, tf.ones([70], 'int32')).dtype).toBe('int32');
    expect(replay(step, tf.ones([7, 10])).shape).toEqual([7, 10]);
    expect(step.info().plans).toBe(72);
  });

  test('later calls leave a result alone, and it may be fed back in', () => {
    const step = compiled((x) => tf.mul(x, 2));
    const powers = [tf.scalar(1)];
    while (powers.length < 8) powers.push(step(powers.at(-1)));
    expect(powers.map((each) => each.arraySync())).toEqual([1, 2, 4, 8, 16, 32, 64, 128]);
  });

  test('the caller owns a result that is an argument, a constant or a variable', () => {
    const [constant, variable] = [tf.scalar(5), tf.variable(tf.scalar(6))];
    const step = compiled((x) => [x, constant, variable, tf.scalar(7), tf.reshape(x, [1])]);
    for (let n = 0; n < 5; n++) {
      const x = tf.scalar(n);
      variable.assign(tf.scalar(-n));
      const results = step(x);
      expect(results.map((each) => each.dataSync()[0])).toEqual([n, 5, -n, 7, n]);
      tf.dispose(results);
      expect([x, constant, variable].map((each) => each.dataSync()[0])).toEqual([n, 5, -n]);
    }
    expect(step.info().replays).toBe(3);
  });

  test('arguments that shared a buffer when recorded need not later', () => {
    const [x, y] = [tf.tensor([1, 2]), tf.tensor([10, 20])];
    const step = compiled((a, b) => tf.sub(tf.sub(a, b), x));
    replay(step, x, x.clone());
    expectValues(replay(step, y, tf.tensor([1, 1])), [8, 17]);
    expectValues(replay(step, y, y), [-1, -2]);
  });

  test('a recording copies no argument', () => {
    const x = tf.ones([1000, 1000]);
    const { wasm } = tf.backend();
    wasm._memory_peak();
    const before = wasm._memory_in_use();
    expectValues(
      replay(
        compiled((x) => tf.max(x)),
        x,
      ),
      1,
    );
    expect(wasm._memory_peak() - before).toBeLessThan(x.size);
  });

  test('an argument that a recording returns outlives the original, and follows writes to it', () => {
    const [x, y] = [tf.ones([16, 16]), tf.ones([16, 16])];
    const [fromX, fromY] = compiled((...both) => both)(x, y);
    x.dispose();
    tf.zeros([16, 16]);
    const multiply = (weights) => tf.max(tf.matMul(tf.ones([16, 16]), weights));
    expectValues(multiply(fromX), 16);
    expectValues(multiply(fromY), 16);
    tf.backend().typedArrayFromHeap(y).fill(2);
    expectValues(multiply(fromY), 32);
  });

  test('an argument is told from the same tensor closed over', () => {
    const first = tf.ones([300, 300]);
    const step = compiled((x) => tf.sum(tf.sub(x, first)));
    expectValues(replay(step, first), 0);
    expectValues(replay(step, tf.zeros([300, 300])), -90_000);
  });

  test('anything but a function is refused', () => {
    expect(() => compile(3)).toThrow('compile: fn is 3, but must be a function');
  });
});

describe('constants', () => {
  test('a plan goes when one is disposed', () => {
    let scale = tf.scalar(2);
    const step = compiled((x) => tf.mul(x, scale));
    replay(step, tf.scalar(1));
    scale.dispose();
    expect(step.info().plans).toBe(0);
    scale = tf.scalar(3);
    expectValues(step(tf.scalar(1)), [3]);
    expectValues(replay(step, tf.scalar(2)), [6]);
  });

  test('a plan goes when one is written', () => {
    const weights = tf.ones([2, 2]);
    const step = compiled((x) => tf.matMul(x, tf.neg(weights)));
    replay(step, tf.ones([1, 2]));
    tf.backend().typedArrayFromHeap(weights).fill(2);
    expectValues(step(tf.ones([1, 2])), [-4, -4]);
  });

  test('reading one is harmless', () => {
    const shape = tf.tensor([1, 1], [2], 'int32');
    const step = compiled((x) => tf.reshape(tf.neg(x), tf.add(shape, shape).arraySync()));
    expect(replay(step, tf.ones([4])).shape).toEqual([2, 2]);
  });
});

describe('variables', () => {
  test('are read afresh, also once they have been folded again', () => {
    const weights = tf.variable(tf.ones([3, 2]));
    const step = compiled((x) => tf.matMul(x, tf.mul(weights, 2)));
    const x = tf.ones([1, 3]);
    replay(step, x);
    for (const value of [2, 3]) {
      weights.assign(tf.fill([3, 2], value));
      for (let call = 0; call < 6; call++) expectValues(step(x), [6 * value, 6 * value]);
      expect(step.info().steps).toBe(1);
    }
    expect(step.info().replays).toBe(13);
  });

  test('are told apart from the tensor that they started from, and from each other', () => {
    const start = tf.scalar(1);
    const [a, b] = [tf.variable(start), tf.variable(start)];
    const step = compiled(() => tf.stack([start, a, b]));
    replay(step);
    a.assign(tf.scalar(2));
    expectValues(replay(step), [1, 2, 1]);
  });

  test('are assigned once for each call', () => {
    const [count, a, b, flag] = [0, 1, 2, 0].map((value) => tf.variable(tf.scalar(value)));
    const one = tf.scalar(1);
    const step = compiled(() => {
      count.assign(tf.add(count, one));
      const before = a.clone();
      a.assign(b);
      b.assign(before);
      flag.assign(one);
    });
    for (let call = 1; call <= 7; call++) {
      flag.assign(tf.scalar(0));
      step();
      const values = [count, a, b, flag].map((each) => each.arraySync());
      expect(values).toEqual([call, 1 + (call % 2), 2 - (call % 2), 1]);
    }
    expect(step.info().replays).toBe(5);
  });

  test('may be arguments', () => {
    const step = compiled((counter) => counter.assign(tf.add(counter, 1)));
    const counters = [0, 10].map((value) => tf.variable(tf.scalar(value)));
    for (let call = 0; call < 4; call++) counters.forEach((counter) => step(counter));
    expect(counters.map((each) => each.arraySync())).toEqual([4, 14]);
    expect(step.info().replays).toBe(4);
  });
});

describe('errors and memory', () => {
  test('an error in a replay is the eager one, and changes nothing', () => {
    const table = tf.tensor([10, 20, 30]);
    const calls = tf.variable(tf.scalar(0));
    const fn = (index) => {
      const value = tf.gather(table, index);
      calls.assign(tf.add(calls, 1));
      return value;
    };
    const step = compiled(fn);
    const [good, bad] = [2, 3].map((index) => tf.tensor([index], [1], 'int32'));
    replay(step, good);
    const before = [tf.memory().numTensors, bytesInUse()];
    expect(() => step(bad)).toThrow('GatherV2: the index value 3 is not in [0, 2]');
    expect([tf.memory().numTensors, bytesInUse()]).toEqual(before);
    expectValues(calls, [3]);
    expectValues(replay(step, good), [30]);
  });

  test('an error while recording ends the recording', () => {
    const step = compiled((x, length) => tf.reshape(tf.neg(x), [length]));
    const random = Math.random;
    expect(() => step(tf.ones([2]), 3)).toThrow('Size(2)');
    expect(Math.random).toBe(random);
    expectValues(replay(step, tf.ones([2]), 2), [-1, -1]);
  });

  test('a replay keeps only its results, and dispose frees the rest', () => {
    const [x, filter] = [sample([1, 20, 20, 8]), sample([3, 3, 8, 8])].map((each) => each.tensor());
    const before = bytesInUse();
    const step = compiled((a) => tf.maxPool(tf.conv2d(a, tf.abs(filter), 1, 'same'), 2, 2, 'same'));
    replay(step, x).dispose();
    const settled = bytesInUse();
    expect(step.info().bytes).toBeGreaterThan(20 * 20 * 8 * 4);
    for (let call = 0; call < 10; call++) step(x).dispose();
    expect(bytesInUse()).toBe(settled);
    step.dispose();
    expect(bytesInUse()).toBe(before);
    expect(step.info()).toMatchObject({ plans: 0, steps: 0, bytes: 0 });
  });

  test('a function outlives its backend', async () => {
    const step = compiled((x) => tf.neg(x));
    tf.tidy(() => void replay(step, tf.scalar(1)));
    stopBackend();
    expect(step.info().plans).toBe(0);
    await startBackend();
    expectValues(replay(step, tf.scalar(2)), [-2]);
  });
});

// A replay follows each tensor and variable, and not their number or their buffers.
const { expectValues, onCpu, tf } = require('../support/index.cjs');
const { compiled, expectAsEager, numbersOf, replay, times, useCompiler } = require('./support.cjs');

useCompiler();

describe('a function stays eager if it', () => {
  test('keeps one tensor and disposes of another', async () => {
    const info = await expectAsEager((wrap) => {
      let last = tf.scalar(0);
      const step = wrap((x) => {
        last.dispose();
        last = tf.keep(tf.mul(x, 2));
        return tf.neg(x);
      });
      const seen = times(6, (i) => (step(tf.scalar(i)), numbersOf(last)));
      last.dispose();
      return seen;
    });
    expect(info).toEqual({ replays: 0, reason: expect.stringMatching(/keeps a tensor/) });
  });

  test('keeps its result', () => {
    const kept = [];
    const step = compiled((x) => kept[kept.push(tf.keep(tf.neg(x))) - 1]);
    times(6, (i) => tf.tidy(() => void step(tf.scalar(i + 1))));
    expect(kept.flatMap(numbersOf)).toEqual([-1, -2, -3, -4, -5, -6]);
    tf.dispose(kept);
  });

  test.each([
    ['tensor', () => tf.scalar(1)],
    ['variable', () => tf.variable(tf.scalar(1))],
  ])('disposes of a %s that it does not use', (_, make) => {
    const queue = times(6, make);
    const left = [...queue];
    const step = compiled((x) => (left.pop().dispose(), tf.neg(x)));
    times(6, () => step(tf.scalar(1)));
    expect(queue.filter(({ isDisposed }) => isDisposed)).toHaveLength(6);
    expect(step.info().reason).toMatch(/disposes of a tensor or a variable/);
  });

  test('replaces one variable by another', async () => {
    await expectAsEager((wrap) => {
      let last = tf.variable(tf.scalar(0));
      const step = wrap((x) => {
        last.dispose();
        last = tf.variable(tf.mul(x, 2));
      });
      return times(6, (i) => (step(tf.scalar(i)), numbersOf(last)));
    });
  });

  test('reads a variable that lives on another backend', async () => {
    const info = await expectAsEager((wrap) => {
      const scale = onCpu(() => tf.variable(tf.scalar(2)));
      const step = wrap((x) => tf.mul(x, scale.arraySync()));
      return times(8, (i) => {
        onCpu(() => scale.assign(tf.scalar(i < 4 ? 2 : i)));
        return numbersOf(step(tf.scalar(1)));
      });
    });
    expect(info).toEqual({ replays: 0, reason: expect.stringMatching(/reads a value/) });
  });
});

describe('a plan goes with a constant whose buffer lives on in a clone', () => {
  test.each([
    ['an operand', (x, w) => tf.mul(x, w)],
    ['one of a list', (x, w) => tf.concat([x, w])],
    ['reshaped', (x, w) => tf.mul(x, tf.reshape(w, []))],
    ['read', (x, w) => tf.mul(x, w.dataSync()[0])],
    ['returned', (x, w) => w],
    ['assigned', (x, w, v) => (v.assign(w), tf.mul(x, v))],
  ])('and which is %s', async (_, use) => {
    const { replays } = await expectAsEager((wrap) => {
      let w;
      const v = tf.variable(tf.zeros([1]));
      const step = wrap((x) => use(x, w, v));
      return [2, 3].flatMap((value) => {
        w?.dispose();
        w = tf.tensor([value]);
        tf.clone(w);
        return times(4, () => numbersOf(step(tf.ones([1]))));
      });
    });
    expect(replays).toBe(4);
  });
});

test('a plan goes with a constant that it read from another backend', () => {
  let scale = onCpu(() => tf.scalar(2));
  const step = compiled((x) => tf.mul(x, scale.arraySync()));
  replay(step, tf.scalar(1));
  scale.dispose();
  scale = tf.scalar(3);
  expectValues(step(tf.scalar(1)), [3]);
});

test.each([undefined, 'scale'])('a plan goes with tf.disposeVariables (name: %s)', (name) => {
  let scale = tf.variable(tf.scalar(2), true, name);
  const step = compiled((x) => tf.mul(x, scale));
  replay(step, tf.scalar(1));
  tf.clone(scale);
  tf.disposeVariables();
  scale = tf.variable(tf.scalar(7), true, name);
  expectValues(step(tf.scalar(1)), [7]);
  expectValues(replay(step, tf.scalar(2)), [14]);
});

test('a variable that another backend takes between calls is still replayed', async () => {
  const { replays } = await expectAsEager((wrap) => {
    const start = onCpu(() => tf.scalar(2));
    const [scale, total] = onCpu(() => [tf.variable(start), tf.variable(start)]);
    const step = wrap((x) => total.assign(tf.add(total, tf.add(start, tf.mul(x, scale)))));
    return times(8, (i) => {
      step(tf.scalar(3));
      onCpu(() => (i < 3 ? tf.add(scale, total) : scale.assign(tf.add(scale, total))));
      return numbersOf(total);
    });
  });
  // The first call moves `start` here, and so differs from the second.
  expect(replays).toBe(5);
});

test('state that changes at every call is seldom recorded, and replayed once it settles', () => {
  let scale;
  let recordings = 0;
  const step = compiled((x) => {
    if (tf.backend().refuseReplay) recordings++;
    return tf.mul(x, scale);
  });
  for (let value = 0; value < 40; value++) {
    scale?.dispose();
    scale = tf.scalar(value);
    expectValues(step(tf.scalar(1)), [value]);
  }
  expect(recordings).toBeLessThan(10);
  expect(step.info().reason).toMatch(/has changed/);
  times(20, () => expectValues(step(tf.scalar(2)), [78]));
  expect(step.info().replays).toBeGreaterThan(0);
});

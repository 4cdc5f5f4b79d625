// What cannot be replayed runs eagerly, with the right result and a reason.
const { expectValues, onCpu, tf } = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

/** Calls `fn` compiled and plain, on values that change, for longer than recordings go on. */
function expectEager(reason, fn, around = (call) => call()) {
  const step = compiled(fn);
  for (const values of [
    [1, 2, 2],
    [1, 2, 2],
    [1, 2, 2],
    [-4, 0, 7],
    [3, 3, 3],
    [9, -1, 0],
  ]) {
    const x = tf.tensor(values);
    expectValues(
      around(() => step(x)),
      around(() => tf.tidy(() => fn(x))),
    );
  }
  expect(step.info()).toMatchObject({
    replays: 0,
    plans: 0,
    reason: expect.stringMatching(reason),
  });
}

test('a read of a computed value', () => {
  expectEager(/reads a value/, (x) => (tf.sum(x).arraySync() > 4 ? tf.neg(x) : tf.square(x)));
});

test('a read of a variable', () => {
  const scale = tf.variable(tf.scalar(2));
  expectEager(/reads a value/, (x) => tf.mul(x, scale.arraySync()));
});

test('a view of the heap', () => {
  expectEager(/view of the heap/, (x) => tf.scalar(tf.backend().typedArrayFromHeap(x)[0]));
});

test('a size that depends on the data', () => {
  expectEager(/depends on the data/, (x) => tf.unique(x).values);
});

test('strings', () => {
  expectEager(/strings/, (x) => tf.add(x, tf.string.stringToHashBucketFast(['a', 'b', 'c'], 9)));
});

test("another package's kernel", () => {
  const kernelFunc = ({ inputs }) => tf.neg(inputs.x);
  tf.registerKernel({ kernelName: 'Foreign', backendName: 'wasm', kernelFunc });
  try {
    expectEager(/custom kernel, Foreign/, (x) => tf.engine().runKernel('Foreign', { x }));
  } finally {
    tf.unregisterKernel('Foreign', 'wasm');
  }
});

test('another backend, around the call or within it', () => {
  expectEager(/backend is another one, 'cpu'/, tf.square, onCpu);
  expectEager(/switches to another backend/, (x) => tf.neg(onCpu(() => tf.square(x))));
});

test('a tensor that it keeps', () => {
  const kept = [];
  expectEager(/keeps a tensor/, (x) => tf.neg(kept[kept.push(tf.keep(tf.square(x))) - 1]));
  tf.dispose(kept);
});

test('an argument or a result that is not plain', () => {
  const step = compiled((x, list) => tf.add(x, list));
  const list = new Float32Array(1);
  for (list[0] = 0; list[0] < 4; list[0]++) expectValues(step(tf.ones([1]), list), [1 + list[0]]);
  expect(step.info().reason).toBe('it takes an object of the class Float32Array');

  const boxed = compiled(() => new Map());
  expect([boxed(), boxed(), boxed()]).toEqual([new Map(), new Map(), new Map()]);
  expect(boxed.info().reason).toBe('it returns an object of the class Map');
});

test('random numbers, even where two calls draw the same', () => {
  const step = compiled(() => tf.scalar(Math.floor(Math.random() * 1.1)));
  const drawn = new Set(Array.from({ length: 400 }, () => step().arraySync()));
  expect([...drawn].sort()).toEqual([0, 1]);
  expect(step.info()).toMatchObject({
    replays: 0,
    reason: 'it draws random numbers in JavaScript',
  });
});

test('an upload or an attribute that differs between calls', () => {
  for (const use of [(n) => tf.scalar(n), (n) => tf.fill([], n)]) {
    let calls = 0;
    const step = compiled(() => tf.neg(use(++calls)));
    for (let n = 1; n < 8; n++) expectValues(step(), [-n]);
    expect(step.info()).toMatchObject({
      replays: 0,
      reason: expect.stringMatching(/something else/),
    });
  }
});

test('a call under a gradient tape, even once there is a plan', () => {
  const step = compiled((x) => tf.mul(x, tf.square(x)));
  replay(step, tf.scalar(1));
  expectValues(tf.grad(step)(tf.scalar(2)), [12]);
  expect(step.info()).toMatchObject({ replays: 1, reason: 'it is called under a gradient tape' });
});

test('a compiled function within another becomes part of its plan', () => {
  const inner = compiled(tf.square);
  const outer = compiled((x) => tf.neg(inner(x)));
  replay(inner, tf.scalar(1));
  replay(outer, tf.scalar(2));
  expectValues(outer(tf.scalar(3)), [-9]);
  expect([inner.info().replays, outer.info().steps]).toEqual([1, 1]);
});

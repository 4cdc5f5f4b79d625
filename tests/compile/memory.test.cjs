// What plans hold, what they share, and what happens when they do not fit.
const { compile } = require('tfjs-wasm-kernels');
const {
  expectValues,
  pathCounts,
  sample,
  startBackend,
  stopBackend,
  tf,
} = require('../support/index.cjs');
const { fillHeap, replay } = require('./support.cjs');

const MIB = 2 ** 20;
// As docs/limits.md has them.
const BUDGET = 768 * MIB;
const SIGNATURES = 1024;
const NO_ROOM = /no room for its plan/;

// Each test has a heap of its own, which takes its tensors and plans with it.
beforeEach(() => startBackend());
afterEach(stopBackend);

const inHeap = () => tf.memory().numBytesInHeap;
const times = (count, run) => Array.from({ length: count }, (_, i) => tf.tidy(() => void run(i)));

/** Large tensors are quicker to repeat than to draw. */
const weightsOf = (rows, columns, seed) =>
  tf.tidy(() => tf.tile(sample([rows, 64], { seed }).tensor(), [1, columns / 64]));
const factorsOf = (length) => sample([length], { min: 1, max: 3 }).tensor();

describe('the arena', () => {
  const summing = () => compile((x) => tf.sum(tf.cumsum(tf.tile(x, [5 * MIB]))));

  test('is one for all plans', () => {
    const x = tf.ones([2]);
    const before = inHeap();
    for (const fn of [summing(), summing(), summing()]) replay(fn, x);
    expect(Math.round((inHeap() - before) / MIB)).toBe(80);
  });

  test('gives way to an eager call, and comes back', () => {
    const [fn, x] = [summing(), tf.ones([2])];
    const expected = replay(fn, x);
    const empty = fillHeap(MIB);
    tf.tile(x, [5 * MIB]).dispose();
    empty();
    const { replays } = fn.info();
    expectValues(fn(x), expected);
    expect(fn.info().replays).toBe(replays + 1);
  });

  test('of a plan with thousands of live values overlaps none of them', () => {
    const fn = (x) => {
      const parts = Array.from({ length: 1500 }, (_, i) => tf.slice(x, i % 7, 20 + (i % 50)));
      // Every other one ends early, which leaves more gaps than the layout keeps track of.
      const mixed = parts.map((part, i) => (i % 2 ? tf.cumsum(tf.concat([part, part])) : part));
      return tf.concat(mixed.map((part, i) => (i % 3 ? tf.reverse(part) : part)));
    };
    const x = sample([80]).tensor();
    expectValues(replay(compile(fn), x), fn(x));
  });

  test('of a long chain is as small as that of a short one', () => {
    const chain = compile((x) => Array.from({ length: 2000 }).reduce((y) => tf.reverse(y), x));
    replay(chain, tf.ones([1024]));
    expect(chain.info().bytes).toBe(2 * 4096);
  });
});

describe('a full heap', () => {
  function scaledProduct() {
    const [weights, factors] = [weightsOf(512, 16384), factorsOf(16384)];
    return (x) => tf.add(tf.mul(tf.matMul(x, weights), factors), factors);
  }

  test('has a call run eagerly whose plan does not fit, until there is room again', () => {
    const [fn, x] = [scaledProduct(), tf.ones([1, 512])];
    const [step, expected] = [compile(fn), fn(x)];
    const empty = fillHeap(24 * MIB);
    times(4, () => expectValues(step(x), expected));
    expect(step.info()).toMatchObject({ replays: 0, reason: expect.stringMatching(NO_ROOM) });
    empty();
    times(8, () => step(x));
    expect(step.info().replays).toBeGreaterThan(0);
  });

  test('has the variables of such a call assigned once', () => {
    const count = tf.variable(tf.scalar(0));
    const [fn, x] = [scaledProduct(), tf.ones([1, 512])];
    const step = compile((input) => (count.assign(tf.add(count, 1)), fn(input)));
    fillHeap(24 * MIB);
    times(12, () => step(x));
    expect([step.info().replays, count.arraySync()]).toEqual([0, 12]);
    count.dispose();
  });

  test('takes the folded weights of an idle plan for an eager call', () => {
    const [step, x] = [compile(scaledProduct()), tf.ones([1, 512])];
    replay(step, x);
    fillHeap(MIB);
    expect(tf.tile(tf.zeros([2]), [3 * MIB]).size).toBe(6 * MIB);
    expect(step.info().plans).toBe(0);
  });
});

describe('plans share', () => {
  const [depth, columns] = [256, 16384];
  const BYTES = 4 * depth * columns;

  test.each([
    ['packed weights', (x, w) => tf.matMul(x, w)],
    ['scaled weights', (x, w, f) => tf.add(tf.mul(tf.matMul(x, w), f), f)],
    ['folded weights', (x, w) => tf.matMul(x, tf.neg(tf.reverse(w)))],
  ])('%s, whatever their shapes and functions', (_, layer) => {
    const [weights, factors] = [weightsOf(depth, columns), factorsOf(columns)];
    const steps = [0, 1].map(() => compile((x) => layer(x, weights, factors)));
    times(24, (i) => replay(steps[i % 2], tf.ones([1 + i, depth])));
    expect(steps[0].info().plans + steps[1].info().plans).toBe(24);
    // The tensor, its packed form, and the plain form that products of a row or two read.
    expect(inHeap()).toBeLessThan(3.2 * BYTES);
  });

  test('what the function uploads', () => {
    const values = new Float32Array(MIB).fill(2);
    const step = compile((x) => tf.concat([x, tf.tensor(values)]));
    times(10, (i) => replay(step, tf.ones([1 + i])));
    expect(Math.round(inHeap() / values.byteLength)).toBe(1);
  });

  test('so that a new shape packs nothing', () => {
    const [weights, factors] = [weightsOf(32, 64), factorsOf(64)];
    const step = compile((x) => tf.batchNorm(tf.matMul(x, tf.neg(weights)), factors, factors));
    replay(step, tf.ones([8, 32]));
    const x = tf.ones([40, 32]);
    times(2, () => step(x));
    expect(pathCounts(() => step(x))).not.toHaveProperty(['cache/miss']);
    expect(step.info().replays).toBe(2);
  });

  test('nothing with a tensor that has since been written', () => {
    const weights = tf.variable(sample([32, 64]).tensor());
    const fn = (x) => tf.matMul(x, tf.neg(weights));
    const [step, inputs] = [compile(fn), [tf.ones([8, 32]), tf.ones([9, 32])]];
    for (let round = 0; round < 3; round++) {
      times(12, (i) => expectValues(step(inputs[i % 2]), fn(inputs[i % 2])));
      const { wasm, dataIdMap } = tf.backend();
      const { id, memoryOffset } = dataIdMap.get(weights.dataId);
      wasm.HEAPF32[memoryOffset >>> 2] = round;
      wasm._tensor_written(id);
    }
    weights.dispose();
  });
});

describe('past a limit', () => {
  /** Each call either is replayed or says why not. */
  function call(step, x) {
    const { replays } = step.info();
    step(x);
    expect(step.info().replays > replays).toBe(step.info().reason === undefined);
  }

  test('65 shapes in turn are all replayed', () => {
    const step = compile((x) => tf.sum(tf.tanh(x)));
    times(10 * 65, (i) => call(step, tf.ones([1 + (i % 65)])));
    expect(step.info().replays).toBe(8 * 65);
  });

  test('most of too many signatures in turn are replayed, and a steady one soon is', () => {
    const count = SIGNATURES + 50;
    const [step, x] = [compile((input, n) => tf.add(input, n)), tf.ones([1])];
    times(5 * count, (i) => step(x, i % count));
    expect(step.info().replays).toBeGreaterThan(2.5 * SIGNATURES);
    expect(step.info().plans).toBeLessThanOrEqual(SIGNATURES);
    const reasons = new Set();
    times(12, () => (step(x, -1), reasons.add(step.info().reason)));
    expect(step.info().reason).toBeUndefined();
    expect([...reasons].join()).toMatch(`more than ${SIGNATURES} sets of shapes`);
  });

  test('functions that pass the budget together keep to it, and most are replayed', () => {
    const [weights, x] = [weightsOf(1024, 16384), tf.ones([1, 1024])];
    const steps = Array.from({ length: 13 }, (_, i) => {
      const shift = tf.scalar(i);
      return compile((input) => tf.matMul(input, tf.add(weights, shift)));
    });
    const before = inHeap();
    const turn = (step) => {
      tf.tidy(() => call(step, x));
      expect(inHeap() - before).toBeLessThan(BUDGET + MIB);
    };
    for (let round = 0; round < 5; round++) steps.forEach(turn);
    const reasons = steps.flatMap((step) => step.info().reason ?? []);
    expect(reasons.join()).toMatch(NO_ROOM);
    expect(reasons.length).toBeLessThan(4);
  });
});

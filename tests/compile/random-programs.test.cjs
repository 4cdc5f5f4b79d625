// Seeded random programs, whose replays must give the eager results.
const {
  arb,
  expectValues,
  fc,
  forAll,
  randomNumbers,
  sample,
  tf,
} = require('../support/index.cjs');
const { compiled, replay, useCompiler } = require('./support.cjs');

useCompiler();

const anyOf = (random) => (list) => list[Math.floor(random() * list.length)];
const asFloat = (x) => tf.cast(x, 'float32');

/** Small whole numbers, on which products give the same sums in any order. NaN becomes 0. */
const whole = (x) => tf.round(tf.clipByValue(tf.where(tf.isNaN(x), tf.zerosLike(x), x), -4, 4));

/** Steps with channels first, between transposes that a plan would cancel. */
function channelsFirst({ pick, constant }, a, b) {
  const [x, y] = [a, b].map((each) => tf.transpose(each, [0, 3, 1, 2]));
  const perAxis = (value) => x.shape.map(value);
  const steps = [
    (v) => tf.add(v, pick([y, 2, constant(perAxis((length) => pick([length, 1])))])),
    (v) => tf.mul(v, constant(perAxis((length, axis) => (axis === 1 ? length : 1)))),
    (v) => ((axis) => pick(tf.split(tf.concat([v, y], axis), 2, axis)))(pick([0, 1, 1, 2])),
    (v) =>
      tf.slice(
        tf.pad(
          v,
          perAxis(() => [pick([0, 0, 1]), 0]),
          pick([0, 5]),
        ),
        0,
        v.shape,
      ),
  ];
  return tf.transpose(pick(steps)(pick(steps)(x)), [0, 2, 3, 1]);
}

/**
 * Each takes values of one shape, [batch, height, width, channels], and gives another. `constant`
 * makes a closed-over tensor or a variable of whole numbers, and `pick` chooses from a list.
 */
const OPS = [
  ({ pick }, a) => pick([tf.neg, tf.abs, tf.relu, tf.relu6, tf.square, tf.tanh, tf.sigmoid])(a),
  ({ pick }, a, b) => pick([tf.add, tf.sub, tf.mul, tf.maximum, tf.squaredDifference])(a, b),
  ({ pick }, a) => pick([tf.add, tf.mul, tf.div])(a, pick([2, -0.5, 4])),
  ({ pick, constant }, a) =>
    pick([tf.add, tf.mul, tf.prelu])(a, constant(a.shape.map((length) => pick([length, 1])))),
  ({ pick }, a, b) => tf.sub(a, tf.max(b, pick([0, 1, 3, [1, 2]]), true)),
  (_, a, b, c) => tf.where(tf.less(a, b), c, a),
  (_, a, b, c) => tf.addN([a, b, c, a]),
  (_, a, b) => asFloat(tf.logicalXor(tf.isNaN(a), tf.greater(b, 0))),
  (_, a) => tf.clipByValue(tf.leakyRelu(a, 0.25), -1, 3),
  (_, a) => tf.reshape(tf.neg(tf.reshape(a, [-1])), a.shape),
  (_, a) => tf.reshape(tf.transpose(a, [0, 2, 1, 3]), a.shape),
  (_, a, b) => tf.split(tf.concat([a, b], 2), 2, 2)[1],
  channelsFirst,
  channelsFirst,
  ({ pick }, a) => pick([tf.maximum, tf.minimum])(a, pick([0, 2, -1, NaN])),
  (_, a) => tf.maxPool(a, 2, 1, 'same'),
  (_, a, b) =>
    tf.gather(
      a,
      tf.mod(tf.argMax(tf.reshape(whole(b), [-1, b.shape[3]])), tf.scalar(a.shape[3], 'int32')),
      3,
    ),
];

/** A product, and up to three of the steps that a plan would fold into it. */
function product({ pick, constant }, a, b) {
  const channels = a.shape[3];
  const x = whole(a);
  const padded = () =>
    tf.pad(x, [
      [0, 0],
      [2, 0],
      [1, 1],
      [0, 0],
    ]);
  let y = pick([
    () => tf.conv2d(x, constant([1, 1, channels, channels]), 1, 'same'),
    () => tf.conv2d(padded(), constant([3, 3, channels, channels]), 1, 'valid'),
    () => tf.depthwiseConv2d(padded(), constant([3, 3, channels, 1]), 1, 'valid'),
    () => tf.conv2dTranspose(x, constant([2, 2, channels, channels]), a.shape, 1, 'same'),
    () => tf.matMul(x, constant([channels, channels]), false, pick([false, true])),
    () => tf.matMul(tf.matMul(x, whole(b), false, true), x),
    () =>
      tf.fused.conv2d({
        x,
        filter: constant([2, 1, channels, channels]),
        bias: constant([channels]),
        strides: 1,
        pad: 'same',
        activation: pick(['linear', 'relu', 'leakyrelu']),
      }),
  ])();
  for (let steps = pick([0, 1, 2, 3]); steps > 0; steps--) {
    y = pick([tf.add, tf.sub, tf.mul])(y, pick([() => constant([channels]), () => x])());
  }
  return y;
}

/** Returns the function of a program, and its variables, of which it assigns the first. */
function makeProgram({ seed, length, shape }) {
  const operands = [];
  const variables = [tf.variable(sample(shape, { seed }).tensor())];
  function operand(index, dimensions, isVariable) {
    if (!operands[index]) {
      const options = { dtype: 'int32', min: -3, max: 3, seed: seed + index };
      const values = asFloat(sample(dimensions, options).tensor());
      operands[index] = isVariable ? tf.variable(values) : tf.keep(values);
      if (isVariable) variables.push(operands[index]);
    }
    return operands[index];
  }
  function run(...inputs) {
    const pick = anyOf(randomNumbers(seed));
    let made = 0;
    const constant = (dimensions) => operand(made++, dimensions, pick([false, false, true]));
    const values = [...inputs, variables[0], constant(shape)];
    // Mostly recent values, which makes chains.
    const value = () => pick(pick([values, values.slice(-2), values.slice(-1)]));
    for (let i = 0; i < length; i++) {
      const op = pick([OPS, OPS, OPS, [product]]);
      values.push(pick(op)({ pick, constant }, value(), value(), value()));
    }
    const results = [values.at(-1), value(), value()].map((each) => each.clone());
    variables[0].assign(value().clone());
    return results;
  }
  return { run, variables, dispose: () => tf.dispose([operands, variables]) };
}

test('a replay gives the eager results', () => {
  const programs = {
    seed: arb.seed,
    length: arb.int(1, 14),
    shape: fc.tuple(arb.int(1, 2), arb.int(1, 6), arb.int(1, 23), arb.oneOf(1, 3, 4, 9, 16)),
  };
  const agrees = (settings) => {
    const { seed, shape } = settings;
    const [eager, other] = [makeProgram(settings), makeProgram(settings)];
    const step = compiled(other.run);
    const input = (n) => sample(shape, { kind: 'special', seed: seed + n }).tensor();
    try {
      tf.tidy(() => void eager.run(input(0), input(1)));
      // Recorded on two tensors that share a buffer.
      const first = input(0);
      replay(step, first, first.clone());
      for (let call = 1; call <= 4; call++) {
        eager.variables.forEach((variable, i) => {
          if (call === 2) variable.assign(tf.neg(variable));
          if (call === 2 || i === 0) other.variables[i].assign(variable);
        });
        const inputs = [input(2 * call), input(2 * call + 1)];
        const expected = [...eager.run(...inputs), eager.variables[0]];
        // The sign of a zero is free after a product.
        [...replay(step, ...inputs), other.variables[0]].forEach((each, i) =>
          expectValues(each, expected[i], { label: `call ${call}, result ${i}`, tolerance: 0 }),
        );
      }
    } finally {
      step.dispose();
      eager.dispose();
      other.dispose();
    }
  };
  forAll(programs, agrees, { runs: 150 });
});

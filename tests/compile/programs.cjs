// Makes seeded random programs. Their products sum whole numbers, which any order does exactly, and
// all else works on real ones. So every bit of a replay's results can be compared.
const { randomNumbers, sample, tf } = require('../support/index.cjs');

const anyOf = (random) => (list) => list[Math.floor(random() * list.length)];
const asFloat = (x) => tf.cast(x, 'float32');

/** Small whole numbers, on which products give the same sums in any order. NaN becomes 0. */
const whole = (x) => tf.round(tf.clipByValue(tf.where(tf.isNaN(x), tf.zerosLike(x), x), -4, 4));

/** Steps with channels first, between transposes that a plan would cancel. */
function channelsFirst({ pick, constant }, a, b) {
  const [x, y] = [a, b].map((each) => tf.transpose(each, [0, 3, 1, 2]));
  const perAxis = (value) => x.shape.map(value);
  const someAxes = () => [0, 1, 2, 3].filter(() => pick([false, true]));
  const cropped = (v) =>
    tf.slice(
      v,
      perAxis((length, axis) => pick([0, v.shape[axis] - length])),
      x.shape,
    );
  const margins = (most) => perAxis((length) => [0, 1].map(() => pick([0, most(length)])));
  /** Sees the same elements with other axes, which may span the channels and the pixels. */
  const reshaped = (v, step) => {
    const [batch, channels, height, width] = v.shape;
    const shape = pick([
      [batch * channels, -1],
      [batch, -1, width],
      [batch, height, channels, width],
      [batch, 1, channels, 1, -1],
    ]);
    return tf.reshape(step(tf.reshape(v, shape)), v.shape);
  };
  const steps = [
    (v) => tf.add(v, pick([y, 2, constant(perAxis((length) => pick([length, 1])))])),
    (v) => tf.mul(v, constant(perAxis((length, axis) => (axis === 1 ? length : 1)))),
    (v) => ((axis) => pick(tf.split(tf.concat([v, y], axis), 2, axis)))(pick([0, 1, 1, 2])),
    (v) =>
      cropped(
        tf.pad(
          v,
          margins(() => 1),
          pick([0, 5]),
        ),
      ),
    (v) =>
      cropped(
        tf.mirrorPad(
          v,
          margins((length) => length - 1),
          pick(['reflect', 'symmetric']),
        ),
      ),
    (v) =>
      cropped(
        tf.tile(
          v,
          perAxis(() => pick([1, 1, 2])),
        ),
      ),
    (v) => tf.reverse(v, someAxes()),
    (v) => tf.sub(v, pick([tf.max, tf.min])(pick([v, y]), someAxes(), true)),
    (v) => tf.add(v, tf.sum(whole(y), someAxes(), true)),
    (v) => reshaped(v, (u) => tf.reverse(u, pick([0, 1, -1]))),
    (v) => reshaped(v, (u) => tf.sub(u, tf.max(u, pick([0, 1, -1]), true))),
    (v) => reshaped(v, (u) => tf.mul(u, constant(u.shape.map((length) => pick([length, 1]))))),
  ];
  return tf.transpose(pick(steps)(pick(steps)(x)), [0, 2, 3, 1]);
}

/**
 * Each takes values of one shape, [batch, height, width, channels], and gives another. `constant`
 * makes a closed-over tensor or a variable, of whole numbers if asked, and `pick` chooses from a list.
 */
const OPS = [
  ({ pick }, a) => pick([tf.neg, tf.abs, tf.relu, tf.relu6, tf.square, tf.tanh, tf.sigmoid])(a),
  ({ pick }, a, b) => pick([tf.add, tf.sub, tf.mul, tf.maximum, tf.squaredDifference])(a, b),
  ({ pick }, a) => pick([tf.add, tf.mul, tf.div])(a, pick([2, -0.5, 9, 1 / 3, 1e-9])),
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

/** Up to four of the steps that tempt a plan to fold them into the product `sums`. */
function afterProduct({ pick, constant }, sums, other) {
  const perChannel = () => constant([sums.shape[3]]);
  const operand = () => pick([perChannel, perChannel, () => pick([9, 1 / 9, 1e-9]), () => other])();
  const steps = [
    (y) => pick([tf.add, tf.add, tf.sub, tf.mul, tf.div])(y, operand()),
    (y) => tf.add(tf.mul(y, perChannel()), perChannel()),
    (y) => tf.batchNorm(y, perChannel(), tf.abs(perChannel()), perChannel(), perChannel()),
    (y) => pick([tf.floor, tf.ceil, tf.relu, tf.log])(y),
    (y) => asFloat(tf.cast(y, pick(['int32', 'bool']))),
    (y) => asFloat(pick([tf.equal, tf.greaterEqual])(y, operand())),
  ];
  return Array.from({ length: pick([0, 1, 2, 3, 4]) }).reduce(
    (y) => pick([steps[0], ...steps])(y),
    sums,
  );
}

/** A wide layer and a depthwise one, which run in bands on a large image. */
function block(tools, a) {
  const [channels, wide] = [a.shape[3], 24];
  const expanded = tf.conv2d(whole(a), tools.constant([1, 1, channels, wide], true), 1, 'same');
  const activated = whole(afterProduct(tools, expanded, 0.3));
  const filtered = tf.depthwiseConv2d(activated, tools.constant([3, 3, wide, 1], true), 1, 'same');
  return tf.slice(afterProduct(tools, filtered, 0.3), 0, a.shape);
}

function product(tools, a, b) {
  const { pick, constant } = tools;
  const weights = (...shape) => constant(shape, true);
  const channels = a.shape[3];
  const x = whole(a);
  const padded = () =>
    tf.pad(x, [
      [0, 0],
      [2, 0],
      [1, 1],
      [0, 0],
    ]);
  const sums = pick([
    () => tf.conv2d(x, weights(1, 1, channels, channels), 1, 'same'),
    () => tf.conv2d(padded(), weights(3, 3, channels, channels), 1, 'valid'),
    () => tf.depthwiseConv2d(padded(), weights(3, 3, channels, 1), 1, 'valid'),
    () => tf.conv2dTranspose(x, weights(2, 2, channels, channels), a.shape, 1, 'same'),
    () => tf.matMul(x, weights(channels, channels), false, pick([false, true])),
    () => tf.matMul(tf.matMul(x, whole(b), false, true), x),
    () =>
      tf.fused.conv2d({
        x,
        filter: weights(2, 1, channels, channels),
        bias: constant([channels]),
        strides: 1,
        pad: 'same',
        activation: pick(['linear', 'relu', 'leakyrelu']),
      }),
  ])();
  return afterProduct(tools, sums, b);
}

/** Returns the function of a program, and its variables, of which it assigns the first. */
function makeProgram({ seed, length, shape, kinds = [OPS, OPS, OPS, [product]] }) {
  const operands = [];
  const variables = [tf.variable(sample(shape, { seed }).tensor())];
  function operand(index, dimensions, isWhole, isVariable) {
    if (!operands[index]) {
      const options = { dtype: isWhole ? 'int32' : 'float32', min: -3, max: 3, seed: seed + index };
      const values = asFloat(sample(dimensions, options).tensor());
      operands[index] = isVariable ? tf.variable(values) : tf.keep(values);
      if (isVariable) variables.push(operands[index]);
    }
    return operands[index];
  }
  function run(...inputs) {
    const pick = anyOf(randomNumbers(seed));
    let made = 0;
    const constant = (dimensions, isWhole) =>
      operand(made++, dimensions, isWhole, pick([false, false, true]));
    const values = [...inputs, variables[0], constant(shape)];
    // Mostly recent values, which makes chains.
    const value = () => pick(pick([values, values.slice(-2), values.slice(-1)]));
    for (let i = 0; i < length; i++) {
      const op = pick(kinds);
      values.push(pick(op)({ pick, constant }, value(), value(), value()));
    }
    const results = [values.at(-1), value(), value()].map((each) => each.clone());
    variables[0].assign(value().clone());
    return results;
  }
  return { run, variables, dispose: () => tf.dispose([operands, variables]) };
}

module.exports = { block, channelsFirst, makeProgram, OPS, product };

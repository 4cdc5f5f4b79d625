// Programs of many small ops, where JavaScript takes most of the time unless they are compiled.
// `makeWrapped(tf, wrap)` returns the call to time. `wrap` is `compile`, or a tidy for the others.

/** Each contender starts its own count, so all of them get the same numbers. */
function generator(tf) {
  let seed = 0;
  return (shape, scale = 1) => tf.randomUniform(shape, -scale, scale, 'float32', ++seed);
}

const step = (target, build) => ({
  target,
  makeWrapped: (tf, wrap) => build(tf, wrap, generator(tf)),
});

/** A recurrent layer of the kind `cell`, and a dense one. */
const recurrent = (target, cell, shape, units) =>
  step(target, (tf, wrap, random) => {
    const layers = [
      tf.layers[cell]({ inputShape: shape.slice(1), units, recurrentInitializer: 'glorotUniform' }),
      tf.layers.dense({ units: 4 }),
    ];
    const model = tf.sequential({ layers });
    tf.tidy(() => model.setWeights(model.weights.map((each) => random(each.shape, 0.15))));
    const x = random(shape);
    const run = wrap((input) => model.predict(input));
    return () => run(x);
  });

/** A transformer's blocks on `tokens` new tokens, which attend to `context` cached ones. */
const transformer = (target, { blocks, width, heads, tokens, context }) =>
  step(target, (tf, wrap, random) => {
    const matrix = (rows, columns) => random([rows, columns], rows ** -0.5);
    const depth = width / heads;
    const weights = Array.from({ length: blocks }, () => ({
      query: matrix(width, width),
      out: matrix(width, width),
      up: matrix(width, 4 * width),
      down: matrix(4 * width, width),
      keys: random([heads, context, depth]),
      values: random([heads, context, depth]),
      gain: random([width]),
      bias: random([width]),
    }));
    function normalize(x, { gain, bias }) {
      const { mean, variance } = tf.moments(x, -1, true);
      return tf.add(tf.mul(tf.mul(tf.sub(x, mean), tf.rsqrt(tf.add(variance, 1e-5))), gain), bias);
    }
    const gelu = (x) => tf.mul(tf.mul(x, 0.5), tf.add(tf.erf(tf.div(x, Math.SQRT2)), 1));
    const swapAxes = (x) => tf.transpose(x, [1, 0, 2]);
    function block(x, w) {
      const query = tf.reshape(tf.matMul(normalize(x, w), w.query), [tokens, heads, depth]);
      const scores = tf.div(tf.matMul(swapAxes(query), w.keys, false, true), Math.sqrt(depth));
      const mixed = tf.reshape(swapAxes(tf.matMul(tf.softmax(scores), w.values)), [tokens, width]);
      const y = tf.add(x, tf.matMul(mixed, w.out));
      return tf.add(y, tf.matMul(gelu(tf.matMul(normalize(y, w), w.up)), w.down));
    }
    const x = random([tokens, width]);
    const run = wrap((input) => weights.reduce(block, input));
    return () => run(x);
  });

/** One step of an optimizer on a stack of dense layers. */
const training = (target, batch, widths, optimizerOf) =>
  step(target, (tf, wrap, random) => {
    const layers = widths.slice(1).map((width, i) => ({
      weights: tf.variable(random([widths[i], width], widths[i] ** -0.5)),
      bias: tf.variable(tf.zeros([width])),
    }));
    const forward = (x) =>
      layers.reduce((y, { weights, bias }) => tf.tanh(tf.add(tf.matMul(y, weights), bias)), x);
    const optimizer = optimizerOf(tf.train);
    const variables = layers.flatMap(Object.values);
    const run = wrap((x, y) =>
      optimizer.minimize(() => tf.losses.meanSquaredError(y, forward(x)), true, variables),
    );
    const [x, y] = [random([batch, widths[0]]), random([batch, widths.at(-1)])];
    return () => run(x, y);
  });

const steps = {
  'LSTM, 50 steps of 64 units': recurrent(10, 'lstm', [1, 50, 16], 64),
  'GRU, batch 4, 30 steps of 48 units': recurrent(undefined, 'gru', [4, 30, 20], 48),
  'transformer, 4 blocks of 128, one token': transformer(4, {
    blocks: 4,
    width: 128,
    heads: 4,
    tokens: 1,
    context: 64,
  }),
  'transformer, 2 blocks of 384, 128 tokens': transformer(undefined, {
    blocks: 2,
    width: 384,
    heads: 12,
    tokens: 128,
    context: 128,
  }),
  'Adam step, dense 32-64-64-4, batch 16': training(6, 16, [32, 64, 64, 4], (train) =>
    train.adam(),
  ),
};

module.exports = { steps };

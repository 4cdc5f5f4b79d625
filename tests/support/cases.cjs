// Acceptance cases: small programs at the places where users of WebAssembly backends get hurt.
const { expectEachValues, snapshots } = require('./compare.cjs');
const { sample } = require('./samples.cjs');

const tf = { ...require('@tensorflow/tfjs-core'), ...require('@tensorflow/tfjs-layers') };

const iota = (length) => Array.from({ length }, (_, i) => i);

/** Multiples of 1/16 in [-2, 2): short sums of their products are exact in float32. */
const vals = (length, seed) => Array.from(sample([length], { seed, kind: 'exact' }).values);

/** A tensor of `vals`. */
const R = (tf, shape, seed = 1) => tf.tensor(vals(tf.util.sizeFromShape(shape), seed), shape);

/** A tensor of 0, 1, 2 and so on. */
const seq = (tf, shape, dtype = 'float32') =>
  tf.tensor(iota(tf.util.sizeFromShape(shape)), shape, dtype);

const i32 = (tf, values, shape) => tf.tensor(values, shape, 'int32');

/** Fits a sequential model from fixed weights; returns its loss curve and its final weights. */
async function train(tf, layers, x, y, { epochs = 3, optimizer = tf.train.sgd(0.02) } = {}) {
  const model = tf.sequential({ layers });
  // A moving variance must stay positive.
  const initial = ({ shape, name }, i) =>
    name.includes('variance') ? tf.ones(shape) : tf.mul(R(tf, shape, 50 + i), 0.2);
  model.setWeights(model.weights.map(initial));
  model.compile({ optimizer, loss: 'meanSquaredError' });
  const fit = await model.fit(x, y, { epochs, shuffle: false, batchSize: x.shape[0], verbose: 0 });
  optimizer.dispose();
  // The momentum optimizer forgets to free its learning rate.
  optimizer.c?.dispose();
  return [fit.history.loss, ...model.getWeights()];
}

/** Output, input gradient and filter gradient of a one-row dilation, for dy = 1, 2, 3 and so on. */
function dilate(tf, row, taps, pad, dilation = 1) {
  const inputs = [tf.tensor(row, [1, 1, row.length, 1]), tf.tensor(taps, [1, taps.length, 1])];
  const op = (x, filter) => tf.dilation2d(x, filter, 1, pad, [1, dilation]);
  const y = op(...inputs);
  return [y, ...tf.grads(op)(inputs, tf.add(seq(tf, y.shape), 1))];
}

async function outputsOn(backend, run) {
  await tf.setBackend(backend);
  return snapshots(await run(tf));
}

/**
 * Declares a test for each `{what, run, expected}`. `run(tf)` returns a list of tensors or flat
 * lists. They must match the cpu backend's or, where that is wrong, the flat lists in `expected`.
 */
function testCases(cases) {
  for (const { what, run, expected, tolerance = 1e-4 } of cases) {
    test(what, async () => {
      const wanted = expected ?? (await outputsOn('cpu', run));
      expectEachValues(await outputsOn('wasm', run), wanted, { tolerance });
    });
  }
}

module.exports = { builders: { R, dilate, i32, iota, seq, train, vals }, testCases };

// A small plan with every kind of step, recorded and run through the flat exports.
const { load } = require('tfjs-wasm-kernels/module');
const { build } = require('../../support/builds.cjs');

const SIDE = 4;
const CHANNELS = 4;
const COUNT = SIDE * SIDE * CHANNELS;
const WINDOW = {
  ...{ inH: SIDE + 2, outH: SIDE, strideH: 1, dilationH: 1, filterH: 3, padTop: 0 },
  ...{ inW: SIDE + 2, outW: SIDE, strideW: 1, dilationW: 1, filterW: 3, padLeft: 0 },
};

async function loadPlanExample() {
  const instance = await load({ build, threads: 1 });
  const { kernels, wasm, createTensor } = instance;
  const floats = (length) =>
    createTensor(
      'float32',
      Array.from({ length }, (_, i) => (i % 5) - 1),
    );
  const [x, filter, scales, gains] = [COUNT, 9 * CHANNELS ** 2, CHANNELS, CHANNELS].map(floats);
  const [planes, padded] = [36 * CHANNELS, 36 * CHANNELS].map(floats);
  const [sums, scaled, out] = [COUNT, COUNT, COUNT].map(floats);
  const [indices, picked] = [createTensor('int32', [3, 0]), floats(2)];
  const shape = [1, SIDE, SIDE, CHANNELS];
  const geometry = { layout: 'nhwc', batch: 1, inChannels: CHANNELS, outChannels: CHANNELS };

  function calls() {
    // With channels first, for a while.
    kernels.Transpose(x, sums, shape, [0, 3, 1, 2]);
    kernels.Concat([sums], scaled, 1);
    kernels.PadV2(scaled, planes, shape, [0, 0, 1, 1], [0, 0, 1, 1], 0);
    kernels.Transpose(planes, padded, [1, CHANNELS, SIDE + 2, SIDE + 2], [0, 2, 3, 1]);
    kernels.Conv2D(padded, filter, sums, { ...geometry, window: WINDOW });
    kernels.Exp(scales, gains);
    kernels.Multiply(sums, gains, scaled, shape, [CHANNELS], shape);
    kernels.Add(scaled, x, sums, shape, shape, shape);
    kernels.Transpose(sums, out, shape, [0, 2, 1, 3]);
    kernels.GatherV2(out, indices, picked, 1, 1, COUNT, 2, 1);
  }
  /** The address and length of a list. */
  const list = (ids) => [wasm._tensor_data(createTensor('int32', ids)), ids.length];
  const ids = [[x, indices], [filter], [out, picked]];
  const outputs = () => ids[2].map((id) => [...instance.readTensor(id)]);
  const clearOutputs = () =>
    outputs().forEach((values, i) => instance.writeTensor(ids[2][i], values.fill(0)));
  return { instance, wasm, calls, ids, list, lists: ids.flatMap(list), outputs, clearOutputs };
}

module.exports = { loadPlanExample };

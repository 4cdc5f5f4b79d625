// No change to a tensor leaves a packed copy of its old values in use.
const { expectValues, sample, tf, useBackend } = require('../support/index.cjs');
const { SIZES } = require('./programs/index.cjs');
const { attempt, describeCall } = require('./raw/attempt.cjs');
const { recordCalls } = require('./raw/record.cjs');
const { sameOutputs, withStaged } = require('./raw/staged-call.cjs');
const { DTYPES, bytesOf, negated } = require('./raw/tensors.cjs');

useBackend();

test.each(['tiny', 'deep'])(
  'every entry point sees a write to each input, at a %s size',
  (size) => {
    const { wasm } = tf.backend();
    const isStale = (call, index) => {
      const changed = negated(call.args[index]);
      const expected = attempt(wasm, { ...call, args: call.args.with(index, changed) }).result;
      return withStaged(wasm, call, (staged) => {
        const { flatName } = call.entryPoint.parameters[index];
        const { id } = staged.tensors.find(({ name }) => name === flatName);
        staged.run();
        bytesOf(wasm, id).set(changed.bytes);
        wasm._tensor_written(id);
        return !sameOutputs(staged.run(0x11), expected);
      });
    };
    const stale = [...recordCalls(SIZES[size]).values()]
      .flat()
      .flatMap((call) =>
        call.entryPoint.parameters
          .filter(
            ({ isOutput }, i) =>
              !isOutput && call.args[i].dtype === DTYPES.float32 && isStale(call, i),
          )
          .map(({ flatName }) => `${call.entryPoint.name}'s ${flatName}, in ${describeCall(call)}`),
      );
    expect(stale).toEqual([]);
  },
);

const image = () => sample([1, 12, 12, 32]).tensor();
const matrix = () => sample([24, 32]).tensor();
const fixed = new Map();
/** The same tensor throughout a test, so that what is cached for it lives on. */
const constant = (shape) =>
  fixed.get(`${shape}`) ?? fixed.set(`${shape}`, sample(shape).tensor()).get(`${shape}`);
afterEach(() => fixed.clear());

const fusedConv2d = (operands) =>
  tf.fused.conv2d({ x: image(), strides: 1, pad: 'same', ...operands });

describe.each([
  ['a pointwise convolution', [1, 1, 32, 32], (w) => tf.conv2d(image(), w, 1, 'same')],
  ['a 3x3 convolution', [3, 3, 32, 32], (w) => tf.conv2d(image(), w, 1, 'same')],
  ['a strided convolution', [3, 3, 32, 32], (w) => tf.conv2d(image(), w, 2, 'same')],
  [
    'the bias of a convolution',
    [32],
    (bias) => fusedConv2d({ filter: constant([2, 2, 32, 32]), bias }),
  ],
  [
    'a transposed convolution',
    [2, 2, 8, 32],
    (w) => tf.conv2dTranspose(image(), w, [1, 24, 24, 8], 2, 'same'),
  ],
  ['a depthwise convolution', [3, 3, 32, 1], (w) => tf.depthwiseConv2d(image(), w, 1, 'same')],
  ['a dilation', [3, 3, 32], (w) => tf.dilation2d(image(), w, 1, 'same')],
  ['a product', [32, 20], (w) => tf.matMul(matrix(), w)],
  ['a transposed product', [20, 32], (w) => tf.matMul(matrix(), w, false, true)],
  [
    'the bias of a product',
    [20],
    (bias) => tf.fused.matMul({ a: matrix(), b: constant([32, 20]), bias }),
  ],
])('%s follows weights that are', (_, shape, op) => {
  const [old, changed] = [2, 3].map((seed) => sample(shape, { seed }));

  /** Twice, in case weights are packed only once they prove to be constant. */
  function used(weights) {
    op(weights);
    op(weights);
    return weights;
  }
  function expectChanged(weights) {
    const expected = op(changed.tensor());
    // Weights that are not kept may take another path. Stale ones would be off by the whole.
    const absolute = 2 ** -18 * tf.max(tf.abs(expected)).arraySync();
    expectValues(op(weights), expected, { tolerance: { absolute } });
  }

  test('disposed, with others made in their place', () => {
    used(old.tensor()).dispose();
    expectChanged(changed.tensor());
  });

  test('reassigned', () => {
    const weights = used(tf.variable(old.tensor()));
    weights.assign(changed.tensor());
    expectChanged(weights);
  });

  test('written through a view, even one taken earlier', () => {
    const weights = used(old.tensor());
    const view = tf.backend().typedArrayFromHeap(weights);
    used(weights);
    view.set(changed.values);
    expectChanged(weights);
  });

  test("overwritten as a call's output", () => {
    const weights = used(old.tensor());
    tf.backend().kernels.Neg(tf.neg(changed.tensor()), weights);
    expectChanged(weights);
  });
});

const { tensor } = require('../support/files.cjs');
const {
  call,
  expectErrors,
  expectResults,
  list,
  reals,
  useComparison,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

test('norms', () => {
  const x = reals(2, 6, 3, 5);
  const perChannel = list(4, () => wholes('float32', [6], 1, 9));
  return expectSameAsPeer([
    ...['Softmax', 'LogSoftmax', 'Hardmax'].flatMap((op) => [
      call(op, [x], { opset: 11 }),
      call(op, [x], { axis: 1 }),
      call(op, [reals(0, 3)]),
      call(op, [reals(3, 0)]),
    ]),
    call('BatchNormalization', [x, ...perChannel], { opset: 7, spatial: 1 }),
    call('BatchNormalization', [reals(4, 6), ...perChannel]),
    call('InstanceNormalization', [x, reals(6), reals(6)]),
    call('GroupNormalization', [x, reals(6), reals(6)], { num_groups: 2 }),
    call('LayerNormalization', [x, reals(3, 5), reals(3, 5)], { axis: 2, outputs: 3 }),
    call('LayerNormalization', [reals(2, 0, 5), reals(5)]),
    call('SimplifiedLayerNormalization', [x, reals(5)], { axis: -1, epsilon: 0.01, stash_type: 1 }),
    call('RMSNormalization', [x, reals(3, 5)], { axis: -2, opset: 23 }),
    call('LpNormalization', [x], { axis: 1, p: 1 }),
    call('MeanVarianceNormalization', [x]),
  ]);
});

test('LogSoftmax of float16', () => {
  const [one, minusLogOfTwo] = [0x3c00, 0xb98c];
  return expectResults([
    [
      call('LogSoftmax', [tensor('float16', [40, 2], () => one)]),
      tensor('float16', [40, 2], () => minusLogOfTwo),
    ],
  ]);
});

test('parameters that do not fit are errors', () =>
  expectErrors([
    [call('LayerNormalization', [reals(4, 1), reals(4)]), /does not broadcast to/],
    [call('RMSNormalization', [reals(1, 4), reals(3, 4)], { opset: 23 }), /does not broadcast to/],
    [
      call('GroupNormalization', [reals(1, 6, 2), reals(2), reals(2)], { num_groups: 2 }),
      /must have \[6\]/,
    ],
  ]));

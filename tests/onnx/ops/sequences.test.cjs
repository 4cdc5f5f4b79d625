const {
  call,
  draws,
  expectErrors,
  int,
  list,
  maybe,
  oneOf,
  reals,
  scalar,
  useComparison,
  vector,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

const ACTIVATIONS = [
  ['Sigmoid'],
  ['Tanh'],
  ['Softsign'],
  ['HardSigmoid', 0.3, 0.4],
  ['ScaledTanh', 0.7, 1.2],
  ['Affine', 0.2, 0.1],
  ['LeakyRelu', 0.1],
];

function activations(count) {
  const chosen = list(count, () => oneOf(...ACTIVATIONS));
  const [names, alphas, betas] = list(3, (i) => chosen.flatMap((each) => each[i] ?? []));
  return {
    activations: names,
    activation_alpha: alphas.length > 0 ? alphas : undefined,
    activation_beta: betas.length > 0 ? betas : undefined,
  };
}

test.each([
  ['RNN', 1, 1, () => ({})],
  ['GRU', 3, 2, () => ({ linear_before_reset: int(0, 1) })],
  ['LSTM', 4, 3, () => ({ input_forget: int(0, 1), outputs: 3 })],
])('%s', (op, gates, functions, more) =>
  expectSameAsPeer(
    draws(24, () => {
      const direction = oneOf('forward', 'reverse', 'bidirectional');
      const ways = direction === 'bidirectional' ? 2 : 1;
      const [steps, batch, width, units] = list(4, () => int(1, 4));
      const state = () => maybe(reals(ways, batch, units));
      const inputs = [
        reals(steps, batch, width),
        reals(ways, gates * units, width),
        reals(ways, gates * units, units),
        maybe(reals(ways, 2 * gates * units)),
        maybe(wholes('int32', [batch], 0, steps)),
        state(),
        ...(op === 'LSTM' ? [state(), maybe(reals(ways, 3 * units))] : []),
      ];
      return call(op, inputs, {
        direction,
        hidden_size: units,
        clip: maybe(0.6),
        outputs: 2,
        ...maybe(activations(op === 'RNN' ? 0 : ways * functions)),
        ...(op === 'RNN' && { activations: list(ways, () => oneOf('Tanh', 'Relu', 'Sigmoid')) }),
        ...more(),
      });
    }),
  ),
);

test.each([
  ['LSTM', 4],
  ['GRU', 3],
])('%s of more steps than one plan holds', (op, gates) =>
  expectSameAsPeer([
    call(
      op,
      [
        reals(2000, 1, 2),
        reals(2, gates * 2, 2),
        reals(2, gates * 2, 2),
        reals(2, gates * 4),
        vector('int32', 1990),
      ],
      {
        direction: 'bidirectional',
        hidden_size: 2,
        outputs: 2,
      },
    ),
  ]),
);

test('lengths that do not fit are errors', () => {
  const layer = (...lengths) =>
    call('RNN', [
      reals(3, 2, 1),
      reals(1, 1, 1),
      reals(1, 1, 1),
      undefined,
      vector('int32', ...lengths),
    ]);
  return expectErrors([
    [layer(3, 3, 3), /sequence_lens/],
    [layer(3, 4), /index|indices/],
    [layer(-1, 3), /index|indices/],
  ]);
});

test('STFT and DFT', () =>
  expectSameAsPeer(
    draws(10, () => {
      const [length, parts] = [oneOf(8, 20, 15), int(1, 2)];
      const signal = reals(int(1, 2), int(20, 50), parts);
      const onesided = parts === 1 ? int(0, 1) : 0;
      return [
        call(
          'STFT',
          [
            reals(...signal.shape.slice(0, 2), 1),
            scalar('int64', int(1, 9)),
            maybe(reals(length)),
            scalar('int64', length),
          ],
          { onesided },
        ),
        call('DFT', [signal, maybe(scalar('int64', oneOf(16, 64)))], {
          opset: 17,
          onesided,
          inverse: onesided ? 0 : int(0, 1),
        }),
      ];
    }).flat(),
  ));

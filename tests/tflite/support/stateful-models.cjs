// Models with subgraphs, or with a state that one run leaves to the next.
const {
  fed,
  float,
  floats,
  int,
  op,
  RELU,
  TANH,
  tensor,
  variable,
  weights,
} = require('./files.cjs');

const [BATCH, STEPS, INPUTS, CELLS] = [2, 5, 3, 4];

/** The 17 parameters of an LSTM, and its two states. */
function lstmOperands({ coupled, peepholes, outputs: projected }) {
  const outputs = projected ?? CELLS;
  const gates = (count, ...shape) =>
    Array.from({ length: count }, (_, i) => (coupled && i === 0 ? undefined : weights(...shape)));
  const parameters = [
    ...gates(4, CELLS, INPUTS),
    ...gates(4, CELLS, outputs),
    ...(peepholes ? gates(3, CELLS) : Array(3).fill(undefined)),
    ...gates(4, CELLS),
    ...(projected ? [weights(outputs, CELLS), weights(outputs)] : [undefined, undefined]),
  ];
  return {
    parameters,
    states: [variable(BATCH, outputs), variable(BATCH, CELLS)],
    gains: gates(4, CELLS),
  };
}

const sequence = (timeMajor) =>
  timeMajor ? floats(STEPS, BATCH, INPUTS) : floats(BATCH, STEPS, INPUTS);

function sequenceLstm(form, options) {
  const { parameters, states, gains } = lstmOperands(form);
  const inputs = [
    sequence(options?.timeMajor),
    ...parameters,
    ...states,
    ...(form.normalized ? gains : []),
  ];
  return op('UNIDIRECTIONAL_SEQUENCE_LSTM', inputs, {
    UnidirectionalSequenceLSTM: { fusedActivationFunction: TANH, ...options },
  });
}

function bidirectionalLstm(mergeOutputs, timeMajor) {
  const [forward, backward] = [lstmOperands({}), lstmOperands({ peepholes: true })];
  const inputs = [
    sequence(timeMajor),
    ...forward.parameters,
    ...backward.parameters,
    ...forward.states,
    ...backward.states,
    ...Array(9).fill(undefined),
  ];
  const options = {
    BidirectionalSequenceLSTM: { fusedActivationFunction: TANH, mergeOutputs, timeMajor },
  };
  return op(
    'BIDIRECTIONAL_SEQUENCE_LSTM',
    inputs,
    options,
    Array(mergeOutputs ? 1 : 2).fill('float32'),
  );
}

const rnnOperands = () => [
  weights(CELLS, INPUTS),
  weights(CELLS, CELLS),
  weights(CELLS),
  variable(BATCH, CELLS),
];
/** It has more steps than one plan holds. Small gains keep its rounding from growing. */
function longLstm() {
  const { parameters, states, gains } = lstmOperands({ outputs: 3 });
  const inputs = [
    floats(BATCH, 700, INPUTS),
    ...parameters,
    ...states,
    ...gains.map((gain) => ({ ...gain, data: gain.data.map((x) => x / 8) })),
  ];
  return op('UNIDIRECTIONAL_SEQUENCE_LSTM', inputs, {
    UnidirectionalSequenceLSTM: { fusedActivationFunction: TANH },
  });
}

const oneStep = lstmOperands({ peepholes: true });

const recurrent = {
  'a sequence LSTM': sequenceLstm({}),
  'one with its steps first, and a limit on its cell': sequenceLstm(
    {},
    { timeMajor: true, cellClip: 0.2 },
  ),
  'one with peepholes and a projection': sequenceLstm(
    { peepholes: true, outputs: 3 },
    { projClip: 0.3 },
  ),
  'one with coupled gates': sequenceLstm(
    { coupled: true, peepholes: true },
    { fusedActivationFunction: RELU },
  ),
  'one with a layer norm': sequenceLstm({ normalized: true, peepholes: true }),
  'one with both': sequenceLstm({ normalized: true, coupled: true }),
  'a bidirectional LSTM': bidirectionalLstm(false, true),
  'one that merges its outputs': bidirectionalLstm(true, false),
  'one step of an LSTM': op(
    'LSTM',
    [floats(BATCH, INPUTS), ...oneStep.parameters, ...oneStep.states],
    { LSTM: { fusedActivationFunction: TANH } },
  ),
  'one step of an RNN': op('RNN', [floats(BATCH, INPUTS), ...rnnOperands()], {
    RNN: { fusedActivationFunction: RELU },
  }),
  'a sequence RNN': op('UNIDIRECTIONAL_SEQUENCE_RNN', [sequence(false), ...rnnOperands()], {
    SequenceRNN: { fusedActivationFunction: TANH },
  }),
  'a bidirectional RNN': op(
    'BIDIRECTIONAL_SEQUENCE_RNN',
    [sequence(true), ...rnnOperands(), ...rnnOperands(), undefined, undefined, undefined],
    {
      BidirectionalSequenceRNN: {
        fusedActivationFunction: TANH,
        timeMajor: true,
        mergeOutputs: true,
      },
    },
  ),
  SVDF: op(
    'SVDF',
    [floats(BATCH, INPUTS), weights(6, INPUTS), weights(6, 4), weights(3), variable(BATCH, 24)],
    { SVDF: { rank: 2, fusedActivationFunction: RELU } },
  ),
};

/** A subgraph of a function of tensors like `given`. */
function subgraphOf(given, compute) {
  const inputs = given.map(({ dtype, shape }) => ({ dtype, shape }));
  return { inputs, outputs: [compute(...inputs)].flat() };
}

const likeEach = (tensors) => tensors.map(({ dtype, shape }) => ({ dtype, shape }));

function branching(truth) {
  const given = [floats(3), weights(3)];
  const choice = op(
    'IF',
    [fed(tensor('bool', [1], [truth])), ...given],
    { If: { thenSubgraphIndex: 1, elseSubgraphIndex: 2 } },
    'float32',
  );
  return {
    subgraphs: [
      choice,
      ...['ADD', 'MUL'].map((name) => subgraphOf(given, (a, b) => op(name, [a, b]))),
    ],
  };
}

const looping = (initial, condition, body, more) => ({
  subgraphs: [
    {
      outputs: op(
        'WHILE',
        initial,
        { While: { condSubgraphIndex: 1, bodySubgraphIndex: 2 } },
        likeEach(initial),
      ).filter(({ dtype }) => dtype !== 'resource'),
      effects: more?.effects,
    },
    subgraphOf(initial, condition),
    subgraphOf(initial, body),
    ...(more?.subgraphs ?? []),
  ],
});

const less = (a, b) => op('LESS', [a, b], {}, 'bool');
const next = (i) => op('ADD', [i, int(1)]);
const handle = (sharedName) =>
  op('VAR_HANDLE', [], { VarHandle: { container: '', sharedName } }, 'resource');
const assign = (resource, value) => op('ASSIGN_VARIABLE', [resource, value], {}, []);
const read = (resource) => op('READ_VARIABLE', [resource], {}, { dtype: 'float32', shape: [3] });
const callOnce = (initSubgraphIndex) =>
  op('CALL_ONCE', [], { CallOnce: { initSubgraphIndex } }, []);

/** Gives the total before and after it has added its input, times a gain that no run changes. */
function accumulating() {
  const total = handle('total');
  const before = read(total);
  const sum = op('ADD', [before, op('MUL', [floats(3), read(handle('gain'))])]);
  return {
    subgraphs: [
      { effects: [callOnce(1), assign(total, sum)], outputs: [before, read(total)] },
      { effects: ['total', 'gain'].map((name) => assign(handle(name), weights(3))), outputs: [] },
    ],
  };
}

const composed = [floats(3), floats(3)];

const control = {
  'IF, when true': branching(1),
  'IF, when false': branching(0),
  'WHILE with a counter': looping(
    [int(0), floats(3)],
    (i) => less(i, int(4)),
    (i, x) => [next(i), op('TANH', [op('ADD', [x, weights(3)])])],
  ),
  'WHILE that goes by its data': looping(
    [fed(float(1.5))],
    (x) => less(x, float(100)),
    (x) => op('MUL', [x, x]),
  ),
  'WHILE that never goes round': looping(
    [fed(int(7)), floats(3)],
    (i) => less(i, int(4)),
    (i, x) => [next(i), op('NEG', [x])],
  ),
  'WHILE that swaps its values, and grows one': looping(
    [int(0), floats(2), floats(2)],
    (i) => less(i, int(3)),
    (i, a, b) => [next(i), op('NEG', [b]), op('CONCATENATION', [a, b], { Concatenation: {} })],
  ),
  'WHILE that reads a variable': looping(
    [int(0), handle('gain'), floats(3)],
    (i) => less(i, int(3)),
    (i, gain, x) => [next(i), gain, op('MUL', [x, read(gain)])],
    {
      effects: [callOnce(3)],
      subgraphs: [{ effects: [assign(handle('gain'), weights(3))], outputs: [] }],
    },
  ),
  'a composite': {
    subgraphs: [
      op(
        'STABLEHLO_COMPOSITE',
        composed,
        {
          StableHLOComposite: {
            name: 'gate',
            decompositionSubgraphIndex: 1,
            compositeAttributes: { $map: {} },
          },
        },
        { dtype: 'float32', shape: [3] },
      ),
      subgraphOf(composed, (a, b) => op('MUL', [a, op('LOGISTIC', [b])])),
    ],
  },
  'resource variables': accumulating(),
};

module.exports = { control, handle, less, longLstm, looping, read, recurrent, subgraphOf };

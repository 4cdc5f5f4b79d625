const { ints, modelFile, node, tensor } = require('../support/files.cjs');
const { withModel } = require('../support/models.cjs');
const {
  call,
  draws,
  expectResults,
  int,
  list,
  maybe,
  oneOf,
  reals,
  runCalls,
  scalar,
  useComparison,
  vector,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

const [FLOAT32, UINT8, INT8, INT16, INT32, INT64, BOOL, FLOAT16] = [1, 2, 3, 5, 6, 7, 9, 10];

test.each(['float32', 'int32', 'int64'])('binary ops of %s', (dtype) =>
  expectSameAsPeer(
    [3, 30].flatMap((size) => {
      const a = wholes(dtype, [3, size], -50, 50);
      const b = tensor(dtype, [size], () => oneOf(-1, 1) * int(1, 9));
      return [
        ...['Add', 'Sub', 'Mul', 'Div', 'Max', 'Min', 'Equal', 'Less', 'GreaterOrEqual'].map((op) =>
          call(op, [a, b]),
        ),
        call('Mod', [a, b], { fmod: 1 }),
        call('Mod', [a, b], { fmod: +(dtype === 'float32') }),
        call('Pow', [b, wholes('int64', [3, 1], 0, 5)]),
        call('Clip', [a, undefined, scalar(dtype, 7)]),
        call('MatMul', [a, b]),
        ...['Abs', 'Neg', 'Sign'].map((op) => call(op, [a])),
      ];
    }),
  ),
);

test('reductions', () =>
  expectSameAsPeer([
    ...draws(50, () => {
      const op = oneOf('Sum', 'Mean', 'Max', 'Min', 'L1', 'SumSquare');
      const x = wholes(
        oneOf('float32', 'int32', 'int64'),
        list(int(1, 3), () => int(1, 6)),
        -9,
        9,
      );
      const [axes, keepdims] = [maybe([int(-x.shape.length, 0)]), int(0, 1)];
      return oneOf(
        call(`Reduce${op}`, [x], { opset: 11, axes, keepdims }),
        call(`Reduce${op}`, [x, axes && ints(...axes)], { keepdims }),
      );
    }),
    ...['Sum', 'Prod', 'Max', 'LogSumExp'].map((op) => call(`Reduce${op}`, [reals(3, 0), ints(1)])),
    call('ReduceProd', [ints()]),
    call('ReduceMax', [wholes('bool', [30, 3], 0, 1), ints(1)]),
    call('CumSum', [wholes('int64', [9, 9], -9, 9), scalar('int32', -2)], {
      exclusive: 1,
      reverse: 1,
    }),
  ]));

test('casts', () =>
  expectSameAsPeer([
    ...[UINT8, INT8, INT16, INT32, BOOL, FLOAT32].flatMap((to) => [
      call('Cast', [ints(300, -1, 0, -70000)], { to }),
      call('Cast', [wholes('int32', [70], -70000, 70000)], { to }),
    ]),
    ...[INT8, INT64, BOOL, FLOAT16].map((to) =>
      call('Cast', [vector('float32', -1.7, -0, 0.3, 99.9)], { to }),
    ),
    call('Cast', [vector('float32', NaN, Infinity)], { to: BOOL }),
  ]));

test('bounds beyond int32', () =>
  expectSameAsPeer(
    ['Less', 'Equal', 'GreaterOrEqual'].map((op) =>
      call(op, [wholes('int64', [70, 1], -2e9, 2e9), ints(2n ** 63n - 1n, -(2n ** 40n))]),
    ),
  ));

test('narrow integers wrap', () =>
  expectResults([
    [call('Add', [vector('uint8', 200, 1), vector('uint8', 100)]), vector('uint8', 44, 101)],
    [call('Mul', [vector('int32', 2 ** 30 + 1), vector('int32', 4)]), vector('int32', 4)],
    [call('BitwiseNot', [vector('uint8', 5)]), vector('uint8', 250)],
    [call('BitwiseXor', [vector('int8', -128, 5), vector('int8', -1)]), vector('int8', 127, -6)],
    [
      call('Mod', [vector('int8', -128, 127), vector('int8', 3, -128)], { fmod: 1 }),
      vector('int8', -2, 127),
    ],
    [
      call('Mod', [vector('int32', -(2 ** 31)), vector('int32', 7)], { fmod: 1 }),
      vector('int32', -2),
    ],
    [call('Mod', [vector('uint32', 9), vector('uint32', 7)], { fmod: 1 }), vector('uint32', 2)],
  ]));

test.each([
  ['Add', [ints(2 ** 31 - 1), ints(1)], 2n ** 31n],
  ['Sub', [ints(-(2 ** 31)), ints(1)], -(2n ** 31n) - 1n],
  ['Mul', [ints(2 ** 30 + 1), ints(2 ** 30 + 1)], (2n ** 30n + 1n) ** 2n],
  ['Mul', [vector('uint32', 2 ** 16), vector('uint32', 2 ** 16)], 0],
  ['Div', [ints(-(2 ** 31)), ints(-1)], 2n ** 31n],
  ['Mod', [ints(2 ** 53 - 2), ints(2 ** 53 - 1)], 2n ** 53n - 2n],
  ['Neg', [ints(-(2 ** 31))], 2n ** 31n],
  ['Abs', [ints(-(2 ** 31))], 2n ** 31n],
  ['Pow', [ints(3), ints(21)], 3n ** 21n],
  ['ReduceSum', [ints(2 ** 30, 2 ** 30)], 2n ** 31n],
  ['ReduceProd', [ints(2 ** 16, 2 ** 16)], 2n ** 32n],
  ['MatMul', [ints(2 ** 16), ints(2 ** 16)], 2n ** 32n],
  ['Equal', [ints(2n ** 60n), ints(2n ** 60n + 1n)], 0],
  ['Cast', [vector('float32', 2 ** 40)], 2n ** 40n, { to: INT64 }],
  ['Cast', [ints(2n ** 63n - 1n)], -1, { to: INT32 }],
])('%s of wide integers is exact or throws', async (op, inputs, expected, attributes = {}) => {
  for (const fedCount of [0, 2]) {
    const outcome = await runCalls([call(op, inputs, attributes)], fedCount).then(
      ([[{ data }]]) => data[0],
      ({ message }) =>
        /is computed only from|does not fit 32 bits/.test(message) ? 'refused' : message,
    );
    expect([expected, 'refused']).toContain(outcome);
  }
});

test('a constant that is cast to int32 wraps before it is used', async () => {
  const file = modelFile({
    nodes: [node('Cast', 'wide', 'low', { to: INT32 }), node('Equal', ['low', 'five'], 'y')],
    weights: { wide: ints(2 ** 32 + 5), five: vector('int32', 5) },
    outputs: { y: 'bool' },
  });
  expect([...(await withModel(file, (model) => model.run({}).y.data))]).toEqual([1]);
});

test('a long constant parameter serves runs that later go different ways', async () => {
  const file = modelFile({
    nodes: [
      node('SplitToSequence', ['x', 'sizes'], 'pieces'),
      node('ConcatFromSequence', 'pieces', 'joined', { axis: 0 }),
      node('NonZero', 'joined', 'y'),
    ],
    inputs: { x: 'float32' },
    weights: { sizes: tensor('int64', [70], () => 1) },
    outputs: { y: 'int64' },
  });
  await withModel(file, (model) => {
    for (const count of [2, 5, 1, 2]) {
      const { y } = model.run({ x: tensor('float32', [70], (i) => +(i < count)) });
      expect(Array.from(y.data, Number)).toEqual(list(count, (i) => i));
    }
  });
});

test('Range', () =>
  expectSameAsPeer(
    [
      ['float32', 0.1, 1.1, 0.25],
      ['float32', 0.2, 1.2, 0.5],
      ['float32', 0, 10, 0.1],
      ['int64', 200, -3, -2],
      ['int32', 3, 1, 1],
    ].map(([dtype, ...bounds]) =>
      call(
        'Range',
        bounds.map((bound) => scalar(dtype, bound)),
      ),
    ),
  ));

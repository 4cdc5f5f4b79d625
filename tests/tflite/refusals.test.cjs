// Files that we cannot run, or that are damaged, are refused with their cause.
const { InferenceSession } = require('tfjs-wasm-kernels/onnx');
const { isOurs } = require('../onnx/support/errors.cjs');
const { load } = require('../onnx/support/models.cjs');
const { runHere } = require('./support/compare.cjs');
const { postProcess } = require('./support/detection-models.cjs');
const {
  fed,
  feedsOf,
  floats,
  int,
  ints,
  op,
  SAME,
  table,
  TANH,
  weights,
} = require('./support/files.cjs');
const { useLitert, write } = require('./support/litert.cjs');
const { codes, kind } = require('./support/quantized-models.cjs');
const { pruned, sparse } = require('./support/sparse.cjs');
const { handle, less, looping, read, subgraphOf } = require('./support/stateful-models.cjs');

useLitert();

const named = (name, dtype = 'float32') => ({ name, dtype });
const sum = op('ADD', [floats(4), { ...weights(4), name: 'w' }], {}, named('y'));
const refusalOf = async (model, change) =>
  load(await write(model, change)).then(
    (loaded) => loaded.dispose(),
    ({ message }) => message,
  );

test('one error lists all that is lacking', async () => {
  const x = floats(1, 4, 4, 2);
  const outputs = [
    op('LSH_PROJECTION', [x], {}, named('a')),
    op('LSH_PROJECTION', [x], {}, named('b')),
    op('FlexErf', [x], {}, named('c')),
    op('ADD', [x, x], { Add: { fusedActivationFunction: TANH } }, named('d')),
    op(
      'MAX_POOL_2D',
      [x],
      { Pool2D: { padding: SAME, strideH: 1, filterHeight: 1, filterWidth: 1 } },
      named('e'),
    ),
    op('CAST', [x], {}, named('f', 'float64')),
    op(
      'RESHAPE',
      [{ ...named('g', 'string'), shape: [1], isInput: true }, ints(1)],
      {},
      named('h', 'string'),
    ),
    op('SQRT', [fed(ints(4))], {}, named('i', 'int32')),
  ];
  expect((await refusalOf(outputs)).split('\n')).toEqual([
    'tfjs-wasm-kernels cannot run this model. It lacks:',
    '- tensors of string, in "g" and 1 more',
    '- the op LSH_PROJECTION, in node "a" and 1 more',
    '- the custom op FlexErf, in node "c"',
    '- ADD with the activation TANH, in node "d"',
    '- MAX_POOL_2D with strideW = 0, in node "e"',
    '- tensors of float64, in "f"',
    '- SQRT with int32 as its input 0, in node "i"',
  ]);
});

const spectrum = op('RFFT2D', [floats(2, 4), ints(2, 4)], {}, 'complex64');
const counter = [int(0), handle('total')];
const tensorNamed = ({ subgraphs }, name) =>
  subgraphs[0].tensors.find((each) => each.name === name);
const changeWeights = (fields) => (model) => Object.assign(tensorNamed(model, 'w'), fields);
const changeOperator = (fields) => (model) =>
  Object.assign(model.subgraphs[0].operators[0], fields);
const restored = (more) =>
  op('DEQUANTIZE', [{ ...codes([2, 3], kind('int8', 1)), name: 'w', ...more }], {}, 'float32');

test.each(
  [
    [
      'ADD with complex64 as its input 0',
      op('REAL', [op('ADD', [spectrum, spectrum])], {}, 'float32'),
    ],
    ['outputs of complex64', spectrum],
    ['ADD with int32 as its output 0', op('ADD', [floats(2), floats(2)], {}, 'int32')],
    ['ADD of both float32 and int32', op('ADD', [floats(2), ints(1, 2)])],
    ['ADD without its input 1', op('ADD', [floats(2)])],
    ['TOPK_V2 without its output 1', op('TOPK_V2', [floats(2), int(1)])],
    [
      'FULLY_CONNECTED with weightsFormat = 1',
      op('FULLY_CONNECTED', [floats(1, 2), weights(2, 2)], {
        FullyConnected: { weightsFormat: 1 },
      }),
    ],
    [
      'FULLY_CONNECTED with floats and uint8 weights',
      op('FULLY_CONNECTED', [floats(1, 2), codes([2, 2], kind('uint8', 1))]),
    ],
    ['READ_VARIABLE of a variable that has no value yet', read(handle('total'))],
    ['TFLite_Detection_PostProcess with max_detections = -1', postProcess({ max_detections: -1 })],
    ['TFLite_Detection_PostProcess without y_scale', postProcess({ y_scale: undefined })],
    [
      'WHILE with a body whose outputs do not fit',
      looping(
        [int(0)],
        (i) => less(i, int(2)),
        (i) => op('CAST', [i], {}, 'float32'),
      ),
    ],
    [
      'ASSIGN_VARIABLE in a branch or a loop',
      looping(
        counter,
        (i) => less(i, int(2)),
        (i, total) => [i, total],
      ),
      (model) => {
        const [, , body] = model.subgraphs;
        const opcodeIndex =
          model.operatorCodes.push(table('OperatorCode', { builtinCode: 144 })) - 1;
        body.operators.push(table('Operator', { opcodeIndex, inputs: [1, 0], outputs: [] }));
      },
    ],
    ['weights in another file', sum, changeWeights({ externalBuffer: 1 })],
    [
      'quantisation by blocks',
      restored(),
      (model) =>
        Object.assign(tensorNamed(model, 'w').quantization, {
          detailsType: 2,
          details: table('BlockwiseQuantization'),
        }),
    ],
    ['the op number 999', sum, ({ operatorCodes }) => (operatorCodes[0].builtinCode = 999)],
    [
      'ADD with options of a newer schema',
      sum,
      changeOperator({
        builtinOptionsType: 11,
        builtinOptions: table('Conv2DOptions', { strideH: 1 }),
      }),
    ],
  ].map(([lack, model, change]) => ({ lack, model, change })),
)('it lacks $lack', async ({ lack, model, change }) => {
  expect(await refusalOf(model, change)).toContain(`\n- ${lack}, in `);
});

const packed = { ...sparse(pruned(weights(4, 4), 3)), name: 'w' };
const changeLevel = (change) => (model) => {
  const own = tensorNamed(model, 'w');
  change((own.sparsity = structuredClone(own.sparsity)).dimMetadata[1]);
};

test.each(
  [
    ['its schema has the version 2, not 3', sum, (model) => (model.version = 2)],
    ['it refers to subgraph 0, of 0', sum, (model) => (model.subgraphs = [])],
    ['it refers to tensor 7, of 3', sum, changeOperator({ inputs: [0, 7] })],
    ['it refers to op 1, of 1', sum, changeOperator({ opcodeIndex: 1 })],
    ['it refers to buffer 9, of 2', sum, changeWeights({ buffer: 9 })],
    ['"y" is read before anything writes it', sum, changeOperator({ inputs: [0, 2] })],
    ['"w" is written twice', sum, changeOperator({ outputs: [1] })],
    ['the tensor "w" has the shape [5], but 4 elements', sum, changeWeights({ shape: [5] })],
    ['"w": no tensor can have the shape [-2, -2]', sum, changeWeights({ shape: [-2, -2] })],
    [
      'the tensor "w" has 2 scales, which do not fit its axis 1',
      restored({ scale: [1, 2], axis: 1 }),
    ],
    ['the tensor "w" has a zero point that is no int8', restored({ zeroPoint: 128 })],
    ['the tensor "w" has a scale that is negative or not finite', restored({ scale: -1 })],
    [
      'the indices of the sparse tensor "w" do not fit',
      op('DENSIFY', [packed]),
      changeLevel(({ arrayIndices }) => (arrayIndices.values[0] = 4)),
    ],
    [
      'the indices of the sparse tensor "w" do not fit',
      op('DENSIFY', [packed]),
      changeLevel(({ arraySegments }) => (arraySegments.values[1] = 99)),
    ],
    [
      'the options of a custom op are no flexbuffer map',
      postProcess({}),
      changeOperator({ customOptions: [255, 255, 38, 1] }),
    ],
  ].map(([why, model, change]) => ({ why, model, change })),
)('it is damaged: $why', async ({ why, model, change }) => {
  expect(await refusalOf(model, change)).toContain(`The TFLite file is damaged: ${why}`);
});

test('a file that is cut short is refused, until only padding is missing', async () => {
  const file = await write(sum);
  for (let length = 8; length < file.length - 8; length += 7) {
    await expect(load(file.subarray(0, length))).rejects.toThrow('The TFLite file is damaged');
  }
});

describe('a small file cannot stand for endless work', () => {
  const x = floats(1);
  const call = (decompositionSubgraphIndex, given) =>
    op('STABLEHLO_COMPOSITE', [given], { StableHLOComposite: { decompositionSubgraphIndex } });

  test('by a subgraph that calls itself', async () => {
    expect(await refusalOf(call(0, x))).toBe("The model's subgraphs lie more than 64 deep");
  });

  test('by subgraphs that each call the next twice', async () => {
    const subgraphs = Array.from({ length: 40 }, (_, i) =>
      subgraphOf([x], (a) => call(i + 1, call(i + 1, a))),
    );
    expect(await refusalOf({ subgraphs: [...subgraphs, subgraphOf([x], (a) => a)] })).toMatch(
      /^The model has more than \d+ operators and operands/,
    );
  });

  test('by a sparse tensor of zeros', async () => {
    const refusal = await refusalOf(op('DENSIFY', [{ ...packed, shape: [4, 2 ** 28] }]));
    expect(refusal).toBe("The model's weights are more than 100 times as large as its file");
  });

  test('by many tables that share one list', async () => {
    const COUNT = 1000;
    const file = await write(sum, ({ subgraphs: [{ tensors }] }) => {
      tensors.unshift(
        table('Tensor', { shape: Array(COUNT).fill(1) }),
        ...Array(COUNT).fill(table('Tensor')),
      );
    });
    // The list of tensors is the one of that length. Each of its offsets is made to lead to the first.
    const words = new Int32Array(file.buffer);
    const first = words.indexOf(COUNT + 4) + 1;
    for (let i = 1; i <= COUNT; i++) words[first + i] = words[first] - 4 * i;
    await expect(load(file)).rejects.toThrow('its lists have more items than it has bytes');
  });

  test('by a loop that never ends', async () => {
    const endless = looping(
      [int(0)],
      (i) => less(i, int(2)),
      (i) => i,
    );
    await expect(runHere(await write(endless), [[]])).rejects.toThrow(
      /may go round \d+ times at most/,
    );
  });
});

test.each([
  ['a negative index', op('GATHER', [weights(3, 2), fed(ints(0, -1))], { Gather: {} }), /-1/],
  [
    'a slice that leaves its tensor',
    op('SLICE', [floats(4), fed(ints(2)), ints(3)], {}, named('y')),
    'SLICE node "y": [3] from [2] leaves [4]',
  ],
  [
    'a segment that is not there',
    op('UNSORTED_SEGMENT_SUM', [floats(2), fed(ints(0, 2)), int(2)]),
    /TensorScatterReduce/,
  ],
])('a run refuses %s', async (_, model, message) => {
  const error = await runHere(await write(model), [feedsOf(model)]).catch((cause) => cause);
  expect(isOurs(error)).toBe(true);
  expect(error.message).toMatch(message);
});

test("onnxruntime's interface says where a TFLite file goes", async () => {
  await expect(InferenceSession.create(await write(sum))).rejects.toThrow(
    'The file is a TFLite model, which loadModel of tfjs-wasm-kernels/model runs',
  );
});

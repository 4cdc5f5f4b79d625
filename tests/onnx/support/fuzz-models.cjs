// Good models for the fuzzer to change, which between them have ops of every family.
const { ints, node, real, tensor } = require('./files.cjs');
const { floats, scalar } = require('./plain.cjs');

const waves = (...shape) => tensor('float32', shape, (i) => Math.sin(i + 1));
const sizes = (...shape) => tensor('float32', shape, (i) => 1 + (i % 3));
const indices = (dtype, ...shape) => tensor(dtype, shape, (i) => i % 2);

/**
 * Each row is an op, its inputs, its attributes and how many outputs it has. An input is a weight, ''
 * for none, or a name: of a feed, or of the first output of the row with that number.
 */
function model(feeds, rows, opset = 23) {
  const weights = [];
  const nameOf = (input) =>
    input.data ? `w${weights.push([`w${weights.length}`, input]) - 1}` : `${input}`;
  const nodes = rows.map(([op, inputs, attributes, count = 1], row) => {
    const outputs = Array.from({ length: count }, (_, i) => (i === 0 ? `${row}` : `${row}.${i}`));
    return node(op, inputs.map(nameOf), outputs, attributes);
  });
  const outputs = nodes
    .filter(({ opType }) => !/^(SplitTo)?Sequence(?!At|Length)/.test(opType))
    .flatMap(({ output }) => output.map((name) => [name, 'float32']));
  const inputs = Object.entries(feeds).map(([name, { dtype }]) => [name, dtype]);
  return { feeds, opset, inputs, weights, nodes, outputs };
}

const branch = (op) => ({ nodes: [node(op, 'x', 'z')], outputs: { z: 'float32' } });
const [image, tokens] = [{ x: waves(1, 4, 6, 6) }, { x: waves(2, 3, 8) }];

module.exports = {
  arithmetic: model({ ...tokens, n: ints(7, -2, 3) }, [
    ['Add', ['x', waves(8)]],
    ['Pow', [0, floats(2.5)]],
    ['Less', [0, 'x']],
    ['Where', [2, 'x', floats(0)]],
    ['Clip', [3, scalar('float32', -1), scalar('float32', 0.5)]],
    ['Cast', [4], { to: 3 }],
    ['Mod', ['n', ints(4)], { fmod: 1 }],
    ['Div', ['n', ints(2)]],
    ['BitwiseXor', [6, 7]],
    ['Max', ['x', 0, 3]],
    ['Gelu', ['x'], { approximate: 'tanh' }],
    ['PRelu', ['x', waves(3, 1)]],
    ['HardSigmoid', ['x'], { alpha: 0.3 }],
  ]),
  shapes: model(tokens, [
    ['Shape', ['x'], { start: 1 }],
    ['Concat', [ints(-1), 0], { axis: 0 }],
    ['Reshape', ['x', 1], { allowzero: 0 }],
    ['Unsqueeze', [2, ints(1)]],
    ['Expand', [3, ints(2, 2, 3, 8)]],
    ['Squeeze', [3, ints(1)]],
    ['Flatten', [4], { axis: 2 }],
    ['ConstantOfShape', [0], { value: floats(2) }],
    ['Size', ['x']],
    ['Range', [scalar('int64', 1), 8, scalar('int64', 5)]],
    ['EyeLike', [7], { k: 1, dtype: 6 }],
    ['Constant', [], { value_ints: [2, 3] }],
  ]),
  copies: model(image, [
    ['Transpose', ['x'], { perm: [0, 2, 3, 1] }],
    ['Slice', [0, ints(5, 1), ints(0, 4), ints(1, 2), ints(-2, 1)]],
    ['Split', ['x', ints(1, 3)], { axis: 1 }, 2],
    ['Split', ['x'], { axis: 2, num_outputs: 3 }, 3],
    ['Tile', [1, ints(1, 2, 1, 2)]],
    ['Pad', ['x', ints(1, 2, 0, 1), '', ints(2, 3)], { mode: 'reflect' }],
    ['Pad', ['x', ints(0, 0, 1, -1, 0, 1, 0, 2), scalar('float32', 1)]],
    ['DepthToSpace', ['x'], { blocksize: 2, mode: 'CRD' }],
    ['SpaceToDepth', ['x'], { blocksize: 3 }],
    ['CenterCropPad', ['x', ints(4, 9)], { axes: [2, 3] }],
  ]),
  indexing: model({ ...tokens, at: indices('int64', 2, 2) }, [
    ['Gather', ['x', 'at'], { axis: 1 }],
    ['GatherElements', ['x', indices('int64', 2, 3, 2)], { axis: 2 }],
    ['GatherND', ['x', 'at'], { batch_dims: 0 }],
    ['ScatterND', ['x', 'at', 2], { reduction: 'add' }],
    ['ScatterElements', ['x', indices('int32', 2, 3, 2), 1], { axis: 2, reduction: 'max' }],
    ['OneHot', ['at', scalar('int64', 3), floats(0, 1)], { axis: 1 }],
    ['Trilu', ['x', scalar('int64', 1)], { upper: 0 }],
    ['NonZero', ['at']],
    ['Compress', ['x', indices('bool', 3)], { axis: 1 }],
    ['ReverseSequence', ['x', ints(2, 3)], { batch_axis: 0, time_axis: 1 }],
  ]),
  searches: model({ ...tokens, boxes: waves(2, 8, 4) }, [
    ['ReduceMean', ['x', ints(0, 2)], { keepdims: 0 }],
    ['ReduceLogSumExp', ['x', ints(1)], { noop_with_empty_axes: 1 }],
    ['ArgMax', ['x'], { axis: 2, select_last_index: 1 }],
    ['CumSum', ['x', scalar('int32', 1)], { reverse: 1, exclusive: 1 }],
    ['TopK', ['x', ints(2)], { axis: 1, largest: 0 }, 2],
    ['Unique', [2], { sorted: 0 }, 4],
    ['NonMaxSuppression', ['boxes', 'x', ints(3), floats(0.5), floats(0)], { center_point_box: 1 }],
  ]),
  products: model(tokens, [
    ['MatMul', ['x', waves(8, 12)]],
    ['Gemm', [waves(8, 3), waves(4, 8), waves(4)], { transA: 1, transB: 1, alpha: 0.5 }],
    ['Einsum', ['x', 0], { equation: '...ij,...ik->...jk' }],
    ['com.microsoft.FusedMatMul', ['x', 'x'], { transB: 1, alpha: 0.5 }],
    ['Softmax', [3], { axis: 1 }],
    ['Hardmax', [3]],
    ['LayerNormalization', ['x', waves(8), waves(8)], { axis: 2, epsilon: 0.1 }, 3],
    ['RMSNormalization', ['x', waves(8)]],
    ['com.microsoft.SkipLayerNormalization', ['x', 6, waves(8), waves(8)]],
  ]),
  convolutions: model(image, [
    ['Conv', ['x', waves(6, 2, 3, 3), waves(6)], { group: 2, pads: [1, 1, 1, 1], strides: [1, 2] }],
    ['BatchNormalization', [0, waves(6), waves(6), waves(6), sizes(6)]],
    ['ConvTranspose', [1, waves(6, 2, 2, 2)], { strides: [2, 2], output_padding: [1, 0] }],
    ['Conv', ['x', waves(4, 1, 2, 3)], { group: 4, dilations: [2, 1], auto_pad: 'SAME_UPPER' }],
    ['Conv', [waves(1, 2, 3, 3, 3), waves(2, 2, 2, 2, 2)], { kernel_shape: [2, 2, 2] }],
    ['InstanceNormalization', ['x', waves(4), waves(4)]],
    ['GroupNormalization', ['x', waves(4), waves(4)], { num_groups: 2 }],
    ['LRN', ['x'], { size: 3 }],
  ]),
  pools: model(image, [
    ['MaxPool', ['x'], { kernel_shape: [2, 2], strides: [2, 2] }, 2],
    ['MaxUnpool', [0, '0.1'], { kernel_shape: [2, 2], strides: [2, 2] }],
    [
      'AveragePool',
      ['x'],
      { kernel_shape: [3, 2], pads: [1, 0, 1, 1], ceil_mode: 1, count_include_pad: 1 },
    ],
    ['LpPool', ['x'], { kernel_shape: [2, 2], dilations: [2, 1], p: 3 }],
    ['GlobalAveragePool', ['x']],
  ]),
  images: model(image, [
    ['Resize', ['x', '', floats(1, 1, 2, 1.5)], { mode: 'linear' }],
    ['Resize', ['x', '', '', ints(3, 4)], { mode: 'cubic', axes: [2, 3], antialias: 1 }],
    [
      'Resize',
      ['x', floats(0, 0.2, 1, 0.9), '', ints(3, 4)],
      { axes: [2, 3], coordinate_transformation_mode: 'tf_crop_and_resize' },
    ],
    ['AffineGrid', [waves(1, 2, 3), ints(1, 4, 3, 3)], { align_corners: 1 }],
    ['GridSample', ['x', 3], { padding_mode: 'reflection' }],
    [
      'RoiAlign',
      ['x', tensor('float32', [1, 4], [0, 1, 4, 5]), ints(0)],
      { output_height: 2, sampling_ratio: 2 },
    ],
    ['Col2Im', [waves(1, 4, 4), ints(3, 3), ints(2, 2)], { strides: [1, 1] }],
  ]),
  attention: model({ ...tokens, at: indices('int64', 2, 3) }, [
    [
      'Attention',
      ['x', 'x', 'x', waves(3, 5), waves(2, 2, 2, 4), waves(2, 2, 2, 4)],
      { q_num_heads: 2, kv_num_heads: 2, is_causal: 1 },
      3,
    ],
    ['RotaryEmbedding', ['x', waves(4, 2), waves(4, 2), 'at'], { num_heads: 2, interleaved: 1 }],
    [
      'com.microsoft.Attention',
      ['x', waves(8, 24), waves(24), indices('int32', 2, 3)],
      { num_heads: 2 },
    ],
    ['com.microsoft.MultiHeadAttention', ['x', 'x', 'x'], { num_heads: 4 }],
    [
      'com.microsoft.GroupQueryAttention',
      ['x', 'x', 'x', '', '', tensor('int32', [2], [2, 2]), scalar('int32', 3)],
      { num_heads: 2, kv_num_heads: 2 },
      3,
    ],
    ['com.microsoft.RotaryEmbedding', ['x', 'at', waves(4, 2), waves(4, 2)]],
  ]),
  recurrent: model(tokens, [
    [
      'LSTM',
      [
        'x',
        waves(2, 8, 8),
        waves(2, 8, 2),
        waves(2, 16),
        tensor('int32', [3], [2, 1, 2]),
        waves(2, 3, 2),
        waves(2, 3, 2),
        waves(2, 6),
      ],
      { hidden_size: 2, direction: 'bidirectional' },
      3,
    ],
    [
      'GRU',
      ['x', waves(1, 6, 8), waves(1, 6, 2), waves(1, 12)],
      { hidden_size: 2, linear_before_reset: 1, layout: 1 },
      2,
    ],
    [
      'RNN',
      ['x', waves(1, 2, 8), waves(1, 2, 2)],
      { hidden_size: 2, activations: ['Relu'], clip: real(2) },
    ],
  ]),
  signals: model({ x: waves(1, 16, 1) }, [
    ['HannWindow', [scalar('int64', 8)], { periodic: 0 }],
    ['STFT', ['x', scalar('int64', 4), 0, scalar('int64', 8)], { onesided: 1 }],
    ['DFT', ['x', scalar('int64', 12), scalar('int64', 1)], { inverse: 0 }],
    ['RandomNormal', [], { shape: [2, 3], seed: real(1) }],
    ['Multinomial', [3], { sample_size: 2, seed: real(1) }],
  ]),
  control: model({ ...tokens, flag: scalar('bool', 1) }, [
    ['If', ['flag'], { then_branch: branch('Neg'), else_branch: branch('Abs') }],
    [
      'Loop',
      [scalar('int64', 3), 'flag', 0],
      {
        body: {
          inputs: { turn: 'int64', going: 'bool', state: 'float32' },
          nodes: [node('Add', ['state', 'x'], 'next')],
          outputs: { going: 'bool', next: 'float32', state: 'float32' },
        },
      },
      2,
    ],
    [
      'Scan',
      [waves(2, 8), 'x'],
      {
        num_scan_inputs: 1,
        scan_input_axes: [1],
        body: {
          inputs: { state: 'float32', row: 'float32' },
          nodes: [node('Mul', ['state', 'row'], 'next')],
          outputs: { next: 'float32', row: 'float32' },
        },
      },
      2,
    ],
    ['SplitToSequence', ['x', scalar('int64', 3)], { axis: 2 }],
    ['SequenceInsert', [3, 0, scalar('int64', 1)]],
    ['SequenceAt', [4, scalar('int64', -1)]],
    ['ConcatFromSequence', [4], { axis: 2 }],
  ]),
  'opset 9': model(
    image,
    [
      ['Slice', ['x'], { starts: [1], ends: [3], axes: [1] }],
      ['Pad', [0], { pads: [0, 0, 1, 1, 0, 0, 1, 1], mode: 'edge' }],
      ['Upsample', [1, floats(1, 1, 2, 2)]],
      ['Split', ['x'], { axis: 1, split: [3, 1] }, 2],
      ['ReduceMax', ['x'], { axes: [2] }],
      ['Squeeze', [4], { axes: [2] }],
      ['TopK', [5], { k: 2 }, 2],
      ['LogSoftmax', ['x'], { axis: 2 }],
    ],
    9,
  ),
};

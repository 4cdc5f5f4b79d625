// Programs for the entry points that take bytes, which no tensor of TensorFlow.js holds.
const tf = require('@tensorflow/tfjs-core');
const { DTYPES, bytesOf, readTensor, tensorOf, valuesOf } = require('../raw/tensors.cjs');

/** Calls an entry point with what `list(make)` returns, and gives the last tensor that it made. */
function call(name, list) {
  const { wasm } = tf.backend();
  const ids = [];
  const refuse = () => {
    throw new Error(wasm.cwrap('last_error', 'string')());
  };
  function make(dtype, count, values = [3, -128, 127, 255, 0, -7, 64]) {
    const id = wasm._create_tensor(DTYPES[dtype], count) || refuse();
    ids.push(id);
    bytesOf(wasm, id).set(tensorOf(DTYPES[dtype], count, values).bytes);
    return id;
  }
  const shape = (...sizes) => [wasm._tensor_data(make('int32', sizes.length, sizes)), sizes.length];
  try {
    const [args, out] = list(make, shape);
    if (wasm[`_${name}`](...args) !== 0) refuse();
    return tf.tensor1d(Float32Array.from(valuesOf(readTensor(wasm, out))));
  } finally {
    ids.forEach((id) => wasm._dispose_tensor(id));
  }
}

/** The zero points, the scales and the bias, and then the output. */
const restOf = (make, dtype, columns, count, isScaled) => [
  make('uint8', 1),
  make(dtype, columns),
  ...(isScaled ? [make('float32', columns), make('float32', columns)] : [0, 0]),
  make(isScaled ? 'float32' : 'int32', count),
];

const KINDS = [
  ['int8', true],
  ['uint8', false],
];

module.exports = {
  quantize: ({ n, c }) =>
    KINDS.map(([dtype]) =>
      call('Quantize', (make, shape) => {
        const tensors = [
          make('float32', n * n * c),
          make('float32', c, [0.5, 3]),
          make('int32', c),
          make(dtype, n * n * c),
        ];
        return [[...tensors, ...shape(n * n, c), ...shape(c)], tensors[3]];
      }),
    ),
  matMulOfBytes: ({ n, c }) =>
    KINDS.map(([dtype, isScaled], transposes) =>
      call('IntegerMatMul', (make) => {
        const [rows, depth, columns] = [2 * n, 4 * c + transposes, 3 * c];
        const factors = [make('uint8', 2 * rows * depth), make(dtype, 2 * depth * columns)];
        const rest = restOf(make, dtype, columns, 2 * rows * columns, isScaled);
        return [[...factors, ...rest, 2, rows, depth, columns, transposes, -1e6, 1e6], rest[4]];
      }),
    ),
  conv2dOfBytes: ({ n, c }) =>
    KINDS.map(([dtype, isScaled], i) =>
      call('IntegerConv2D', (make) => {
        const groups = 1 + i;
        const factors = [make('uint8', n * n * 2 * c), make(dtype, (2 * c * 9 * 2 * c) / groups)];
        const rest = restOf(make, dtype, 2 * c, n * n * 2 * c, isScaled);
        const window = [n, n, n, n, 1, 1, 1, 1, 3, 3, 1, 1];
        return [[...factors, ...rest, 1, 2 * c, 2 * c, groups, ...window, -1e6, 1e6], rest[4]];
      }),
    ),
  blockMatMul: ({ n, c }) =>
    [1, 7 + n].map((rows) =>
      call('BlockMatMul', (make) => {
        const [depth, columns] = [11 * c, 7 * n];
        const blocks = columns * Math.ceil(depth / 32);
        const tensors = [
          make('float32', rows * depth),
          make('uint8', 16 * blocks),
          make('float32', blocks),
          make('uint8', blocks, [8, 3]),
          make('float32', rows * columns),
        ];
        return [[...tensors, rows, depth, columns, 32, 4], tensors[4]];
      }),
    ),
};

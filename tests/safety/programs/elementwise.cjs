// Programs for the elementwise kernels, reductions and scans.
const tf = require('@tensorflow/tfjs-core');

const each = (names, program) =>
  Object.fromEntries(
    names.split(/\s+/).map((name) => [name, (inputs) => program(tf[name], inputs)]),
  );

const INT = { dtype: 'int32' };
const COMPLEX = { dtype: 'complex64' };

module.exports = {
  ...each(
    `abs acos acosh asin asinh atan atanh ceil cos cosh elu erf exp expm1 floor isFinite isInf isNaN
    leakyRelu log log1p neg onesLike reciprocal relu relu6 round rsqrt selu sigmoid sign sin sinh
    softplus sqrt square step tan tanh zerosLike`,
    (op, { image }) => op(image()),
  ),
  ...each(
    `add atan2 div equal floorDiv greater greaterEqual less lessEqual maximum minimum mod mul
    notEqual pow prelu squaredDifference sub`,
    (op, { image, floats, c }) => [op(image(), floats([c])), op(image(), image())],
  ),
  ...each('logicalAnd logicalOr logicalXor', (op, { bools, c }) => op(bools(), bools([c]))),
  logicalXorKernel: ({ bools }) => tf.engine().runKernel('LogicalXor', { a: bools(), b: bools() }),
  logicalNot: ({ bools }) => tf.logicalNot(bools()),
  integerArithmetic: ({ image, ints, c }) =>
    [tf.add, tf.mul, tf.floorDiv, tf.mod, tf.pow].map((op) => op(image(INT), ints([c], -2, 5))),
  integerUnary: ({ image }) => [tf.neg, tf.abs, tf.relu, tf.square].map((op) => op(image(INT))),
  bitwiseAnd: ({ image }) => tf.bitwiseAnd(image(INT), image(INT)),
  addN: ({ image }) => tf.addN([image(), image(), image()]),
  clipByValue: ({ image, n }) => [image(), image(INT)].map((x) => tf.clipByValue(x, -1, n / 16)),
  eluGradient: ({ image }) => tf.grad(tf.elu)(image(), image()),
  where: ({ bools, image }) => tf.where(bools(), image(), image()),
  cast: ({ image, bools }) => [
    ...['int32', 'bool', 'complex64'].map((dtype) => tf.cast(image(), dtype)),
    ...[image(INT), bools(), image(COMPLEX)].map((x) => tf.cast(x, 'float32')),
  ],
  batchNorm: ({ image, floats, c }) =>
    tf.batchNorm(image(), floats([c]), floats([c], { min: 1 }), floats([c]), floats([c])),
  complex: ({ image, floats, c }) => {
    const z = tf.mul(image(COMPLEX), floats([c], COMPLEX));
    return [tf.real(z), tf.imag(z), tf.abs(z), tf.add(z, z), tf.sub(z, z)];
  },
  fill: ({ rows, columns }) => [tf.fill([rows, columns], 1.5), tf.fill([rows], 7, 'int32')],
  range: ({ rows, columns }) => [tf.range(0, rows * columns), tf.range(rows, 0, -2, 'int32')],
  linspace: ({ rows, columns }) => tf.linspace(0, 1, rows * columns + 1),

  ...each('sum mean prod max min', (op, { image }) =>
    [undefined, 3, 0, [1, 2], [0, 2]].map((axes) => op(image(), axes)),
  ),
  integerSum: ({ image }) => [tf.sum(image(INT), 1), tf.max(image(INT))],
  ...each('all any', (op, { bools }) => [op(bools()), op(bools(), 1)]),
  ...each('argMax argMin cumsum cumprod', (op, { image, vector }) => [
    op(image(), 3),
    op(image(), 1),
    op(vector(), 0),
  ]),
  reversedScan: ({ matrix }) => tf.cumsum(matrix(), 1, true, true),
  softmax: ({ matrix, vector }) => [tf.softmax(matrix()), tf.softmax(vector())],
  localResponseNormalization: ({ image }) =>
    Object.values(tf.valueAndGrad((x) => tf.localResponseNormalization(x, 2))(image(), image())),
  fft: ({ matrix, floats, rows }) => [
    tf.fft(matrix(COMPLEX)),
    tf.ifft(matrix(COMPLEX)),
    tf.fft(floats([rows, 16], COMPLEX)),
    tf.fft(floats([rows, 37], COMPLEX)),
  ],
};

// Functions of corresponding elements, and broadcasting.
const {
  arb,
  builders: { R, i32, iota, seq },
  expectSameAsCpu,
  expectValues,
  fc,
  forAll,
  onCpu,
  pathsTaken,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');

const run = (kernel) => (a, b) => tf.engine().runKernel(kernel, { a, b });
const pairs = (dtype, options) =>
  arb.dataPair(arb.broadcastPair({ large: false }), { dtype, kind: 'special', ...options });

/** The values of a sample, repeated to fill `shape`. */
function broadcast({ shape: own, values }, shape) {
  return Array.from({ length: tf.util.sizeFromShape(shape) }, (_, flat) => {
    let [index, stride] = [0, 1];
    for (let axis = 1; axis <= own.length; axis++) {
      index += ((flat % shape.at(-axis)) % own.at(-axis)) * stride;
      stride *= own.at(-axis);
      flat = Math.floor(flat / shape.at(-axis));
    }
    return values[index];
  });
}

function expectAsReference(kernel, [a, b], reference, options) {
  const actual = run(kernel)(a.tensor(), b.tensor());
  const shape = tf.broadcast_util.assertAndGetBroadcastShape(a.shape, b.shape);
  const right = broadcast(b, shape);
  const values = broadcast(a, shape).map((left, i) => reference(left, right[i]));
  expectValues(actual, { shape, values }, options);
}

const COMPARISONS = ['Equal', 'NotEqual', 'Less', 'LessEqual', 'Greater', 'GreaterEqual'];
const EXACT = ['Add', 'Sub', 'Maximum', 'Minimum', 'Mod', ...COMPARISONS];

test.each([
  ...[...EXACT, 'Multiply', 'RealDiv'].map((kernel) => [kernel, 'float32']),
  ...[...EXACT, 'FloorDiv', 'BitwiseAnd'].map((kernel) => [kernel, 'int32']),
  ...['LogicalAnd', 'LogicalOr', 'Multiply', 'Maximum', 'Minimum', ...COMPARISONS].map((kernel) => [
    kernel,
    'bool',
  ]),
  ...COMPARISONS.map((kernel) => [kernel, 'string']),
])('%s of %s is identical to the cpu backend', (kernel, dtype) => {
  forAll(pairs(dtype), (pair) => expectSameAsCpu(run(kernel), pair), { runs: 15 });
});

test('floorDiv of floats is the floor of the float32 quotient', () => {
  forAll(pairs('float32'), (pair) => {
    const [a, b] = pair.map((each) => each.tensor());
    const quotients = onCpu(() => tf.div(...pair.map((each) => each.tensor())).dataSync());
    expectValues(tf.floorDiv(a, b), { dtype: 'float32', values: quotients.map(Math.floor) });
  });
  expectValues(tf.floorDiv([7.5, -7.5, 3e10, 1], [2, 2, 2, 0]), [3, -4, 1.5e10, Infinity]);
});

test('the entry point FloorDiv fills an int32 output from floats too', () => {
  const [a, b, out] = [tf.tensor([7.5, -7.5, 1]), tf.tensor([2, 2, 0]), tf.zeros([3], 'int32')];
  tf.backend().kernels.FloorDiv(a, b, out, [3], [3], [3]);
  expectValues(out, [3, -4, 0]);
});

test.each([
  ['periodic', [50, 37], [37]],
  ['long-runs', [3, 1501], [1501]],
  ['long-runs', [5, 301], [5, 1]],
  ['short-runs', [700, 3], [700, 1]],
  ['short-runs', [9, 20, 7], [9, 1, 7]],
])('%s serve [%s] and [%s]', (path, ...shapes) => {
  const pair = shapes.map((shape, seed) => sample(shape, { seed }));
  expect(pathsTaken(() => expectSameAsCpu(tf.sub, pair))).toContain(`elementwise/${path}`);
});

test('every pair of special values gives what the cpu backend does', () => {
  const values = [...new Set(sample([500], { kind: 'special', min: 3, max: 3 }).values), -0, -3];
  const table = (op) => () => op(tf.tensor(values, [values.length, 1]), tf.tensor(values));
  for (const kernel of [...EXACT, 'Multiply', 'RealDiv']) expectSameAsCpu(table(run(kernel)));
  expectSameAsCpu(table(tf.prelu));
  const tolerance = { relative: 3 * 2 ** -23, absolute: 2 ** -149 };
  expectSameAsCpu(table(tf.atan2), [], { tolerance, signedZeros: true });
});

test('inputs of different dtypes agree with the cpu backend', () => {
  const dtype = arb.dtype('float32', 'int32');
  const operand = (dtype) => arb.data([3, 7], { dtype, kind: 'exact' });
  const kernel = arb.oneOf('Add', 'Multiply', 'RealDiv', 'Maximum', 'Less');
  forAll({ kernel, a: operand(dtype), b: operand(arb.dtype()) }, ({ kernel, a, b }) =>
    expectSameAsCpu(run(kernel), [a, b]),
  );
  expectSameAsCpu(run('Multiply'), [sample([5]), sample([5], { dtype: 'complex64' })]);
});

test.each([
  ['Add', 'special'],
  ['Sub', 'special'],
  ['Multiply', 'exact'],
])('%s of complex64 is identical to the cpu backend', (kernel, kind) => {
  // It reads past the end of a complex input that lacks leading axes.
  const padded = (shape) => [1, 1, 1, 1, ...shape].slice(-4);
  const shapes = arb.broadcastPair({ large: false }).map((pair) => pair.map(padded));
  forAll(arb.dataPair(shapes, { dtype: 'complex64', kind }), (pair) =>
    expectSameAsCpu(run(kernel), pair),
  );
});

test('Atan2 is within three units in the last place', () => {
  const pair = [1, 2].map((seed) => sample([20_000], { seed }));
  expectAsReference('Atan2', pair, Math.atan2, { tolerance: { relative: 3 * 2 ** -23 } });
});

test('Pow follows C, and rounds all but correctly', () => {
  const pow = (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b);
  const options = { tolerance: { relative: 2 ** -23, absolute: 2 ** -149 }, signedZeros: true };
  const bases = [2, 1e6].map((max) => sample([300, 1], { kind: 'special', min: -max / 4, max }));
  const exponents = [
    sample([200], { kind: 'special', min: -60, max: 60 }),
    sample([99], { kind: 'exact', min: -4, max: 4 }),
    ...[2, 3, -1].map((value) => sample([], { min: value, max: value })),
  ];
  for (const a of bases) for (const b of exponents) expectAsReference('Pow', [a, b], pow, options);
  expectValues(tf.pow([3, 10, 49, -7], [5, 7, 0.5, 3]), [243, 1e7, 7, -343]);
});

function integerPow(base, exponent) {
  if (exponent < 0) return (base ** exponent) | 0;
  const root = exponent === 0 ? 1 : integerPow(base, exponent >> 1);
  return Math.imul(Math.imul(root, root), exponent % 2 === 1 ? base : 1);
}

test.each([
  ['Multiply', 'int32', Math.imul],
  ['SquaredDifference', 'int32', (a, b) => Math.imul(a - b, a - b)],
  ['SquaredDifference', 'float32', (a, b) => Math.fround(a - b) ** 2],
  ['Pow', 'int32', integerPow],
  ['LogicalXor', 'bool', (a, b) => a ^ b],
])('%s of %s follows its definition', (kernel, dtype, reference) => {
  forAll(pairs(dtype), (pair) => expectAsReference(kernel, pair, reference));
});

test('any two shapes broadcast, up to rank eight', () => {
  const shapes = fc.oneof(arb.broadcastPair(), arb.broadcastPair({ maxRank: 8, maxDim: 3 }));
  forAll(arb.dataPair(shapes), (pair) => expectAsReference('Sub', pair, (a, b) => a - b), {
    runs: 100,
  });
});

describe.each([
  ['float32', 'Sub', (a, b) => a - b],
  ['bool', 'LogicalXor', (a, b) => a ^ b],
])('broadcasting of %s across tiles and threads', (dtype, kernel, reference) => {
  test.each([
    '70001 by 1',
    '23001x3 by 3',
    '23001x3 by 23001x1',
    '700x97 by 97',
    '130x521 by 130x1',
    '17x4103 by 4103',
    '301x1 by 259',
    '3x2000x11 by 3x1x11',
    '5x1x33x1x7 by 9x1x6x7',
  ])('%s', (shapes) => {
    const pair = shapes
      .split(' by ')
      .map((shape, i) => sample(shape.split('x').map(Number), { dtype, seed: i + 1 }));
    expectAsReference(kernel, pair, reference);
  });
});

test('EluGrad agrees with the cpu backend', () => {
  const eluGrad = (dy, y) => tf.engine().runKernel('EluGrad', { dy, y });
  const pair = [1, 2].map((seed) => sample([301], { seed, kind: 'exact' }));
  expectSameAsCpu(eluGrad, pair);
});

test('Select is identical to the cpu backend', () => {
  const inputs = arb.shape().chain((shape) => {
    const branch = arb.data(shape, { dtype: arb.dtype(), kind: 'special' });
    return fc.tuple(arb.data(shape, { dtype: 'bool' }), branch, branch);
  });
  forAll(inputs, (given) => expectSameAsCpu(tf.where, given));
});

test('Select chooses rows by a vector of conditions', () => {
  const inputs = { condition: tf.tensor([true, false]), t: seq(tf, [2, 2]), e: tf.ones([2, 2]) };
  expectValues(tf.engine().runKernel('Select', inputs), [0, 1, 1, 1]);
});

test('AddN agrees with the cpu backend', () => {
  const addends = fc.tuple(arb.shape(), arb.dtype('float32', 'int32')).chain(([shape, dtype]) => {
    return fc.array(arb.data(shape, { dtype, kind: 'special' }), { minLength: 1, maxLength: 4 });
  });
  forAll(addends, (given) => expectSameAsCpu((...all) => tf.addN(all), given, { tolerance: 0 }));
});

testCases([
  {
    what: 'Complex tensors can be built, multiplied, split and measured.',
    run: (tf) => {
      const z = tf.complex(R(tf, [3]), R(tf, [3], 2));
      return [tf.real(tf.mul(z, z)), tf.imag(tf.mul(z, z)), tf.abs(z)];
    },
  },
  {
    what: 'An integer remainder by zero does not abort the program.',
    run: (tf) => [tf.mod(i32(tf, [7, 8]), i32(tf, [0, 3]))],
  },
  {
    what: 'One raised to NaN is one.',
    run: (tf) => [tf.pow(tf.tensor([1, 2]), tf.tensor([NaN, NaN]))],
    expected: [[1, NaN]],
  },
  {
    what: 'Addition broadcasts across seven axes.',
    run: (tf) => [tf.add(R(tf, [2, 1, 2, 1, 2, 1, 2]), R(tf, [1, 2, 1, 2, 1, 2, 1], 2))],
  },
  {
    what: 'A tensor built from the middle of a larger buffer reads the right bytes.',
    run: (tf) => [tf.add(tf.tensor(Float32Array.from(iota(12)).subarray(5, 9)), 1)],
  },
]);

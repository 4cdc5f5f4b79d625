// Functions of each element, and casts.
const {
  arb,
  builders: { R, i32 },
  expectSameAsCpu,
  expectValues,
  forAll,
  sample,
  testCases,
  tf,
} = require('../support/index.cjs');
const { withinUlps } = require('../support/sums.cjs');

const run = (kernel, x, attrs) => tf.engine().runKernel(kernel, { x }, attrs);
const special = (dtype) => arb.data(arb.shape(), { dtype, kind: 'special' });

/** Floats spread evenly over all bit patterns, dense near zero, and every special value. */
const SWEEP = Float32Array.from([
  ...new Float32Array(Uint32Array.from({ length: 20_000 }, (_, i) => i * 214_747).buffer),
  ...[1.001, 4, 100].flatMap((max) => [...sample([4000], { min: -max, max }).values]),
  ...sample([400], { kind: 'special' }).values,
  ...Array.from({ length: 500 }, (_, i) => (i * 23 * Math.PI) / 2),
]);

const ulp = (value) => 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -126) - 23);

function erf(x) {
  if (!(Math.abs(x) < 5)) return Math.sign(x);
  let [term, sum] = [x, x];
  for (let n = 1; n < 120; n++) sum += term *= (2 * x * x) / (2 * n + 1);
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

const elu = (x) => (x < 0 ? Math.expm1(x) : x);

// The kernel, its bound in units in the last place, the exact function, and the size below which
// results may vanish.
test.each([
  ['Rsqrt', 2, (x) => 1 / Math.sqrt(x)],
  ['Exp', 1.5, Math.exp],
  ['Expm1', 2, Math.expm1],
  ['Log', 1.5, Math.log],
  ['Log1p', 2, Math.log1p],
  ['Elu', 1.5, elu],
  ['Selu', 3, (x) => elu(x) * (x < 0 ? 1.7580993408473768 : 1.0507009873554805)],
  ['Sigmoid', 3, (x) => 1 / (1 + Math.exp(-x)), 2 ** -126],
  ['Softplus', 3, (x) => (x > 40 ? x : Math.log1p(Math.exp(x))), 2 ** -126],
  ['Tanh', 3, Math.tanh],
  ['Erf', 4, erf],
  ['Sin', 3, Math.sin],
  ['Cos', 3, Math.cos],
  ['Tan', 5, Math.tan],
  ['Asin', 4, Math.asin],
  ['Acos', 4, Math.acos],
  ['Atan', 3, Math.atan],
  ['Sinh', 5, Math.sinh],
  ['Cosh', 5, Math.cosh],
  ['Asinh', 4, Math.asinh],
  ['Acosh', 4, Math.acosh],
  ['Atanh', 4, Math.atanh],
])('%s is within %s units in the last place', (...[kernel, bound, exact, floor = 0]) => {
  const actual = run(kernel, tf.tensor(SWEEP)).dataSync();
  const wrong = Array.from(SWEEP, (x, i) => ({ x, got: actual[i], wanted: exact(x) })).filter(
    ({ got, wanted }) => {
      if (Object.is(got, Math.fround(wanted))) return false;
      if (wanted === 0 || !Number.isFinite(wanted)) return true;
      if (got === 0 && Math.abs(wanted) < floor) return false;
      return !(Math.abs(got - wanted) <= bound * ulp(wanted));
    },
  );
  expect(wrong.slice(0, 3)).toEqual([]);
});

test.each([
  ...['Abs', 'Neg', 'Square', 'Relu', 'Relu6', 'Ceil', 'Floor', 'Sign', 'Reciprocal', 'Sqrt'],
  ...['IsFinite', 'IsInf', 'IsNan'],
])('%s of float32 is identical to the cpu backend', (kernel) => {
  forAll(special('float32'), (x) => expectSameAsCpu((x) => run(kernel, x), [x]), { runs: 10 });
});

test.each(['Neg', 'Relu', 'Relu6', 'Ceil', 'Floor', 'Round', 'Sign', 'Reciprocal', 'IsNan'])(
  '%s of int32 is identical to the cpu backend',
  (kernel) => {
    forAll(special('int32'), (x) => expectSameAsCpu((x) => run(kernel, x), [x]), { runs: 8 });
  },
);

test.each(['Abs', 'Square', 'Exp', 'Sqrt', 'Log1p', 'Atan', 'Asinh', 'Softplus', 'LogicalNot'])(
  '%s of small integers and of bool agrees with the cpu backend',
  (kernel) => {
    const dtype = arb.dtype('int32', 'bool');
    const data = arb.data(arb.shape({ large: false }), { dtype, min: -9, max: 9 });
    const agrees = (x) => expectSameAsCpu((x) => run(kernel, x), [x], { tolerance: withinUlps(4) });
    forAll(data, agrees, { runs: 8 });
  },
);

test('Abs and Square of int32 are exact and wrap', () => {
  const x = sample([203], { dtype: 'int32', kind: 'special', min: -1e9, max: 1e9 });
  expectValues(tf.abs(x.tensor()), x.values.map(Math.abs));
  expectValues(
    tf.square(x.tensor()),
    x.values.map((value) => Math.imul(value, value)),
  );
});

test('Round takes halves to the even neighbour, and keeps the sign of zero', () => {
  const x = tf.tensor([0.5, 1.5, 2.5, -0.5, -1.5, -0.3, 2.6, 8388609, NaN, -Infinity]);
  expectValues(tf.round(x), [0, 2, 2, -0, -2, -0, 3, 8388609, NaN, -Infinity]);
});

test('kernels with attributes are identical to the cpu backend', () => {
  const limit = arb.oneOf(-Infinity, -3e9, -7.5, -1, 0, 0.5, 6, 3e9, Infinity);
  const x = special(arb.dtype('float32', 'int32'));
  forAll({ x, alpha: arb.oneOf(0, 0.25, -2), one: limit, other: limit }, (given) => {
    const { x, alpha, one, other } = given;
    // The cpu backend wraps a limit that no int32 reaches.
    const clipValueMin = Math.min(one, other, 1000);
    const clipValueMax = Math.max(one, other, -1000);
    const all = (x) => [
      run('LeakyRelu', x, { alpha }),
      run('Step', x, { alpha }),
      run('ClipByValue', x, { clipValueMin, clipValueMax }),
    ];
    expectSameAsCpu(all, [x]);
  });
});

test('Cast agrees with the cpu backend between all numeric dtypes', () => {
  const dtype = arb.dtype('float32', 'int32', 'bool', 'complex64');
  const max = arb.oneOf(3, 1e10);
  const x = arb.data(arb.shape(), { dtype, kind: 'special', min: -2, max });
  forAll({ x, to: dtype }, ({ x, to }) => expectSameAsCpu((x) => tf.cast(x, to), [x]), {
    runs: 120,
  });
});

test('the parts and length of complex numbers agree with the cpu backend', () => {
  forAll(special('complex64'), (z) => {
    expectSameAsCpu((z) => [tf.real(z), tf.imag(z), tf.abs(z)], [z]);
  });
});

test('complex and string inputs are refused by name', () => {
  expect(() => run('Exp', tf.complex([1], [2]))).toThrow(/Exp: x_id has dtype complex64/);
  expect(() => run('Neg', tf.tensor(['a']))).toThrow(/Neg: .*string/);
});

testCases([
  {
    what: 'Elementwise kernels that users once found missing all run.',
    run: (tf) => {
      const x = R(tf, [9]);
      const unary = [tf.erf, tf.ceil, tf.step, tf.zerosLike, tf.isNaN].map((op) => op(x));
      return [...unary, tf.log1p(tf.abs(x)), tf.squaredDifference(x, 1)];
    },
  },
  {
    what: 'Integer pixel values are clipped to a range.',
    run: (tf) => [tf.clipByValue(i32(tf, [-20, 0, 100, 300]), 0, 255)],
  },
  {
    what: 'Every non-zero number casts to true.',
    run: (tf) => [
      tf.cast(tf.tensor([0, 0.5, -0.25, 256, 3]), 'bool'),
      tf.cast(tf.cast(i32(tf, [0, 2, 256, -1]), 'bool'), 'int32'),
    ],
  },
  {
    what: 'NaN survives activations, clipping and pairwise extremes.',
    run: (tf) => {
      const x = tf.tensor([NaN, 1, -1, NaN, 2]);
      const extremes = [tf.maximum, tf.minimum].flatMap((op) => [op(x, 0), op(0, x)]);
      return [tf.relu(x), tf.relu6(x), tf.sigmoid(x), tf.clipByValue(x, 0, 1), ...extremes];
    },
  },
]);

// Compares results with a plain reference's or with the cpu backend's.
const tf = require('@tensorflow/tfjs-core');
const { onCpu } = require('./backend.cjs');
const { Sample } = require('./samples.cjs');

const show = (value) => (Object.is(value, -0) ? '-0' : String(value));
const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

/** Reads a tensor, a flat list or a number into `{values, shape?, dtype?}`. */
function snapshot(result) {
  if (result instanceof tf.Tensor) {
    return { values: result.dataSync(), shape: result.shape, dtype: result.dtype };
  }
  if (isList(result)) return { values: result };
  return result.values ? result : { values: [result] };
}

/** The error allowed at an index, given the value expected there. */
function boundOf(tolerance = 0) {
  if (typeof tolerance === 'number') return (value) => tolerance * Math.max(1, Math.abs(value));
  const { absolute = 0, relative = 0 } = tolerance;
  return (value, i) => (isList(absolute) ? absolute[i] : absolute) + relative * Math.abs(value);
}

function matcher(dtype, { tolerance, signedZeros = tolerance === undefined }) {
  if (dtype !== undefined && dtype !== 'float32' && dtype !== 'complex64') return (a, b) => a === b;
  const bound = boundOf(tolerance);
  return (actual, exact, i) => {
    // A float64 reference may name a value that float32 can only come near.
    const expected = dtype ? Math.fround(exact) : exact;
    if (Object.is(actual, expected)) return true;
    if (actual === 0 && expected === 0) return !signedZeros;
    return Number.isFinite(expected) && Math.abs(actual - expected) <= bound(expected, i);
  };
}

/**
 * Checks a tensor or flat list against a tensor, a flat list, or `{values, shape?, dtype?}`.
 * Floats must be identical, NaN and -0 included, unless there is a `tolerance`: a share of
 * max(1, |expected|), or `{absolute, relative}`, where `absolute` may be a list with a bound for each
 * element. With a tolerance, even 0, the sign of a zero is free unless `signedZeros` is true.
 * NaN, infinities, integers, booleans and strings always have to be the same.
 */
function expectValues(actual, expected, { label = 'result', ...options } = {}) {
  const [got, wanted] = [snapshot(actual), snapshot(expected)];
  const same = (what, a, b) => {
    if (b !== undefined && String(a) !== String(b)) {
      throw new Error(`${label}: the ${what} is ${JSON.stringify(a)}, not ${JSON.stringify(b)}.`);
    }
  };
  same('dtype', got.dtype, wanted.dtype);
  same('shape', got.shape, wanted.shape);
  same('length', got.values.length, wanted.values.length);

  const matches = matcher(got.dtype, options);
  const wrong = [];
  for (let i = 0; i < got.values.length; i++) {
    if (!matches(got.values[i], wanted.values[i], i)) wrong.push(i);
  }
  if (wrong.length === 0) return;
  const lines = wrong
    .slice(0, 5)
    .map((i) => `  at ${i}: ${show(got.values[i])}, not ${show(wanted.values[i])}`);
  const where = got.shape ? ` in shape [${got.shape}]` : '';
  throw new Error(
    `${label}: ${wrong.length} of ${got.values.length} values differ${where}.\n${lines.join('\n')}`,
  );
}

/** Snapshots of a result, or of each member of a list or object of results. */
function snapshots(results) {
  const single = results instanceof tf.Tensor || typeof results !== 'object';
  return (single ? [results] : Object.values(results)).map(snapshot);
}

function expectEachValues(actual, expected, options) {
  expect(actual.length).toBeGreaterThan(0);
  expect(actual.length).toBe(expected.length);
  actual.forEach((output, i) =>
    expectValues(output, expected[i], { label: `output ${i}`, ...options }),
  );
}

/** Calls `run` on the active backend, and frees all that it made. */
function evaluate(run, inputs, { checkInputs }) {
  let outputs;
  tf.tidy(() => {
    const args = inputs.map((input) => (input instanceof Sample ? input.tensor() : input));
    outputs = snapshots(run(...args));
    inputs.forEach((input, i) => {
      if (checkInputs && input instanceof Sample) {
        expectValues(args[i], input, { label: `input ${i} after the call` });
      }
    });
  });
  return outputs;
}

/**
 * Calls `run` on the cpu backend and on ours, with each sample among `inputs` as a tensor, and
 * compares what it returns: a tensor, or a list or object of tensors. Takes the options of
 * `expectValues`. With `mayThrow`, it is also agreement if both throw.
 */
function expectSameAsCpu(run, inputs = [], { mayThrow = false, ...options } = {}) {
  let expected;
  try {
    expected = onCpu(() => evaluate(run, inputs, { checkInputs: false }));
  } catch (error) {
    if (!mayThrow) throw new Error(`The cpu backend threw: ${error.message}`, { cause: error });
    // A trap or a missing kernel is no refusal.
    expect(() => evaluate(run, inputs, { checkInputs: false })).toThrow(
      /^(?![^]*(not registered|memory access out of bounds|unreachable))/,
    );
    return;
  }
  expectEachValues(evaluate(run, inputs, { checkInputs: true }), expected, options);
}

module.exports = { expectEachValues, expectSameAsCpu, expectValues, snapshots };

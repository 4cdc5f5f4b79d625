// Runs single ops, on ours and on onnxruntime-web. Many share a file, since it is loading that takes time.
const { encode, modelProto, node, tensor } = require('./files.cjs');
const { withModel } = require('./models.cjs');
const { usePeer } = require('./peer.cjs');

const SEED = Number(process.env.TEST_SEED ?? 1);
const RUNS_FACTOR = Number(process.env.TEST_RUNS_FACTOR ?? 1);

let state = SEED;
beforeEach(() => void (state = SEED));

/** In [0, 1). Each test starts from the seed, so it can be run alone. */
function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
}

const int = (low, high) => low + Math.floor(random() * (high - low + 1));
const oneOf = (...choices) => choices[int(0, choices.length - 1)];
const maybe = (value) => oneOf(value, undefined);
const list = (length, at) => Array.from({ length }, (_, i) => at(i));
const draws = (count, draw) => list(Math.ceil(count * RUNS_FACTOR), draw);

const reals = (...shape) => tensor('float32', shape, () => 2 * random() - 1);
const wholes = (dtype, shape, low, high) => tensor(dtype, shape, () => int(low, high));
const vector = (dtype, ...values) => tensor(dtype, [values.length], values);
const scalar = (dtype, value) => tensor(dtype, [], [value]);

/** An undefined input or attribute is absent. `outputs` is their number, or whether each is there. */
function call(op, inputs, { opset = 21, outputs = 1, ...given } = {}) {
  const attributes = Object.entries(given).filter(([, value]) => value !== undefined);
  const wanted = Array.isArray(outputs) ? outputs : list(outputs, () => true);
  return { op, inputs, opset, wanted, attributes: Object.fromEntries(attributes) };
}

function describeCall({ op, inputs, opset, attributes }) {
  const show = (x) => (x ? `${x.dtype}[${x.shape}]${x.data.length > 8 ? '' : `=${x.data}`}` : '-');
  return `${op}-${opset}(${inputs.map(show).join(' ')}) ${JSON.stringify(attributes)}`;
}

/** Constants take other routes than feeds do: small ones on the host, and large ones at load. */
const FEEDINGS = { 'all fed': Infinity, 'the first fed': 1, 'all constant': 0 };

/** We take these only as constants. */
const isBeyondInt32 = ({ dtype, data }) =>
  dtype === 'int64' && data.some((value) => value !== BigInt.asIntN(32, value));

const outputNames = ({ wanted }, at) =>
  wanted.map((isWanted, i) => (isWanted ? `y${at}.${i}` : ''));

/** The file and feeds for calls of one opset. The outputs' dtypes are left to each runtime. */
function modelOf(calls, fedCount) {
  const [feeds, weights] = [{}, {}];
  const nodes = calls.map((given, at) => {
    const names = given.inputs.map((x, i) => {
      if (!x) return '';
      (i < fedCount && !isBeyondInt32(x) ? feeds : weights)[`x${at}.${i}`] = x;
      return `x${at}.${i}`;
    });
    return node(given.op, names, outputNames(given, at), given.attributes);
  });
  const inputs = Object.entries(feeds).map(([name, { dtype }]) => [name, dtype]);
  const proto = modelProto({ opset: calls[0].opset, nodes, inputs, weights });
  proto.graph.output = calls.flatMap(outputNames).flatMap((name) => (name ? { name } : []));
  return [encode(proto), feeds];
}

const byCall = (calls, outputOf) =>
  calls.map((given, at) => outputNames(given, at).filter(Boolean).map(outputOf));

/** Resolves to a list of outputs for each call. */
function runCalls(calls, fedCount) {
  const [file, feeds] = modelOf(calls, fedCount);
  return withModel(file, (model) => {
    const results = model.run(feeds);
    const dtypeOf = (name) => model.outputs.find((port) => port.name === name).dtype;
    return byCall(calls, (name) => ({ dtype: dtypeOf(name), ...results[name] }));
  });
}

/** Gives each call's outputs, or the message of its error. After an error they run one by one. */
async function outcomesOf(calls, run) {
  const opsets = [...new Set(calls.map(({ opset }) => opset))];
  const outcomes = new Map();
  const attempt = async (group) => {
    try {
      (await run(group)).forEach((outputs, i) => outcomes.set(group[i], outputs));
    } catch ({ message }) {
      if (group.length === 1) outcomes.set(group[0], message);
      else for (const given of group) await attempt([given]);
    }
  };
  for (const opset of opsets) await attempt(calls.filter((given) => given.opset === opset));
  return calls.map((given) => outcomes.get(given));
}

/** Float16 is compared by its bits, whichever array holds them. */
const numbersOf = ({ dtype, data }) =>
  dtype === 'float16' ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data;

/** Floats may differ by 2e-5 of the greatest, or of 1. */
function differenceOf(actual, expected) {
  const [ours, theirs] = [actual, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (ours !== theirs) return `is ${ours}, not ${theirs}`;
  const sizes = expected.dtype === 'float32' && expected.data.filter(Number.isFinite).map(Math.abs);
  const bound = sizes && 2e-5 * sizes.reduce((a, b) => Math.max(a, b), 1);
  const at = numbersOf(expected).findIndex((value, i) => {
    const got = actual.data[i];
    return !(Object.is(value, got) || (sizes && Math.abs(value - got) <= bound));
  });
  return at < 0 ? undefined : `has ${actual.data[at]} at ${at}, not ${expected.data[at]}`;
}

function faultOf(outcome, expected) {
  if (typeof expected === 'string') return expected;
  if (typeof outcome === 'string') return outcome;
  return outcome.map((output, i) => differenceOf(output, expected[i])).find(Boolean);
}

async function expectOutcomes(calls, expected) {
  const faults = [];
  for (const [feeding, fedCount] of Object.entries(FEEDINGS)) {
    const outcomes = await outcomesOf(calls, (group) => runCalls(group, fedCount));
    outcomes.forEach((outcome, i) => {
      const fault = faultOf(outcome, expected[i]);
      if (fault) faults.push(`${describeCall(calls[i])}, ${feeding}: ${fault}`);
    });
    expect(faults.join('\n')).toBe('');
  }
}

/** Takes lists of a call and its outputs. */
const expectResults = (cases) =>
  expectOutcomes(
    cases.map(([given]) => given),
    cases.map(([, ...outputs]) => outputs),
  );

/** Takes pairs of a call and the pattern of its error. */
async function expectErrors(cases) {
  for (const [given, pattern] of cases)
    await expect(runCalls([given], Infinity)).rejects.toThrow(pattern);
}

/** Gives the enclosing test file `expectSameAsPeer(calls)`. */
function useComparison() {
  const peer = usePeer();
  const runOnPeer = async (calls) => {
    const [results] = await peer(...modelOf(calls, Infinity));
    return byCall(calls, (name) => results[name]);
  };
  return async (calls) => expectOutcomes(calls, await outcomesOf(calls, runOnPeer));
}

module.exports = {
  call,
  draws,
  expectErrors,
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
};

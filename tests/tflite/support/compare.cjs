// Runs a model here and in LiteRT, and compares.
const { withModel } = require('../../onnx/support/models.cjs');
const { feedsOf } = require('./files.cjs');
const { runInLitert, write } = require('./litert.cjs');

/** Of the largest value of an output. Two orders of a float32 sum differ by so much. */
const ROUNDING = 1e-5;

/** Takes a list of feeds in the order of the inputs, and gives one of results. */
function runInOrder({ inputs, outputs, run }, feeds) {
  const results = run(Object.fromEntries(inputs.map(({ name }, i) => [name, feeds[i]])));
  return outputs.map(({ name, dtype }) => ({ dtype, ...results[name] }));
}

const runHere = (file, runs, options) =>
  withModel(file, (model) => runs.map((feeds) => runInOrder(model, feeds)), options);

/** `within` is how far an element may be off. By default integers are exact. */
function expectSame(actual, expected, within) {
  const forms = (results) =>
    results.map(({ dtype, shape, data }) => [dtype, [...shape], data.length]);
  expect(forms(actual)).toEqual(forms(expected));
  expected.forEach(({ dtype, data }, output) => {
    const [got, wanted] = [actual[output].data, data].map((each) => Array.from(each, Number));
    const largest = wanted.reduce(
      (most, x) => (Math.abs(x) < 1e38 ? Math.max(most, Math.abs(x)) : most),
      0,
    );
    const limit = within ?? (dtype === 'float32' ? ROUNDING * largest : 0);
    expect(got.map((x, i) => (Math.abs(x - wanted[i]) <= limit ? wanted[i] : x))).toEqual(wanted);
  });
}

/** By default it runs twice on the model's own feeds: the second run replays, or goes on from a state. */
async function expectAsLitert(
  model,
  { runs = Array(2).fill(feedsOf(model)), within, xnnpack } = {},
) {
  const file = await write(model);
  const expected = await runInLitert(file, runs, { xnnpack });
  (await runHere(file, runs)).forEach((actual, i) => expectSame(actual, expected[i], within));
}

/** Makes a test of each model in a record. */
const testModels = (models, options) =>
  test.each(Object.entries(models))('%s', (_, model) => expectAsLitert(model, options));

const norm = (values) => Math.sqrt(values.reduce((sum, x) => sum + x * x, 0));
const distance = (a, b) => norm(Array.from(a.data, (x, i) => x - b.data[i]));

module.exports = { distance, expectAsLitert, expectSame, norm, runHere, runInOrder, testModels };

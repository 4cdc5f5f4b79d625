// A changed file gives a result or an error of ours.
const { join } = require('node:path');
const { testChangedFiles } = require('../onnx/support/fuzz.cjs');
const detection = require('./support/detection-models.cjs');
const { feedsOf, floats, op, weights } = require('./support/files.cjs');
const { useLitert, write } = require('./support/litert.cjs');
const OPS = require('./support/op-models.cjs');
const { exact, modelsOf } = require('./support/quantized-models.cjs');
const { pruned, sparse } = require('./support/sparse.cjs');
const { control, recurrent } = require('./support/stateful-models.cjs');

const blocks = op('DENSIFY', [sparse(pruned(weights(4, 6), 5), { blocks: { 1: 2 } })]);
const MODELS = [
  OPS,
  control,
  recurrent,
  detection.models,
  exact,
  modelsOf('int8'),
  { DENSIFY: op('ADD', [floats(6), blocks]) },
].flatMap(Object.entries);

useLitert();

testChangedFiles(join(__dirname, 'support/fuzz-worker.cjs'), 600, async () => {
  const originals = [];
  for (const [name, model] of MODELS) {
    const feeds = feedsOf(model).map(({ data, shape }) => ({ data, shape }));
    originals.push({ name, file: await write(model), feeds });
  }
  return { originals, build: globalThis.TEST_BUILD };
});

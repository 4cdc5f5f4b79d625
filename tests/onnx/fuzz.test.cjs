// A changed model gives a result or an error of ours, and harms no other on its instance.
const { join } = require('node:path');
const { modelFile } = require('./support/files.cjs');
const { testChangedFiles } = require('./support/fuzz.cjs');
const MODELS = require('./support/fuzz-models.cjs');
const { runOnce } = require('./support/plain.cjs');

test.each(Object.entries(MODELS))('the model of %s runs as it is', async (_, model) => {
  const results = await runOnce(modelFile(model), model.feeds);
  expect(Object.keys(results)).toHaveLength(model.outputs.length);
});

testChangedFiles(join(__dirname, 'support/fuzz-worker.cjs'), 2000);

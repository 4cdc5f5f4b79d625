// The cpu backend's outputs for a model. They take minutes, so a process of their own computes
// them once, and they are kept in the user's cache folder.
const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { deserialize, serialize } = require('node:v8');
const { devDependencies } = require('../../package.json');
const { loadModel } = require('./run-model.cjs');

/** Everything that the outputs depend on. None of it is our kernels. */
function key() {
  const versions = Object.entries(devDependencies).filter(([name]) =>
    /tensorflow|human-models|nsfwjs|esrgan|basic-pitch/.test(name),
  );
  const inputs = readFileSync(require.resolve('../../fixtures/models.cjs'));
  return createHash('sha256').update(versions.join()).update(inputs).digest('hex').slice(0, 12);
}

function referenceOutputs(name) {
  const file = join(process.env.TEST_CACHE, `model-outputs-${key()}`, name);
  if (!existsSync(file))
    execFileSync(process.execPath, [__filename, name, file], { stdio: 'pipe' });
  return deserialize(readFileSync(file));
}

async function compute(name, file) {
  require('@tensorflow/tfjs-backend-cpu');
  const run = await loadModel(name);
  const outputs = await run();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, serialize(outputs));
  renameSync(`${file}.${process.pid}`, file);
}

if (require.main === module) void compute(...process.argv.slice(2));

module.exports = { referenceOutputs };

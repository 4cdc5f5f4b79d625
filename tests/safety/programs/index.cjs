// Programs that between them reach every entry point, at any size. The safety tests run them all
// under one hardship after another. A new entry point needs a program here that calls it.
const { createHash } = require('node:crypto');
const tf = require('@tensorflow/tfjs-core');
const { snapshots } = require('../../support/compare.cjs');
const { inputsOfSize } = require('./inputs.cjs');

const programs = {
  ...require('./elementwise.cjs'),
  ...require('./indexing.cjs'),
  ...require('./morphology.cjs'),
  ...require('./pixels.cjs'),
  ...require('./quantized.cjs'),
  ...require('./windows.cjs'),
  ...require('./without-ops.cjs'),
};

const SIZES = {
  tiny: { n: 3, c: 3 },
  /** Enough channels for the paths that pack their weights. */
  deep: { n: 12, c: 32 },
  /** Enough work to be shared among threads. */
  large: { n: 66, c: 17 },
};

const programNames = Object.keys(programs);

/** Runs a program on the active backend, frees its tensors, and returns a hash of its results. */
function runProgram(name, size) {
  const hash = createHash('sha1');
  tf.tidy(() => {
    for (const { values } of snapshots(programs[name](inputsOfSize(size)))) {
      hash.update(Array.isArray(values) ? values.join() : values);
    }
  });
  return hash.digest('hex');
}

/** The hash of every program, by name. */
const fingerprints = (size) =>
  Object.fromEntries(programNames.map((name) => [name, runProgram(name, size)]));

module.exports = { SIZES, fingerprints, programNames, runProgram };

// All that a test file needs; see tests/README.md.
const { expectSameAsCpu, expectValues } = require('./compare.cjs');
const { randomNumbers, sample } = require('./samples.cjs');

module.exports = {
  tf: require('@tensorflow/tfjs-core'),
  fc: require('fast-check'),
  arb: require('./arbitraries.cjs'),
  build: require('./builds.cjs').build,
  ...require('./backend.cjs'),
  ...require('./cases.cjs'),
  ...require('./paths.cjs'),
  ...require('./properties.cjs'),
  expectSameAsCpu,
  expectValues,
  randomNumbers,
  sample,
};

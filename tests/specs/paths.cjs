const { join } = require('node:path');

/** tfjs-core and its specs as one CommonJS file, which bundle.cjs writes. */
exports.CORE_WITH_SPECS = join(__dirname, '../../build/specs/tfjs-core.cjs');

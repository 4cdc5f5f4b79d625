// The entry points, as the build reads them from the headers in cc/api.
const flatten = (parameters) =>
  parameters.flatMap((each) => (each.fields ? flatten(each.fields) : each));

const OUTPUT_STAGE = 1;

/** Each has a `name`, and `parameters` with structs replaced by their fields. */
const entryPoints = require('../../../build/signatures.json').map(({ name, parameters }) => ({
  name,
  parameters: flatten(parameters).map((each) => ({
    ...each,
    isTensor: each.stage <= OUTPUT_STAGE,
    isOutput: each.stage === OUTPUT_STAGE,
  })),
}));

module.exports = { entryPoints };

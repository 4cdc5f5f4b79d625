// The sweep looks for cliffs: it times every kernel that both backends have on seeded random
// shapes, and lists the draws on which we do worst. On the build that is in dist/:
//
//   npm run bench -- sweep                       every kernel, in a few minutes
//   npm run bench -- sweep/pool: sweep/Cumsum    a family, and a kernel
//   npm run bench -- sweep/TopK --seed 100 --draws 30
//
// Draws are numbered from the seed, so `--seed N --draws 1` repeats draw N of a kernel.
const { startFreshScope } = require('./fresh-scope.cjs');
const { Draw } = require('./draw.cjs');

const families = {
  ...require('./arrays.cjs'),
  ...require('./windows.cjs'),
  ...require('./lookups.cjs'),
};

function row(kernel, drawCall) {
  const callOf = (seed) => drawCall(new Draw(`${seed} ${kernel}`));
  return {
    kernel,
    describe: (seed) => callOf(seed).text,
    make(tf, seed) {
      startFreshScope(tf);
      return callOf(seed).make(tf);
    },
  };
}

const sweep = Object.fromEntries(
  Object.entries(families).flatMap(([family, kernels]) =>
    Object.entries(kernels).map(([kernel, draw]) => [`${family}: ${kernel}`, row(kernel, draw)]),
  ),
);

module.exports = { sweep };

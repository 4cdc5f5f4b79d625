// Runs a function as a user's program: in a Node process of its own, in the user's project.
const { run } = require('./project.cjs');

const NODES = { 20: process.env.TEST_NODE_20, 24: process.execPath };

/**
 * Resolves to `{outcome, stderr}` once the process has ended by itself. `program` travels as text,
 * so it sees only its arguments: tfjs-core and the package, unless `bare`, and then `args`.
 */
async function inNode(program, { args = [], bare = false, version = 24, flags = [], cwd } = {}) {
  const modules = bare ? '' : "require('@tensorflow/tfjs-core'), require('tfjs-wasm-kernels'),";
  const script = `require('./probe.js');
    (async () => (${program})(${modules} ...${JSON.stringify(args)}))()
      .then((outcome) => console.log(JSON.stringify({ outcome })));`;
  const { stdout, stderr } = await run(
    NODES[version],
    [...flags, '--eval', script],
    cwd && { cwd },
  );
  return { ...JSON.parse(stdout), stderr };
}

module.exports = { inNode, NODES };

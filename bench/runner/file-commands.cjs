// What a contender that runs one model file does when the benchmark asks. It loads no TensorFlow.js,
// which would count towards its memory.
const { drivers } = require('../drivers.cjs');
const { becomeIdle, peakBytes, readBytes } = require('./platform.cjs');
const { runtimes } = require('./runtimes.cjs');

const MOST_CHARACTERS = 200;

let load;
let call;
let outputs;

async function read({ location, external }) {
  const readExternal = async ({ name, location }) => ({
    path: name,
    data: await readBytes(location),
  });
  const externalData = await Promise.all(external.map(readExternal));
  return { bytes: await readBytes(location), externalData };
}

function refuse(cause) {
  const oneLine = String(cause?.message ?? cause).replace(/\s+/g, ' ');
  throw new Error(`refused the model: ${oneLine.slice(0, MOST_CHARACTERS)}`, { cause });
}

const commands = {
  start(runtime, settings) {
    load = async (file, ports) => runtimes[runtime](file, settings, ports);
  },

  /** Times all from the file's bytes to the first result: the library's import and start too. */
  async open(file, [driver, ...args], ports) {
    const contents = await read(file);
    const start = performance.now();
    const model = await load(contents, ports).catch(refuse);
    call = await drivers[driver](model, ...args);
    outputs = await call();
    const firstMs = performance.now() - start;
    await becomeIdle();
    return {
      firstMs,
      threads: model.threads,
      ports: { inputs: model.inputs, outputs: model.outputs },
    };
  },

  /** Makes `count` calls, and returns the milliseconds that one took. */
  async time(count) {
    const start = performance.now();
    for (let i = 0; i < count; i++) outputs = await call();
    const ms = (performance.now() - start) / count;
    await becomeIdle();
    return ms;
  },

  /** Of the latest call. */
  outputs: () =>
    outputs.map(({ shape, data }) => ({ shape, values: Float64Array.from(data, Number) })),

  peakBytes,
};

module.exports = { commands };

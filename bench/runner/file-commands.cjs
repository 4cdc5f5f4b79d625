// What a contender that runs one model file does when the benchmark asks. It loads no TensorFlow.js,
// which would count towards its memory.
const { makeFeeds } = require('../../fixtures/feeds.cjs');
const { drivers } = require('../drivers.cjs');
const { becomeIdle, peakBytes, readBytes } = require('./platform.cjs');
const { runtimes } = require('./runtimes.cjs');

const MOST_CHARACTERS = 200;

let load;
let model;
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

/** Other bytes for each `turn`. With `moves`, each is then one step higher or lower. */
function varied({ dtype, shape, data }, turn, moves) {
  if (!dtype.endsWith('int8')) return { dtype, shape, data };
  const [low, high] = dtype === 'int8' ? [-128, 127] : [0, 255];
  const goesUp = (byte, i) => byte === low || (byte < high && Math.imul(i, 0x9e3779b1) < 0);
  const others = data.map((_, i) => data[(i * (turn + 1)) % data.length]);
  return {
    dtype,
    shape,
    data: moves ? others.map((byte, i) => byte + (goesUp(byte, i) ? 1 : -1)) : others,
  };
}

const commands = {
  start(runtime, settings) {
    load = async (file, ports) => runtimes[runtime](file, settings, ports);
  },

  /** Times all from the file's bytes to the first result: the library's import and start too. */
  async open(file, [driver, ...args], ports) {
    const contents = await read(file);
    const start = performance.now();
    model = await load(contents, ports).catch(refuse);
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

  /** Those of one more run, on made-up inputs whose bytes have been changed. */
  async outputsOfVaried(sizes, turn, moves) {
    const feeds = Object.entries(makeFeeds(model.inputs, sizes));
    const results = await model.run(
      Object.fromEntries(feeds.map(([name, feed]) => [name, varied(feed, turn, moves)])),
    );
    outputs = model.outputs.map(({ name }) => results[name]);
    return commands.outputs();
  },

  peakBytes,
};

module.exports = { commands };

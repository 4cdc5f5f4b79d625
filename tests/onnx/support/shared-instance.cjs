// Models on the one instance that tfjs-wasm-kernels/onnx has, and how much of its heap they hold.
const { env, InferenceSession, Tensor } = require('tfjs-wasm-kernels/onnx');

let exported;
let placeholders = 0;

const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

/** No public interface tells what is in use, so the instance is caught as it starts. */
async function catchingInstance(start) {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...args) => {
    exported = (await instantiate(...args)).exports;
    const counting = (...operands) => (placeholders++, exported.create_placeholder(...operands));
    return { exports: { ...exported, create_placeholder: counting } };
  };
  env.wasm.numThreads = 1;
  try {
    return await start();
  } finally {
    WebAssembly.instantiate = instantiate;
  }
}

/** Resolves to what `use(run)` gives. `run` takes and gives records of `{dtype, shape, data}`. */
async function withSession(file, use) {
  const create = () => InferenceSession.create(file);
  const session = await (exported ? create() : catchingInstance(create));
  const run = async (feeds) =>
    mapValues(
      await session.run(
        mapValues(feeds, ({ dtype, data, shape }) => new Tensor(dtype, data, shape)),
      ),
      ({ type, data, dims }) => ({ dtype: type, data, shape: dims }),
    );
  try {
    return await use(run, session);
  } finally {
    await session.release();
  }
}

const bytesInUse = () => exported.memory_in_use();

/** How many tensors all the plans so far were built to write. */
const tensorsPlanned = () => placeholders;

module.exports = { bytesInUse, tensorsPlanned, withSession };

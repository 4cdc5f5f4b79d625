// onnxruntime-web as a reference. It imports its binary's script, which Jest forbids, so it has a process of its own.
const { fork } = require('node:child_process');
const { once } = require('node:events');

async function runInPeer({ model, runs }) {
  const { env, InferenceSession, Tensor } = require('onnxruntime-web');
  Object.assign(env, { logLevel: 'fatal' }).wasm.numThreads = 1;
  const mapped = (record, change) =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
  const session = await InferenceSession.create(model, { logSeverityLevel: 4 });
  const results = [];
  for (const feeds of runs) {
    const outputs = await session.run(
      mapped(feeds, ({ dtype, data, shape }) => new Tensor(dtype, data, shape)),
    );
    results.push(mapped(outputs, ({ type, data, dims }) => ({ dtype: type, data, shape: dims })));
  }
  await session.release();
  return results;
}

/** Gives the enclosing test file `peer(model, ...runs)`, which resolves to the results of each run's feeds. */
function usePeer() {
  let child;
  beforeAll(() => void (child = fork(__filename, { serialization: 'advanced', execArgv: [] })));
  afterAll(() => child.kill());
  return async (model, ...runs) => {
    child.send({ model, runs });
    const [{ results, error }] = await once(child, 'message');
    if (error) throw new Error(`onnxruntime-web: ${error}`);
    return results;
  };
}

if (require.main === module) {
  process.on('message', (request) =>
    runInPeer(request).then(
      (results) => process.send({ results }),
      (error) => process.send({ error: String(error) }),
    ),
  );
}

module.exports = { usePeer };

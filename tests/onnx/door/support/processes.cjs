// Runs functions as a user's program would: in a Node process of their own, on /onnx or on the peer.
const { fork } = require('node:child_process');
const { once } = require('node:events');
const builds = require('../../../../builds.json');

const OURS = 'tfjs-wasm-kernels/onnx';
const PATIENCE_MS = 60_000;

/** As lists and numbers, which Jest compares whichever context made them. */
function plain(value) {
  if (value?.dims && value.type) {
    const { type, dims, data } = value;
    return { type, dims, array: data.constructor.name, data: Array.from(data, Number) };
  }
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(plain);
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, plain(each)]));
}

function serve([library, binary, settings]) {
  const ort = require(library);
  ort.env.logLevel = 'fatal';
  Object.assign(ort.env.wasm, JSON.parse(settings));
  if (binary) ort.setWasmPaths({ [binary]: require.resolve(`tfjs-wasm-kernels/dist/${binary}`) });
  globalThis.failureOf = (promise) =>
    promise.then(
      () => 'no failure',
      ({ message }) => message,
    );
  process.on('message', async ({ program, args }) => {
    try {
      const run = new Function('require', `return ${program}`)(require);
      process.send({ result: plain(await run(ort, ...args)) });
    } catch (error) {
      process.send({ error: error.stack ?? String(error) });
    }
  });
}

/**
 * `call(program, ...args)` sends `program` as text, so it sees only the library, `args`, `require` and
 * `failureOf(promise)`. `end()` resolves to what was written to stderr, once the process has ended by itself.
 */
function start(library, settings) {
  const binary = library === OURS ? `${builds[globalThis.TEST_BUILD].file}.wasm` : '';
  const child = fork(__filename, [library, binary, JSON.stringify(settings)], {
    serialization: 'advanced',
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const ended = Promise.all([once(child, 'exit'), once(child.stderr, 'end')]);
  const failure = () =>
    new Error(`The process ended with ${child.signalCode ?? child.exitCode}: ${stderr}`);
  return {
    async call(program, ...args) {
      child.send({ program: String(program), args });
      const [{ result, error }] = await Promise.race([
        once(child, 'message'),
        ended.then(() => Promise.reject(failure())),
      ]);
      if (error) throw new Error(error);
      return result;
    },
    async end() {
      if (child.connected) child.disconnect();
      const deadline = setTimeout(() => child.kill(), PATIENCE_MS);
      await ended;
      clearTimeout(deadline);
      if (child.exitCode !== 0) throw failure();
      return stderr;
    },
  };
}

/** Gives the enclosing tests a `call` on one process. `settings` are those of `env.wasm`. */
function useProcess(library, settings) {
  let started;
  beforeAll(() => void (started = start(library, { numThreads: 1, ...settings })));
  afterAll(() => started.end());
  return (...all) => started.call(...all);
}

/** Resolves to what `program` gives in a new process on /onnx, which must then end in silence. */
async function inNewProcess(settings, program, ...args) {
  const { call, end } = start(OURS, settings);
  try {
    return await call(program, ...args);
  } finally {
    expect(await end()).toBe('');
  }
}

if (require.main === module) serve(process.argv.slice(2));

module.exports = {
  inNewProcess,
  useOurs: (settings) => useProcess(OURS, settings),
  useThePeer: () => useProcess('onnxruntime-web'),
};

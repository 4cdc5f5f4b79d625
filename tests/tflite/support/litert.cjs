// LiteRT as a writer of files and as a reference, in a process of its own.
const { execFileSync, spawn } = require('node:child_process');
const { join } = require('node:path');
const { createInterface } = require('node:readline');
const { base64Of, describe, tensor } = require('./files.cjs');

const INSTALL_MS = 600_000;

const bytesOf = (base64) => new Uint8Array(Buffer.from(base64, 'base64'));

function start() {
  const python = execFileSync(process.execPath, [join(__dirname, 'python.mjs')], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const child = spawn(python.trim(), ['-I', join(__dirname, 'litert.py')]);
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  let log = '';
  child.stderr.on('data', (text) => (log = String(text)));
  return {
    end: () => child.stdin.end(),
    async ask(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value } = await replies.next();
      const { result, error } = value ? JSON.parse(value) : { error: `it has ended. ${log}` };
      if (error) throw new Error(`LiteRT: ${error}`);
      return result;
    },
  };
}

let peer;

/** Gives the enclosing test file its process. */
function useLitert() {
  beforeAll(() => void (peer = start()), INSTALL_MS);
  afterAll(() => peer.end());
}

/** Takes what `describe` does. `change` may spoil the description. */
async function write(model, change = () => {}) {
  const description = describe(model);
  change(description);
  return bytesOf(await peer.ask({ command: 'write', model: description }));
}

/** Each run is a list of feeds, and gives a list of results. */
async function runInLitert(file, runs, { xnnpack = false } = {}) {
  const encode = ({ dtype, shape, data }) => ({ dtype, shape, data: base64Of(data) });
  const decode = ({ dtype, shape, data }) => tensor(dtype, shape, bytesOf(data).buffer);
  const encoded = runs.map((feeds) => feeds.map(encode));
  const results = await peer.ask({ command: 'run', file: base64Of(file), runs: encoded, xnnpack });
  return results.map((outputs) => outputs.map(decode));
}

module.exports = { runInLitert, useLitert, write };

// Runs a tool's own server, such as Vite's, for as long as a test needs it.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { stripVTControlCharacters } = require('node:util');
const { userEnvironment } = require('./project.cjs');

/** Resolves once the program has printed its address on 127.0.0.1. */
async function startServer(program, args, { cwd, env }) {
  // In a process group of its own, so that its children can be ended with it.
  const child = spawn(program, args, {
    cwd,
    env: { ...userEnvironment(), ...env },
    detached: true,
  });
  const ended = once(child, 'close');
  let log = '';
  const origin = await new Promise((resolve, reject) => {
    ended.then(() => reject(new Error(`${program} ended: ${log}`)), reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        log += stripVTControlCharacters(String(text));
        const found = log.match(/(http:\/\/127\.0\.0\.1:[1-9]\d*)\D/);
        if (found) resolve(found[1]);
      });
    }
  });
  async function stop() {
    // Asked politely, Next.js waits for connections that a browser keeps open.
    if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
    await ended;
  }
  return { origin, log: () => log, stop };
}

/** Resolves to what `use(server)` does, and ends the server. */
async function withServer(program, args, options, use) {
  const server = await startServer(program, args, options);
  try {
    return await use(server);
  } finally {
    await server.stop();
  }
}

module.exports = { startServer, withServer };

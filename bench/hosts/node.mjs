// Runs each contender in a Node process of its own.
import { fork } from 'node:child_process';

function open(runner, revectorises) {
  const script = new URL('../runner/process.cjs', import.meta.url);
  const execArgv = [
    ...process.execArgv,
    ...(revectorises ? ['--experimental-wasm-revectorize'] : []),
  ];
  const child = fork(script, [runner], { execArgv, serialization: 'advanced' });
  const ended = new Promise((resolve) => child.on('close', resolve));
  let pending;
  child.on('message', ({ result, error }) =>
    error === undefined ? pending.resolve(result) : pending.reject(new Error(error)),
  );
  child.on('error', (error) => pending?.reject(error));
  child.on('exit', (code, signal) =>
    pending?.reject(new Error(`The process ended (${signal ?? code}).`)),
  );
  return {
    ask: (command, ...args) =>
      new Promise((resolve, reject) => {
        pending = { resolve, reject };
        child.send({ command, args });
      }),
    close() {
      child.kill();
      return ended;
    },
  };
}

export const createHost = () => ({
  name: `Node ${process.versions.node}`,
  open,
  share: (path) => path,
  close() {},
});

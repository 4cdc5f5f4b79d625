import { Worker } from 'node:worker_threads';
import { source } from 'bundled:proxy-source';
import type { ProxyHost } from './host.js';

/** As much of a Web Worker's `self` as the script uses. */
const SCOPE = `
  const { parentPort } = require('node:worker_threads');
  const self = { postMessage: (reply, { transfer }) => parentPort.postMessage(reply, transfer) };
  parentPort.on('message', (data) => self.onmessage({ data }));
`;

export const proxyHost: ProxyHost = {
  hasWorkers: () => true,

  // Threads share their working directory.
  absolute: (location) => location,

  async startWorker({ onReply, onFailure }) {
    const script = `(() => {${SCOPE}(() => {${source}\n})()})()`;
    const worker = new Worker(script, { eval: true, execArgv: [] });
    worker.on('message', onReply);
    worker.on('error', ({ message }) => onFailure(message));
    return {
      post: (call, transfer) => worker.postMessage(call, transfer),
      setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
    };
  },
};

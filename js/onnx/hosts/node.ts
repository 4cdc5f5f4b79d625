import { Worker } from 'node:worker_threads';
import { source } from 'bundled:proxy-source';
import type { StartProxyWorker } from '../proxy.js';

/** As much of a Web Worker's `self` as the script uses. */
const SCOPE = `
  const { parentPort } = require('node:worker_threads');
  const self = { postMessage: (reply, { transfer }) => parentPort.postMessage(reply, transfer) };
  parentPort.on('message', (data) => self.onmessage({ data }));
`;

export const startProxyWorker: StartProxyWorker = async (onReply, onFailure) => {
  const worker = new Worker(`(() => {${SCOPE}${source}\n})()`, { eval: true, execArgv: [] });
  worker.on('message', onReply);
  worker.on('error', ({ message }) => onFailure(message));
  return {
    post: (call) => worker.postMessage(call),
    setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
  };
};

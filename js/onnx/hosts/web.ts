import type { StartProxyWorker } from '../proxy.js';

/** From a blob, which works from a CDN and in any bundle. Only a page that wants it fetches its source. */
export const startProxyWorker: StartProxyWorker = async (onReply, onFailure) => {
  const { source } = await import('bundled:proxy-source');
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
  worker.onmessage = ({ data }) => onReply(data);
  worker.onerror = ({ message }) =>
    onFailure(message ?? "it did not start. The page's policy must allow worker-src blob:");
  return { post: (call) => worker.postMessage(call), setBusy() {} };
};

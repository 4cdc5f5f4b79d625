/**
 * The worker's script is a file that only a page with the proxy fetches. An `import()` of its text
 * would not do: Rollup, and Vite before version 8, refuse one in a bundle that must be a single file.
 */
import { built } from 'bundled:artifacts';
import { host } from 'bundled:host';
import { proxyFile, proxyKey, startBundledProxy } from 'bundled:proxy-url';
import { fileOf } from '../../module/builds.js';
import { isInViteCache } from '../../module/hosts/vite.js';
import type { ProxyHost } from './host.js';

const absolute = (location: string): string =>
  new URL(location, globalThis.document?.baseURI ?? globalThis.location?.href).href;

const fromUrl = (url: string): Worker => new Worker(url, { type: 'module' });

const fromText = (source: string): Worker =>
  fromUrl(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));

/** A worker's script must have the page's origin, but what it imports need not. */
const fromAnyOrigin = (url: string): Worker =>
  new URL(url).origin === globalThis.location?.origin
    ? fromUrl(url)
    : fromText(`import ${JSON.stringify(url)};`);

/** Ways to start the worker, in the order to try them. */
function starters(prefix?: string): (() => Worker | Promise<Worker>)[] {
  const inline = (globalThis as Record<symbol, string | undefined>)[Symbol.for(proxyKey)];
  if (inline) return [() => fromText(inline), startBundledProxy];
  const besideBinaries = async () => {
    const binary = absolute(await host.locate(fileOf(built[0])));
    return fromAnyOrigin(new URL(proxyFile, binary).href);
  };
  return [
    ...(isInViteCache(import.meta.url) ? [besideBinaries] : []),
    startBundledProxy,
    prefix === undefined ? besideBinaries : () => fromAnyOrigin(prefix + proxyFile),
  ];
}

const onceLoaded = (worker: Worker): Promise<Worker> =>
  new Promise((resolve, reject) => {
    worker.onmessage = () => resolve(worker);
    worker.onerror = (event) => {
      event.preventDefault();
      worker.terminate();
      reject(new Error(event.message ?? 'its script did not load'));
    };
  });

async function firstThatLoads(prefix?: string): Promise<Worker> {
  let cause: unknown;
  for (const start of starters(prefix)) {
    try {
      return await onceLoaded(await start());
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(
    `The worker of env.wasm.proxy did not start. Serve ${proxyFile} with the .wasm files of ` +
      "tfjs-wasm-kernels, or import tfjs-wasm-kernels/onnx/inline. For that entry or a CDN, the page's " +
      'policy must allow worker-src blob:',
    { cause },
  );
}

export const proxyHost: ProxyHost = {
  hasWorkers: () => typeof Worker !== 'undefined',

  absolute,

  async startWorker({ prefix, onReply, onFailure }) {
    const worker = await firstThatLoads(prefix);
    worker.onmessage = ({ data }) => onReply(data);
    worker.onerror = ({ message }) => onFailure(message);
    return { post: (call, transfer) => worker.postMessage(call, transfer), setBusy() {} };
  },
};

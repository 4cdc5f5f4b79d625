import { workerSource } from 'bundled:artifacts';
import { binaryUrls, startBundledWorker, workerFile } from 'bundled:urls';
import { FETCH_OPTIONS, type Host } from './host.js';

/** The name tells the glue that it runs in one of its own workers. */
const startWorker = (url: string): Worker => new Worker(url, { name: 'em-pthread' });

function startInlineWorker(): Worker {
  const url = URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }));
  try {
    return startWorker(url);
  } finally {
    URL.revokeObjectURL(url);
  }
}

export const host: Host = {
  cores: () => globalThis.navigator?.hardwareConcurrency ?? 1,

  threadsObstacle() {
    if (globalThis.crossOriginIsolated === false || typeof SharedArrayBuffer === 'undefined') {
      return (
        'The page is not cross-origin isolated: threads need the headers ' +
        'Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp.'
      );
    }
    return typeof Worker === 'undefined' ? 'This host has no Worker.' : undefined;
  },

  workerPatienceMs: 5000,

  *workerStarters(prefix) {
    let fromOtherOrigin = false;
    yield () => {
      try {
        return startBundledWorker();
      } catch (error) {
        fromOtherOrigin = (error as Error).name === 'SecurityError';
        throw error;
      }
    };
    if (prefix !== undefined) yield () => startWorker(prefix + workerFile);
    // For sites that host only the .wasm files. It comes last because strict policies forbid it,
    // and it is not for getting round the browser's refusal of a worker from another origin.
    if (!fromOtherOrigin) yield startInlineWorker;
  },

  locate(file) {
    try {
      return binaryUrls[file]().href;
    } catch {
      // A bundle that is no ES module has no URL of its own, so look beside the page.
      return file;
    }
  },

  read: (location) => fetch(location, FETCH_OPTIONS),
};

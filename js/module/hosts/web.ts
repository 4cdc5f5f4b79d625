import { workerSource } from 'bundled:artifacts';
import { binaryUrls, embeddedKey, startBundledWorker, workerFile } from 'bundled:urls';
import { type Embedded, FETCH_OPTIONS, type Host, urlBeside } from './host.js';
import { askVite, isInViteCache } from './vite.js';
import { webKitObstacle } from './webkit.js';

/** The name tells the glue that it runs in one of its own workers. */
const startWorker = (url: string): Worker => new Worker(url, { name: 'em-pthread' });

/** Made once and never revoked: WebKit reads it only some time after `new Worker` has returned. */
let blobUrl: string | undefined;

function startBlobWorker(): Worker {
  blobUrl ??= URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }));
  return startWorker(blobUrl);
}

function urlOf(file: string): string {
  try {
    return binaryUrls[file]().href;
  } catch {
    // A bundle that is no ES module has no URL of its own, so look beside the page.
    return file;
  }
}

/** Browsers refuse a worker's script from another origin, such as a CDN's. */
function isSameOrigin(url: string): boolean {
  const page = globalThis.location;
  return !page || !/^(https?:)?\/\//.test(url) || new URL(url, page.href).origin === page.origin;
}

const embedded = (): Embedded | undefined =>
  (globalThis as Record<symbol, Embedded | undefined>)[Symbol.for(embeddedKey)];

export const host: Host = {
  cores: () => globalThis.navigator?.hardwareConcurrency ?? 1,

  threadsObstacle() {
    if (typeof Worker === 'undefined') return 'This host has no Worker.';
    if (globalThis.crossOriginIsolated === false || typeof SharedArrayBuffer === 'undefined') {
      return (
        'The page is not cross-origin isolated: threads need the headers ' +
        'Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp.'
      );
    }
    return webKitObstacle();
  },

  workerPatienceMs: 5000,

  workerStarters(prefix) {
    const [ours = ''] = Object.keys(binaryUrls).map(urlOf);
    const fromFiles = isSameOrigin(ours) ? [startBundledWorker] : [];
    if (prefix !== undefined && isSameOrigin(prefix)) {
      fromFiles.push(() => startWorker(prefix + workerFile));
    }
    // Strict policies forbid a blob, so it comes first only where the file is likely to be missing.
    const leftBehind = embedded() ?? isInViteCache(ours);
    return leftBehind ? [startBlobWorker, ...fromFiles] : [...fromFiles, startBlobWorker];
  },

  locate(file) {
    const url = urlOf(file);
    return isInViteCache(url) ? askVite(file, url).catch(() => url) : url;
  },

  embedded,

  read: (location, options = FETCH_OPTIONS) => fetch(location, options),

  beside: (url, parts) =>
    urlBeside(url, parts, globalThis.document?.baseURI ?? globalThis.location?.href),
};

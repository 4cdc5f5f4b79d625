/** What scripts/lib/bundle.mjs puts into the bundles of this entry. */

declare module 'bundled:proxy-host' {
  /** One of the files in hosts/. */
  export const startProxyWorker: import('./proxy.js').StartProxyWorker;
}

declare module 'bundled:proxy-source' {
  /** The bundle of worker.ts. */
  export const source: string;
}

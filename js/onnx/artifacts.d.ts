/** What scripts/lib/bundle.mjs puts into the bundles of this entry. */

declare module 'bundled:proxy-host' {
  /** One of the files in hosts/. */
  export const proxyHost: import('./hosts/host.js').ProxyHost;
}

declare module 'bundled:proxy-source' {
  /** The bundle of worker.ts for Node. */
  export const source: string;
}

declare module 'bundled:proxy-url' {
  /** The bundle of worker.ts for the web. */
  export const proxyFile: string;
  /** Names the global symbol under which the inline entry leaves that file's text. */
  export const proxyKey: string;
  /** Written out in the form that bundlers follow. */
  export function startBundledProxy(): Worker;
}

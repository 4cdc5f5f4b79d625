/** What scripts/lib/bundle.mjs puts into a bundle from the rest of the build. */

declare module 'bundled:artifacts' {
  /** Emscripten's JavaScript, evaluated on first use. */
  export const glue: Record<'plain' | 'threaded', () => import('./emscripten.js').Factory>;

  /** The threaded glue as a script. In a worker named 'em-pthread' it starts by itself. */
  export const workerSource: string;

  /** The builds in dist/: all five, unless a developer has built fewer. */
  export const built: import('./builds.js').BuildName[];

  export const version: string;
}

declare module 'bundled:host' {
  /** One of the files in hosts/. */
  export const host: import('./hosts/host.js').Host;
}

/** Written out as `new URL('./file', import.meta.url)`, which is the form that bundlers follow. */
declare module 'bundled:urls' {
  export const binaryUrls: Record<string, () => URL>;
  export const workerFile: string;
  /** Names the global symbol under which the files of dist/embedded leave their binaries. */
  export const embeddedKey: string;
  export function startBundledWorker(): Worker;
}

/** A `require` that server bundlers follow, and that Node itself never has to run. */
declare module 'bundled:embedded' {
  export function requireEmbedded(): import('./hosts/host.js').Embedded;
}

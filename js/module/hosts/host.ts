import type { BuildName } from '../builds.js';

/** Binaries that came with the JavaScript: gzipped and in base64, or compiled by the host. */
export type Embedded = Partial<Record<BuildName, string | WebAssembly.Module>>;

/** As much of a Web Worker as Emscripten and we use. */
export interface WorkerLike {
  onmessage?: ((event: never) => void) | null;
  onerror?: ((event: ErrorEvent) => void) | null;
  postMessage(message: unknown): void;
  terminate(): void;
}

/** What differs between Node and the web. Each bundle holds one implementation. */
export interface Host {
  cores(): number;

  /** Why workers cannot share memory here, if they cannot. */
  threadsObstacle(): string | undefined;

  /** How long workers may take to start. */
  readonly workerPatienceMs: number;

  /** Ways to start a worker, in the order to try them. `prefix` is where the user keeps our files. */
  workerStarters(prefix?: string): Iterable<() => WorkerLike>;

  /** The path or URL of one of the package's .wasm files. */
  locate(file: string): string | Promise<string>;

  /** The binaries to prefer to those files, where a bundler has left the files behind. */
  embedded(): Embedded | undefined;

  read(location: string, options?: RequestInit): Promise<Response | Uint8Array>;

  /** Where a file is in the folder of `location`. Throws if a link leads out of that. */
  beside(location: string, parts: string[]): string;
}

export const urlBeside = (url: string, parts: string[], base?: string): string =>
  new URL(parts.map(encodeURIComponent).join('/'), new URL(url, base)).href;

export const FETCH_OPTIONS = { credentials: 'same-origin' } as const;

/** How to load the module. These types name nothing from the DOM, which Node projects lack. */
import { BUILD_NAMES, type BuildName } from './builds.js';
import { MAX_THREADS } from './threads.js';

export type Bytes = ArrayBufferLike | ArrayBufferView;

/** The bytes of one of the package's .wasm files, or a `WebAssembly.Module` compiled from them. */
export type Binary = Bytes | object;

/** A URL, as a string or an object; in Node also a path. */
export type Location = string | { readonly href: string };

/** A prefix for the names of the .wasm files, or a map from those names to their locations. */
export type Paths = Location | { readonly [file: string]: Location | undefined };

export type Fetch = (
  url: string,
  init: { credentials: 'same-origin' },
) => Promise<{ ok: boolean; status: number; arrayBuffer(): Promise<ArrayBuffer> }>;

export interface LoadOptions {
  /** How many threads compute, the caller included. By default one for each core, at most 8. */
  threads?: number;
  /** Loads this build and no other. By default the fastest that the host can run. */
  build?: BuildName;
  /** Where the .wasm files are, if not beside the package's JavaScript. */
  paths?: Paths;
  /** Runs this binary, whichever build it is, and fetches none. */
  binary?: Binary;
  /** Fetches the .wasm file in place of the host. */
  fetch?: Fetch;
}

/** @internal */
export const isLocation = (paths: unknown): paths is Location =>
  typeof paths === 'string' || typeof (paths as { href?: unknown })?.href === 'string';

/** @internal */
export function requireBinary(binary: Binary): Binary {
  if (typeof binary === 'object' && binary !== null) return binary;
  throw new Error(`The binary is ${binary}, but must be bytes or a WebAssembly.Module`);
}

/** @internal Returns those of the options that the loader takes. */
export function checkLoadOptions({
  threads,
  build,
  paths,
  binary,
  fetch,
}: LoadOptions): LoadOptions {
  if (
    threads !== undefined &&
    !(Number.isInteger(threads) && threads >= 1 && threads <= MAX_THREADS)
  ) {
    throw new Error(`threads is ${threads}, but must be a whole number from 1 to ${MAX_THREADS}`);
  }
  if (build !== undefined && !BUILD_NAMES.includes(build)) {
    throw new Error(`build is ${build}, but must be one of ${BUILD_NAMES.join(', ')}`);
  }
  if (binary !== undefined) requireBinary(binary);
  return { threads, build, paths, binary, fetch };
}

/** @internal */
export const hrefOf = (location: Location): string =>
  typeof location === 'string' ? location : location.href;

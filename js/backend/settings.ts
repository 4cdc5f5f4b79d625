/** What users set before the backend starts, and ask once it has. */
import { deprecationWarn, util } from '@tensorflow/tfjs-core';
import { type BuildInfo, type BuildName, fileOf } from '../module/builds.js';
import {
  type Binary,
  type Fetch,
  hrefOf,
  isLocation,
  type Location,
  type Paths,
  requireBinary,
} from '../module/options.js';
import { MAX_THREADS } from '../module/threads.js';
import { settings } from './register.js';

/** Between them these run on every host, with threads where there can be any. */
const REQUIRED_BUILDS: BuildName[] = ['scalar', 'simd', 'simd-threads'];

const platformFetch: Fetch = (url, init) => util.fetch(url, init);

/**
 * Says where the .wasm files are: a prefix for their names, or a map from names to locations. A
 * map may leave out the two relaxed-SIMD files. `usePlatformFetch` fetches with `tf.util.fetch`.
 */
export function setWasmPaths(prefixOrFileMap: Paths, usePlatformFetch = false): void {
  if (!isLocation(prefixOrFileMap)) {
    const missing = REQUIRED_BUILDS.map(fileOf).filter((file) => !prefixOrFileMap?.[file]);
    if (missing.length > 0) {
      throw new Error(
        `setWasmPaths: there were no entries found for ${missing.join(',')}. ` +
          'Add them to the map, or give the folder of all the files as a string.',
      );
    }
  }
  settings.source = { paths: prefixOrFileMap, fetch: usePlatformFetch ? platformFetch : undefined };
}

/**
 * Names one .wasm file to run, whichever build it is.
 * @deprecated Use `setWasmPaths`, which lets the host get the fastest build that it can run.
 */
export function setWasmPath(path: Location, usePlatformFetch = false): void {
  if (!isLocation(path)) throw new Error(`setWasmPath: the path is ${path}, but must be a string`);
  deprecationWarn('setWasmPath is deprecated: use setWasmPaths.');
  settings.source = { path: hrefOf(path), fetch: usePlatformFetch ? platformFetch : undefined };
}

/** Gives the bytes of one of the .wasm files, or their `WebAssembly.Module`, so none is fetched. */
export function setWasmBinary(binary: Binary): void {
  settings.source = { binary: requireBinary(binary) };
}

/**
 * Sets how many threads the next backend to start computes on, the caller included. The count is
 * rounded down and kept between 1 and 64; -1 restores the default: one for each core, at most 8.
 */
export function setThreadsCount(numThreads: number): void {
  const count = Math.floor(numThreads);
  if (Number.isNaN(count)) {
    throw new Error(`setThreadsCount: the count is ${numThreads}, but must be a number`);
  }
  settings.threads = count === -1 ? undefined : Math.min(Math.max(count, 1), MAX_THREADS);
}

/** Which build runs, on how many threads, and why. Throws until the backend has started. */
export function getBuildInfo(): BuildInfo {
  if (settings.started) return settings.started;
  throw new Error("WASM backend not initialized. Await tf.setBackend('wasm') first.");
}

/** How many threads the backend computes on. Throws until it has started. */
export const getThreadsCount = (): number => getBuildInfo().threads;

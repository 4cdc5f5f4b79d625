/** Starts the workers of a threaded build. Whatever goes wrong, it ends with one thread or more. */
import { host } from 'bundled:host';
import { messageOf } from './binary.js';
import type { RawModule } from './emscripten.js';
import type { WorkerLike } from './hosts/host.js';

/** The limit in cc/threads/workers.h. */
export const MAX_THREADS = 64;

export const defaultThreads = (): number => Math.min(host.cores(), 8);

const PAGES_PER_MIB = 16;

/** Throws where the host will not reserve so much, as on some phones. */
export const createSharedMemory = (): WebAssembly.Memory =>
  new WebAssembly.Memory({
    initial: 16 * PAGES_PER_MIB,
    maximum: 4096 * PAGES_PER_MIB,
    shared: true,
  });

const TICK_MS = 250;

/** Counts ticks and not the clock, so that time spent suspended or blocked is not held against it. */
function settlesWithin(promise: Promise<unknown>, patienceMs: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    let ticks = patienceMs / TICK_MS;
    const timer = setInterval(() => --ticks <= 0 && finish(false), TICK_MS);
    function finish(settled: boolean): void {
      clearInterval(timer);
      resolve(settled);
    }
    promise.catch(reject).then(() => finish(true));
  });
}

/** Resolves once the worker has instantiated the module and can be given a thread. */
function enlist(pool: NonNullable<RawModule['PThread']>, worker: WorkerLike): Promise<void> {
  return new Promise((resolve, reject) => {
    pool.unusedWorkers.push(worker);
    const loaded = pool.loadWasmModuleToWorker(worker);
    // The glue's own handler throws, which is right only once the worker is at work.
    const onLaterError = worker.onerror;
    worker.onerror = (event) => {
      event.preventDefault?.();
      reject(new Error(event.message ?? "the worker's script did not load"));
    };
    void loaded.then(() => {
      worker.onerror = onLaterError;
      resolve();
    });
  });
}

/** Returns why the module is left with one thread, or undefined if it has all `threads`. */
export async function startThreads(
  wasm: RawModule,
  threads: number,
  prefix?: string,
): Promise<string | undefined> {
  const pool = wasm.PThread!;
  const failures = new Set<string>();
  for (const startWorker of host.workerStarters(prefix)) {
    try {
      // A thread can start only on a worker that is ready.
      const workers = Array.from({ length: threads - 1 }, async () => enlist(pool, startWorker()));
      if (!(await settlesWithin(Promise.all(workers), host.workerPatienceMs))) {
        failures.add(`no answer within ${host.workerPatienceMs / 1000} seconds`);
        break;
      }
      if (wasm._internal_set_threads(threads) === 0) return undefined;
      failures.add('out of memory');
    } catch (error) {
      failures.add(messageOf(error));
    }
    pool.terminateAllThreads();
  }
  pool.terminateAllThreads();
  return `Workers could not start: ${[...failures].join('; ')}.`;
}

export function stopThreads(wasm: RawModule): void {
  // A call through a wrapper that someone has kept then leaves the dead workers alone.
  wasm._internal_set_threads(1);
  wasm.PThread?.terminateAllThreads();
}

// A backend in its worker, which computes one job at a time.
import { Remote } from '../remote.mjs';

export class Engine {
  #id;
  #remote;
  #starting;
  #queue = Promise.resolve();

  constructor(id) {
    this.#id = id;
  }

  /** A backend that has failed gets a new worker, since a failed import is never tried again. */
  #start(threads) {
    if (this.#remote && !this.#remote.hasEnded) return this.#starting;
    const worker = new Worker(new URL('worker.mjs', import.meta.url), { type: 'module' });
    const remote = (this.#remote = new Remote(worker));
    this.#starting = remote.call('start', this.#id, threads);
    this.#starting.catch((error) => remote.end(error));
    return this.#starting;
  }

  /**
   * Downloads what a choice of the menu needs, while other jobs go on. Resolves to the backend's
   * `{build, threads}`.
   */
  async load(name, threads) {
    const info = await this.#start(threads);
    await this.#remote.call('load', name);
    return info;
  }

  /**
   * Waits its turn, then calls the worker with `makeJob()`. A job that has begun is finished whatever
   * `signal` says, so results keep coming while newer jobs replace those waiting.
   */
  run(command, makeJob, signal) {
    const result = this.#queue.then(() => {
      signal.throwIfAborted();
      return this.#remote.call(command, makeJob());
    });
    this.#queue = result.catch(() => {});
    return result;
  }
}

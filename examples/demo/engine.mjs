// A backend in its worker, which takes one job at a time.
export class Engine {
  #worker;
  #failure;
  #answer;
  #queue = Promise.resolve();

  constructor(name) {
    this.#worker = new Worker(new URL('worker.mjs', import.meta.url), { type: 'module', name });
    this.#worker.onmessage = ({ data }) => this.#answer(data);
    this.#worker.onerror = ({ message = 'its script did not load' }) => {
      this.#failure = { error: `A worker failed: ${message}` };
      this.#answer?.(this.#failure);
    };
  }

  #ask(job) {
    this.#worker.postMessage(job);
    return this.#failure ?? new Promise((resolve) => (this.#answer = resolve));
  }

  /**
   * Waits its turn, then resolves to the worker's reply to `makeJob()`. A job that has begun is
   * finished whatever `signal` says, so results keep coming while newer jobs replace those waiting.
   */
  run(makeJob, signal) {
    const result = this.#queue.then(async () => {
      signal.throwIfAborted();
      const reply = await this.#ask(makeJob());
      if (reply.error) throw new Error(reply.error);
      return reply;
    });
    this.#queue = result.catch(() => {});
    return result;
  }
}

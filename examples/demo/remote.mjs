// Calls the functions of a worker from the page. A call that waits holds up no other.

export class Remote {
  #worker;
  #waiting = new Map();
  #calls = 0;
  #ending;

  constructor(worker) {
    this.#worker = worker;
    worker.onmessage = ({ data: { id, result, error } }) => {
      const { resolve, reject } = this.#waiting.get(id);
      this.#waiting.delete(id);
      if (error === undefined) resolve(result);
      else reject(new Error(error));
    };
    worker.onerror = ({ message }) => {
      this.end(new Error(message ? `Its worker failed: ${message}` : 'Its script did not load.'));
    };
  }

  get hasEnded() {
    return this.#ending !== undefined;
  }

  call(name, ...args) {
    if (this.hasEnded) return Promise.reject(this.#ending);
    const id = this.#calls++;
    this.#worker.postMessage({ id, name, args });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  /** Stops the worker, even in the middle of a kernel. Every call rejects with `reason`. */
  end(reason = new Error('Its worker has ended.')) {
    this.#ending ??= reason;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
  }
}

/** The worker's side. */
export function expose(functions) {
  self.onmessage = async ({ data: { id, name, args } }) => {
    try {
      self.postMessage({ id, result: await functions[name](...args) });
    } catch (error) {
      self.postMessage({ id, error: String(error?.message ?? error) });
    }
  };
}

// The backends under test, each started on first use in a process or a page of its own.

export class Contenders {
  #running = new Map();

  /** `settings` holds the build and the thread count. */
  constructor(host, settings) {
    this.host = host;
    this.settings = settings;
  }

  /** Resolves to `{info, ask}`. The errors of `ask` name the contender. */
  get(name) {
    if (!this.#running.has(name)) this.#running.set(name, { channel: this.host.open() });
    const entry = this.#running.get(name);
    return (entry.started ??= this.#start(name, entry.channel));
  }

  async #start(name, opening) {
    const channel = await opening;
    const ask = (...request) =>
      channel.ask(...request).catch((cause) => {
        throw new Error(`${name}: ${cause.message.split('\n')[0]}`, { cause });
      });
    return { ask, info: await ask('start', name, this.settings) };
  }

  /** Ends them all. The next `get` starts afresh. */
  async close() {
    for (const { channel } of this.#running.values()) await (await channel).close();
    this.#running.clear();
  }
}

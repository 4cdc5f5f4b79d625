// One host, build and thread count, and the contenders that run with them.
import { formatThreads, progress } from '../output.mjs';

async function start(opening, name, settings) {
  const channel = await opening;
  const ask = (...request) =>
    channel.ask(...request).catch((cause) => {
      throw new Error(`${name}: ${cause.message.split('\n')[0]}`, { cause });
    });
  return { ask, info: await ask('start', name, settings) };
}

export class Session {
  #running = new Map();

  /**
   * `settings` goes to each contender as it starts. `seeds` number the sweep's draws, and `sizes` are
   * for the open sizes of made-up inputs.
   */
  constructor({ host, settings, effort, seeds, sizes, pathFilters, output }) {
    Object.assign(this, { host, settings, effort, seeds, sizes, pathFilters, output });
  }

  /**
   * Resolves to `{info, ask}` of a contender, which starts in a process or a page of its own on
   * first use. `copy` tells several of one kind apart.
   */
  contender(name, copy = 1) {
    return this.#use('commands', name, copy);
  }

  /** Likewise, for a runtime of model files. */
  fileContender(name) {
    return this.#use('file-commands', name, 1);
  }

  #use(runner, name, copy) {
    const key = `${name} ${copy} ${runner}`;
    if (!this.#running.has(key)) {
      const channel = this.host.open(runner, name === 'revectorised');
      this.#running.set(key, { channel, started: start(channel, name, this.settings) });
    }
    return this.#running.get(key).started;
  }

  /** Ends the contenders of that name, or all. The next use of one starts it afresh. */
  async restart(name = '') {
    const ending = [...this.#running].filter(([key]) => key.startsWith(name));
    for (const [key] of ending) this.#running.delete(key);
    await Promise.allSettled(ending.map(async ([, { channel }]) => (await channel).close()));
  }

  /** Resolves to the host, and to the build and the thread count that our backend really runs. */
  async conditions() {
    const { build, threads } = (await this.contender('ours')).info;
    return `${this.host.name}, ${build}, ${formatThreads(threads)}`;
  }

  async title(subject) {
    return `${subject}: ${await this.conditions()}`;
  }

  /** Measures each of `names`. One that throws is reported through `add`, and the rest go on. */
  async eachRow(names, add, measure) {
    for (const [index, name] of names.entries()) {
      progress(`${index + 1}/${names.length} ${name}`);
      try {
        await measure(name);
      } catch (error) {
        add(name, [], `failed: ${error.message}`);
        process.exitCode = 1;
        await this.restart(); // A trap may have left a heap in any state.
      }
    }
  }
}

/** Far more than any real model's error has. */
const MOST_LINES = 1000;
const MOST_LETTERS = 500;

/** Collects what a model needs and we lack, so that one error can list it all. */
export class Lacks {
  private readonly found = new Map<string, { where: string; count: number }>();

  get isEmpty(): boolean {
    return this.found.size === 0;
  }

  add(what: string, where: string): void {
    const entry = this.found.get(what) ?? { where, count: 0 };
    entry.count++;
    if (this.found.size < MOST_LINES) this.found.set(what, entry);
  }

  refuseIfAny(): void {
    if (this.isEmpty) return;
    const lines = Array.from(this.found, ([what, { where, count }]) =>
      `- ${what}, in ${where}${count > 1 ? ` and ${count - 1} more` : ''}`.slice(0, MOST_LETTERS),
    );
    throw new Error(['tfjs-wasm-kernels cannot run this model. It lacks:', ...lines].join('\n'));
  }
}

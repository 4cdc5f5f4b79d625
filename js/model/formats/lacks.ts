/** Collects what a model needs and we lack, so that one error can list it all. */
export class Lacks {
  private readonly found = new Map<string, { where: string; count: number }>();

  add(what: string, where: string): void {
    const entry = this.found.get(what) ?? { where, count: 0 };
    entry.count++;
    this.found.set(what, entry);
  }

  refuseIfAny(): void {
    if (this.found.size === 0) return;
    const lines = Array.from(
      this.found,
      ([what, { where, count }]) =>
        `- ${what}, in ${where}${count > 1 ? ` and ${count - 1} more` : ''}`,
    );
    throw new Error(['tfjs-wasm-kernels cannot run this model. It lacks:', ...lines].join('\n'));
  }
}

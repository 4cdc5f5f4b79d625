import type { Value } from '../lower/value.js';

function count(value: Value | undefined, change: number): void {
  if (value?.items) value.items.forEach((item) => count(item, change));
  else if (value) value.elements.slots += change;
}

/** The value of each slot while a graph is lowered. */
export class Slots {
  private readonly values: (Value | undefined)[];
  /** What each slot has held, even once it has been released. */
  readonly seen: (Value | undefined)[];

  constructor(constants: readonly (Value | undefined)[]) {
    this.values = constants.slice();
    this.seen = constants.slice();
  }

  get(slot: number): Value | undefined {
    return this.values[slot];
  }

  set(slot: number, value: Value | undefined): void {
    count(this.values[slot], -1);
    count((this.values[slot] = value), 1);
    if (value) this.seen[slot] = value;
  }
}

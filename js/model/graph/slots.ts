import type { Value } from '../lower/value.js';

/** Loops can make a small graph stand for any number. */
const MOST_NODES = 1_000_000;

/** So many operands, or tensors in a sequence, take about as long as a node. */
const ITEMS_PER_NODE = 100;

/** Notes that one more slot has the value, or one fewer. */
export function countSlots(value: Value | undefined, change: 1 | -1): void {
  if (value?.items) for (const item of value.items) countSlots(item, change);
  else if (value) value.elements.slots += change;
}

/** The value of each slot while a graph is lowered. */
export class Slots {
  private readonly values: (Value | undefined)[];
  /** What each slot has held, even once it has been released. */
  readonly seen: (Value | undefined)[];
  private nodes = 0;

  constructor(constants: readonly (Value | undefined)[]) {
    this.values = constants.slice();
    this.seen = constants.slice();
  }

  /** The inputs of a node that is about to be lowered. */
  read(slots: readonly number[]): (Value | undefined)[] {
    if ((this.nodes += 1 + slots.length / ITEMS_PER_NODE) > MOST_NODES)
      throw new Error(`a run may go through ${MOST_NODES} nodes at most`);
    return slots.map((slot) => this.values[slot]);
  }

  set(slot: number, value: Value | undefined): void {
    countSlots(this.values[slot], -1);
    countSlots((this.values[slot] = value), 1);
    if (value) this.seen[slot] = value;
    if (value?.items) this.nodes += value.items.length / ITEMS_PER_NODE;
  }
}

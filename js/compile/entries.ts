import { Entry } from './entry.js';

export const MAX_SIGNATURES = 1024;

/**
 * Once the table is full, only one new signature in so many takes the place of an old one. Shapes
 * that come in a longer cycle would otherwise each be recorded, and be gone before their next turn.
 */
const ONE_IN = 8;

/** The signatures of one compiled function. */
export class Entries {
  /** The least recently used comes first. */
  private readonly entries = new Map<string, Entry>();
  private turnedAway = 0;

  /** Undefined for a new signature that gets no place. */
  use(key: string): Entry | undefined {
    const known = this.entries.get(key);
    if (known) this.entries.delete(key);
    else if (!this.makeRoom()) return undefined;
    const entry = known ?? new Entry();
    this.entries.set(key, entry);
    return entry;
  }

  has(key: string, entry: Entry): boolean {
    return this.entries.get(key) === entry;
  }

  all(): Entry[] {
    return [...this.entries.values()];
  }

  dispose(): void {
    for (const entry of this.entries.values()) entry.dispose();
    this.entries.clear();
  }

  private makeRoom(): boolean {
    if (this.entries.size < MAX_SIGNATURES) return true;
    if (++this.turnedAway % ONE_IN !== 0) return false;
    const [[key, stalest]] = this.entries;
    stalest.dispose();
    return this.entries.delete(key);
  }
}

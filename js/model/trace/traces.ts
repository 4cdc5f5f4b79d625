/** The stages that a model keeps: trees, from the shapes of a graph's inputs through what each stage found. */
import type { Plans } from '../../module/plans.js';
import type { Stage } from './stage.js';

/** Bounds the memory of a model's plans. A step takes under a kilobyte. */
const MOST_STEPS = 20_000;
const STEPS_PER_STAGE = 10;

/** The traces of so many runs stay however long they are, so that branches keep their folded weights. */
const RECENT_RUNS = 4;

export interface Branch {
  /** No other has had the same. */
  id: number;
  stage: Stage;
  key: string;
  parent: Branch | undefined;
  next: Map<string, Branch>;
}

export class Traces {
  private readonly roots = new Map<string, Branch>();
  /** The last stage of each trace, with the number of the last run that reached it. The stalest is first. */
  private readonly ends = new Map<Branch, number>();
  private steps = 0;
  private lastId = 0;
  runs = 0;

  constructor(private readonly plans: Plans) {}

  after(parent: Branch | undefined, key: string): Branch | undefined {
    return (parent?.next ?? this.roots).get(key);
  }

  add(parent: Branch | undefined, key: string, stage: Stage): Branch {
    const branch = { id: ++this.lastId, stage, key, parent, next: new Map() };
    (parent?.next ?? this.roots).set(key, branch);
    this.steps += STEPS_PER_STAGE + stage.size;
    return branch;
  }

  touch(end: Branch): void {
    this.ends.delete(end);
    this.ends.set(end, this.runs);
  }

  /** Drops the stalest traces beyond the budget. */
  endRun(): void {
    this.runs++;
    for (const [stalest, run] of this.ends) {
      if (this.steps <= MOST_STEPS || run >= this.runs - RECENT_RUNS) break;
      this.remove(stalest);
    }
  }

  clear(): void {
    for (const end of this.ends.keys()) this.remove(end);
  }

  discard({ plan }: Stage): void {
    if (plan !== 0) this.plans.dispose(plan);
  }

  private remove(end: Branch): void {
    this.ends.delete(end);
    for (let branch: Branch | undefined = end; branch?.next.size === 0; branch = branch.parent) {
      (branch.parent?.next ?? this.roots).delete(branch.key);
      this.steps -= STEPS_PER_STAGE + branch.stage.size;
      this.discard(branch.stage);
    }
  }
}

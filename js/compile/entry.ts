/** What a compiled function knows of the calls that have one signature, and what the next one does. */
import type { Tensor } from '@tensorflow/tfjs-core';
import { GONE, NO_ROOM, type Plan } from './plan.js';
import { NEEDS_ROOM, type Recording } from './record.js';
import type { Optimizer } from './watch/optimizer-use.js';

/** A first call may build a model or an optimizer's variables, and move tensors to this backend. */
const MAX_RECORDINGS = 4;

/** Recording costs time. After so many plans in a row were out of date, some calls just run. */
const MAX_RESTARTS = 4;
const CALLS_OF_REST = 16;

/**
 * So many calls just run after a plan has lacked room, and twice as many the next time. Plans that
 * do not all fit would otherwise keep displacing each other, and none would ever be replayed.
 */
const LEAST_PATIENCE = 4;
const MOST_PATIENCE = 1024;

export const NOT_REPLAYED = Symbol('not replayed');

export class Entry {
  /** Why calls are not replayed, while they are not. */
  reason = 'it is being recorded, as the first calls with these shapes are';
  /** Those that the last recording found, for the next one to watch from its start. */
  optimizers: Optimizer[] = [];

  private plan?: Plan;
  /** Whether a second recording has matched the plan's. */
  private trusted = false;
  private recordings = 0;
  /** How many plans have gone out of date since the last replay. */
  private restarts = 0;
  /** How many calls are to run eagerly before the next recording. */
  private rest = 0;
  private patience = LEAST_PATIENCE;

  get trustedPlan(): Plan | undefined {
    return this.trusted ? this.plan : undefined;
  }

  /** Returns the result, or NOT_REPLAYED. */
  replay(tensors: Tensor[]): unknown {
    const { plan } = this;
    if (!plan) return NOT_REPLAYED;
    if (!plan.isCurrent()) return this.restart();
    if (!this.trusted) return plan.wasEvicted() ? this.waitForRoom() : NOT_REPLAYED;
    if (!plan.actsAlike()) return this.restart();
    const result = plan.replay(tensors);
    if (result === GONE) return plan.wasEvicted() ? this.waitForRoom() : this.restart();
    if (result === NO_ROOM) return this.waitForRoom();
    this.restarts = 0;
    this.patience = Math.max(this.patience - 1, LEAST_PATIENCE);
    return result;
  }

  /** Whether a call that is not replayed is to be recorded. Asking counts as that call. */
  beginsRecording(): boolean {
    if (this.recordings === MAX_RECORDINGS) return false;
    if (this.rest === 0) {
      this.plan?.trimWeights();
      return true;
    }
    this.rest--;
    return false;
  }

  learn({ plan, optimizers }: Recording): void {
    if (plan === NEEDS_ROOM) return void this.waitForRoom();
    const earlier = this.plan;
    this.optimizers = optimizers;
    this.recordings++;
    this.plan = typeof plan === 'string' ? undefined : plan;
    // Two recordings that do not fit the budget together can never be compared.
    if (this.plan && earlier?.wasEvicted()) return void this.waitForRoom();
    // The earlier plan was current before this call. If it is not now, the function changes state.
    this.trusted = Boolean(earlier?.isCurrent() && this.plan?.matches(earlier));
    earlier?.dispose();
    if (typeof plan === 'string') {
      this.reason = plan;
    } else if (this.trusted) {
      this.reason = 'it has just been recorded, and the next call is replayed';
    } else if (earlier) {
      this.reason = 'it does something else, or uses other constants, from one call to the next';
    }
    if (!this.trusted && this.recordings === MAX_RECORDINGS) this.dispose();
  }

  dispose(): void {
    this.plan?.dispose();
    this.plan = undefined;
    this.trusted = false;
  }

  private restart(): typeof NOT_REPLAYED {
    const rest = ++this.restarts > MAX_RESTARTS ? CALLS_OF_REST : 0;
    return this.startAfter(
      rest,
      'a tensor, a variable or a setting that it depends on has changed',
    );
  }

  private waitForRoom(): typeof NOT_REPLAYED {
    const rest = this.patience;
    this.patience = Math.min(2 * rest, MOST_PATIENCE);
    return this.startAfter(rest, NEEDS_ROOM);
  }

  private startAfter(rest: number, reason: string): typeof NOT_REPLAYED {
    this.dispose();
    Object.assign(this, { recordings: 0, optimizers: [], rest, reason });
    return NOT_REPLAYED;
  }
}

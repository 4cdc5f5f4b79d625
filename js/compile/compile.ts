/** Decides for each call whether to replay it, record it or just run it. */
import { engine, env, type Tensor } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { followWinogradFlag } from '../backend/winograd.js';
import { runEagerly } from './eager.js';
import { GONE, type Plan } from './plan.js';
import { record } from './record.js';
import { Signature } from './trees.js';
import type { Optimizer } from './watch/optimizer-use.js';

export interface CompileInfo {
  /** How many calls were replayed. */
  replays: number;
  /** How many plans are ready. */
  plans: number;
  /** The steps of those plans together. */
  steps: number;
  /** Their working memory, and the constants that they have computed. */
  bytes: number;
  /** Why the last call could not be replayed, if it could not. */
  reason?: string;
}

export interface Compiled<Args extends unknown[], Result> {
  (...args: Args): Result;
  info(): CompileInfo;
  /** Lists the steps of each plan that has been replayed. */
  describe(): string;
  /** Frees the plans. A later call starts afresh. */
  dispose(): void;
}

const MAX_PLANS = 64;
/** Each plan has its own copy of the weights that it folds. */
const MAX_BYTES = 512 * 2 ** 20;

/** A first call may build a model or an optimizer's variables, and move tensors to this backend. */
const MAX_RECORDINGS = 4;

/** Recording costs time. After so many plans in a row were out of date, some calls just run. */
const MAX_RESTARTS = 4;
const CALLS_OF_REST = 16;

/** What is known of the calls that have one signature. */
interface Entry {
  plan?: Plan;
  /** Whether a second recording has matched the plan's. */
  trusted: boolean;
  recordings: number;
  /** How many plans have gone out of date since the last replay. */
  restarts: number;
  /** How many calls are to run eagerly before the next recording. */
  rest: number;
  /** Those that the last recording found, for the next one to watch from its start. */
  optimizers: Optimizer[];
  reason?: string;
}

/** Why no function can be recorded or replayed just now. */
function obstacleOfEngine(): string | undefined {
  const { backendName, backend, state } = engine() as unknown as {
    backendName: string;
    backend: Partial<BackendWasm>;
    state: { gradientDepth: number; profiling: boolean };
  };
  if (backendName !== 'wasm' || !backend.isRunning)
    return `the backend is another one, '${backendName}'`;
  if (backend.refuseReplay) return 'it is part of a function that is being recorded';
  if (state.gradientDepth > 0) return 'it is called under a gradient tape';
  if (state.profiling || env().getBool('DEBUG'))
    return 'its kernels are being profiled or debugged';
  return undefined;
}

class Compiler {
  /** The least recently used comes first. */
  private readonly entries = new Map<string, Entry>();
  private backend?: BackendWasm;
  private replays = 0;
  private reason?: string;

  call(fn: (...args: unknown[]) => unknown, args: unknown[]): unknown {
    // This starts a backend, if none has been started, before its name is looked at.
    const backend = engine().backend as BackendWasm;
    const { key, tensors, obstacle } = new Signature(args);
    this.reason = obstacleOfEngine() ?? (obstacle && `it takes ${obstacle}`);
    if (this.reason) return runEagerly(() => fn(...args));

    followWinogradFlag(backend.wasm);
    if (backend !== this.backend) this.dispose();
    this.backend = backend;
    const entry = this.entryFor(key);
    if (entry.plan && !entry.plan.isCurrent()) this.restart(entry);
    if (entry.trusted) {
      const result = this.replay(entry, tensors);
      if (result !== GONE) return result;
    }
    if (entry.recordings === MAX_RECORDINGS || entry.rest > 0) {
      entry.rest = Math.max(entry.rest - 1, 0);
      this.reason = entry.reason;
      return runEagerly(() => fn(...args));
    }
    entry.plan?.trimWeights();
    const { result, plan, optimizers } = record(backend, fn, args, tensors, entry.optimizers);
    entry.optimizers = optimizers;
    this.learn(entry, plan);
    // The function may have disposed of its own plans.
    if (this.entries.get(key) !== entry) entry.plan?.dispose();
    this.reason = entry.reason;
    return result;
  }

  info(): CompileInfo {
    const sizes = this.trustedPlans().flatMap((plan) => plan.size() ?? []);
    return {
      replays: this.replays,
      plans: sizes.length,
      steps: sizes.reduce((sum, { steps }) => sum + steps, 0),
      bytes: sizes.reduce((sum, { bytes }) => sum + bytes, 0),
      reason: this.reason,
    };
  }

  describe(): string {
    return this.trustedPlans()
      .map((plan) => plan.describe())
      .join('\n');
  }

  dispose(): void {
    for (const { plan } of this.entries.values()) plan?.dispose();
    this.entries.clear();
    this.backend = undefined;
  }

  private trustedPlans(): Plan[] {
    return [...this.entries.values()].flatMap(({ plan, trusted }) => (trusted ? plan! : []));
  }

  private entryFor(key: string): Entry {
    let entry = this.entries.get(key);
    if (entry) this.entries.delete(key);
    else this.makeRoom();
    entry ??= { trusted: false, recordings: 0, restarts: 0, rest: 0, optimizers: [] };
    this.entries.set(key, entry);
    return entry;
  }

  private makeRoom(): void {
    let { bytes } = this.info();
    for (const [key, { plan }] of this.entries) {
      if (this.entries.size < MAX_PLANS && (bytes <= MAX_BYTES || this.entries.size === 1)) return;
      bytes -= plan?.size()?.bytes ?? 0;
      plan?.dispose();
      this.entries.delete(key);
    }
  }

  private replay(entry: Entry, tensors: Tensor[]): unknown {
    const result = entry.plan!.replay(tensors);
    if (result === GONE) {
      this.restart(entry);
    } else {
      this.replays++;
      entry.restarts = 0;
    }
    return result;
  }

  private restart(entry: Entry): void {
    entry.plan!.dispose();
    Object.assign(entry, {
      plan: undefined,
      trusted: false,
      recordings: 0,
      rest: ++entry.restarts > MAX_RESTARTS ? CALLS_OF_REST : 0,
      optimizers: [],
      reason: 'a tensor, a variable or a setting that it depends on has changed',
    });
  }

  private learn(entry: Entry, recorded: Plan | string): void {
    const earlier = entry.plan;
    entry.recordings++;
    entry.plan = typeof recorded === 'string' ? undefined : recorded;
    // The earlier plan was current before this call. If it is not now, the function changes state.
    entry.trusted = Boolean(earlier?.isCurrent() && entry.plan?.matches(earlier));
    earlier?.dispose();
    if (typeof recorded === 'string') {
      entry.reason = recorded;
    } else if (entry.trusted) {
      entry.reason = undefined;
    } else if (earlier) {
      entry.reason = 'it does something else, or uses other constants, from one call to the next';
    }
    if (entry.trusted || entry.recordings < MAX_RECORDINGS) return;
    entry.plan?.dispose();
    entry.plan = undefined;
  }
}

/**
 * Returns a function that gives the results of `tf.tidy(() => fn(...args))`. Once two calls with the
 * same shapes have done the same, later ones are replayed inside the module, and `fn` is not called.
 * A replay follows tensors, variables, optimizers and layers, but no JavaScript state of your own.
 */
export function compile<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
): Compiled<Args, Result> {
  if (typeof fn !== 'function') {
    throw new Error(`compile: fn is ${String(fn)}, but must be a function`);
  }
  const compiler = new Compiler();
  const compiled = (...args: Args): Result =>
    compiler.call(fn as (...args: unknown[]) => unknown, args) as Result;
  return Object.assign(compiled, {
    info: () => compiler.info(),
    describe: () => compiler.describe(),
    dispose: () => compiler.dispose(),
  });
}

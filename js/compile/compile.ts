/** Decides for each call whether to replay it, record it or just run it. */
import { engine, env } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { followWinogradFlag } from '../backend/winograd.js';
import { runEagerly } from './eager.js';
import { Entries, MAX_SIGNATURES } from './entries.js';
import { NOT_REPLAYED } from './entry.js';
import type { Plan } from './plan.js';
import { record } from './record.js';
import { Signature } from './trees.js';

export interface CompileInfo {
  /** How many calls were replayed. */
  replays: number;
  /** How many plans are ready. */
  plans: number;
  /** The steps of those plans together. */
  steps: number;
  /** Their working memory, and the constants that they have computed. */
  bytes: number;
  /** Why the last call was not replayed, if it was not. */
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
  private readonly entries = new Entries();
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
    const entry = this.entries.use(key);
    if (!entry) {
      this.reason = `it meets more than ${MAX_SIGNATURES} sets of shapes and plain values`;
      return runEagerly(() => fn(...args));
    }
    const replayed = entry.replay(tensors);
    if (replayed !== NOT_REPLAYED) {
      this.replays++;
      return replayed;
    }
    this.reason = entry.reason;
    if (!entry.beginsRecording()) return runEagerly(() => fn(...args));
    const recording = record(backend, fn, args, tensors, entry.optimizers);
    entry.learn(recording);
    // The function may have disposed of its own plans.
    if (!this.entries.has(key, entry)) entry.dispose();
    this.reason = entry.reason;
    return recording.result;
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
    this.entries.dispose();
    this.backend = undefined;
  }

  private trustedPlans(): Plan[] {
    return this.entries.all().flatMap((entry) => entry.trustedPlan ?? []);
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

/** What passes between the sessions of `env.wasm.proxy` and their worker. */
import type { Sessions } from './sessions.js';

export interface Call {
  id: number;
  method: keyof Sessions;
  args: unknown[];
}

export interface Reply {
  id: number;
  result?: unknown;
  error?: string;
}

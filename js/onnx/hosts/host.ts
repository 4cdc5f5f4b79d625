import type { Call, Reply } from '../messages.js';

export interface ProxyWorker {
  post(call: Call, transfer: ArrayBuffer[]): void;
  /** In Node, a worker that owes no reply lets the process end. */
  setBusy(isBusy: boolean): void;
}

export interface WorkerRequest {
  /** Where the user keeps our files, as an absolute URL. */
  prefix?: string;
  onReply(reply: Reply): void;
  /** For a worker that fails once it has started. */
  onFailure(message: string): void;
}

/** What `env.wasm.proxy` does differently in Node and on the web. Each bundle holds one implementation. */
export interface ProxyHost {
  hasWorkers(): boolean;
  /** Makes a location mean the same to the worker as it does here. */
  absolute(location: string): string;
  startWorker(request: WorkerRequest): Promise<ProxyWorker>;
}

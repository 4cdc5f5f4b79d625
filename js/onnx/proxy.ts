/** Sessions that are held by a worker, so that a run leaves the caller's thread free. */
import { host } from 'bundled:host';
import { startProxyWorker } from 'bundled:proxy-host';
import { listExternalData } from '../model/files.js';
import type { Feed, Source, Tensor } from '../model/types.js';
import { BUILD_NAMES, fileOf } from '../module/builds.js';
import type { Request } from '../module/load.js';
import { hrefOf, isLocation, type Paths } from '../module/options.js';
import type { Opened, SessionRequest, Sessions } from './sessions.js';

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

export interface ProxyWorker {
  post(call: Call): void;
  /** In Node, a worker that owes no reply lets the process end. */
  setBusy(isBusy: boolean): void;
}

export type StartProxyWorker = (
  onReply: (reply: Reply) => void,
  onFailure: (message: string) => void,
) => Promise<ProxyWorker>;

/** A worker has another URL than its page. */
function absolute<Given extends Source>(source: Given): Given | string {
  const base = globalThis.document?.baseURI ?? globalThis.location?.href;
  return !isLocation(source) ? source : base ? new URL(hrefOf(source), base).href : hrefOf(source);
}

/** The worker's script came from a string, so only this side knows where the binaries are. */
async function locateBinaries(paths?: Paths): Promise<Request> {
  const embedded = paths === undefined && host.embedded();
  if (embedded) return { embedded };
  if (isLocation(paths)) return { paths: absolute(paths) };
  const located = BUILD_NAMES.map(fileOf).map(async (file) => {
    const location = paths ? paths[file] : await host.locate(file);
    return [file, location && absolute(location)];
  });
  return { paths: Object.fromEntries(await Promise.all(located)) };
}

export class ProxiedSessions implements Sessions {
  private worker?: Promise<ProxyWorker>;
  private readonly waiting = new Map<number, (reply: Omit<Reply, 'id'>) => void>();
  private lastId = 0;
  private failure?: string;

  async open({ source, externalData, sizes, instance }: SessionRequest): Promise<Opened> {
    return this.call('open', {
      source: absolute(source),
      externalData: listExternalData(externalData).map(({ path, data }) => ({
        path,
        data: absolute(data),
      })),
      sizes,
      instance: { threads: instance.threads, ...(await locateBinaries(instance.paths)) },
    });
  }

  run(id: number, feeds: Record<string, Feed>, wanted: string[]): Promise<Record<string, Tensor>> {
    // Copied now, since the caller may fill the same arrays for its next run at once.
    return this.call('run', id, structuredClone(feeds), wanted);
  }

  release(id: number): Promise<void> {
    return this.call('release', id);
  }

  private async call<Result>(method: keyof Sessions, ...args: unknown[]): Promise<Result> {
    const worker = await (this.worker ??= startProxyWorker(
      (reply) => this.waiting.get(reply.id)?.(reply),
      (message) => this.fail(message),
    ));
    const id = ++this.lastId;
    try {
      const { result, error } = await new Promise<Omit<Reply, 'id'>>((resolve) => {
        if (this.failure) return resolve({ error: this.failure });
        this.waiting.set(id, resolve);
        worker.setBusy(true);
        worker.post({ id, method, args });
      });
      if (error !== undefined) throw new Error(error);
      return result as Result;
    } finally {
      this.waiting.delete(id);
      worker.setBusy(this.waiting.size > 0);
    }
  }

  private fail(message: string): void {
    this.failure = `The worker of env.wasm.proxy failed: ${message}`;
    for (const resolve of this.waiting.values()) resolve({ error: this.failure });
  }
}

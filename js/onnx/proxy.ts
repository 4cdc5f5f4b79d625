/** Sessions that are held by a worker, so that a run leaves the caller's thread free. */
import { host } from 'bundled:host';
import { proxyHost } from 'bundled:proxy-host';
import { listExternalData } from '../model/files.js';
import type { Feed, Source, Tensor } from '../model/types.js';
import { BUILD_NAMES, fileOf } from '../module/builds.js';
import type { Request } from '../module/load.js';
import { hrefOf, isLocation, type Paths } from '../module/options.js';
import type { ProxyWorker } from './hosts/host.js';
import type { Reply } from './messages.js';
import type { Opened, SessionRequest, Sessions } from './sessions.js';

const absolute = <Given extends Source>(source: Given): Given | string =>
  isLocation(source) ? proxyHost.absolute(hrefOf(source)) : source;

/** The worker's script may come from a string, so only this side knows where the binaries are. */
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

/** Of a view's own elements alone. A Node `Buffer` has a `slice` that makes no copy. */
const copyOf = (data: ArrayBufferView): ArrayBufferView => Uint8Array.prototype.slice.call(data);

export class ProxiedSessions implements Sessions {
  private starting?: Promise<ProxyWorker>;
  private readonly waiting = new Map<number, (reply: Omit<Reply, 'id'>) => void>();
  private lastId = 0;
  private failure?: string;

  async open({ source, externalData, sizes, instance }: SessionRequest): Promise<Opened> {
    const request: SessionRequest = {
      source: absolute(source),
      externalData: listExternalData(externalData).map(({ path, data }) => ({
        path,
        data: absolute(data),
      })),
      sizes,
      instance: { threads: instance.threads, ...(await locateBinaries(instance.paths)) },
    };
    this.start(request.instance.paths);
    return this.call('open', [request]);
  }

  run(id: number, feeds: Record<string, Feed>, wanted: string[]): Promise<Record<string, Tensor>> {
    // Copied now, since the caller may fill the same arrays for its next run at once.
    const copies = Object.entries(feeds).map(
      ([name, { data, shape }]) => [name, { data: copyOf(data), shape: shape?.slice() }] as const,
    );
    const buffers = copies.map(([, { data }]) => data.buffer as ArrayBuffer);
    return this.call('run', [id, Object.fromEntries(copies), wanted], buffers);
  }

  release(id: number): Promise<void> {
    return this.call('release', [id]);
  }

  /** After a failure to start, the next session tries again, perhaps with other paths. */
  private start(paths?: Paths): void {
    this.starting ??= proxyHost
      .startWorker({
        prefix: typeof paths === 'string' ? paths : undefined,
        onReply: (reply) => this.waiting.get(reply.id)?.(reply),
        onFailure: (message) => this.fail(message),
      })
      .catch((error) => {
        this.starting = undefined;
        throw error;
      });
  }

  private async call<Result>(
    method: keyof Sessions,
    args: unknown[],
    transfer: ArrayBuffer[] = [],
  ): Promise<Result> {
    const worker = await this.starting!;
    const id = ++this.lastId;
    try {
      const { result, error } = await new Promise<Omit<Reply, 'id'>>((resolve) => {
        if (this.failure) return resolve({ error: this.failure });
        this.waiting.set(id, resolve);
        worker.setBusy(true);
        worker.post({ id, method, args }, transfer);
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

/** Gets the bytes of a model's files. */
import { host } from 'bundled:host';
import { FETCH_OPTIONS } from '../module/hosts/host.js';
import { hrefOf, isLocation } from '../module/options.js';
import type { ExternalData, FileOptions, Progress, Source } from './types.js';

export const listExternalData = (given: ExternalData = []): { path: string; data: Source }[] =>
  Array.isArray(given)
    ? given.map((each) => (typeof each === 'string' ? { path: each, data: each } : each))
    : Object.entries(given).map(([path, data]) => ({ path, data }));

const withoutDot = (path: string): string => path.replace(/^(\.\/)+/, '');

export class Files {
  private readonly downloads: Progress[] = [];
  /** A model may name one file many times, and in many ways. */
  private readonly externals = new Map<Source, Promise<Uint8Array>>();

  constructor(
    private readonly model: Source,
    private readonly options: FileOptions,
  ) {}

  readModel(): Promise<Uint8Array> {
    return this.read(this.model);
  }

  readExternal(path: string): Promise<Uint8Array> {
    const source = this.sourceOf(path);
    if (!this.externals.has(source)) this.externals.set(source, this.read(source));
    return this.externals.get(source)!;
  }

  /** `path` comes from the model, so it may lead nowhere but into the model's own folder. */
  private sourceOf(path: string): Source {
    const listed = listExternalData(this.options.externalData ?? undefined);
    const given = listed.find((each) => withoutDot(each.path) === withoutDot(path));
    if (given) return given.data;
    const parts = path.split(/[/\\]/);
    if (parts[0] === '' || parts.includes('..') || /[:\0]/.test(path)) {
      throw new Error(`The model's external data "${path}" lies outside its folder`);
    }
    const names = parts.filter((part) => part !== '' && part !== '.');
    if (isLocation(this.model) && !/^(blob|data):/i.test(hrefOf(this.model)))
      return host.beside(hrefOf(this.model), names);
    throw new Error(`The model's weights are in "${path}". Give that file in externalData`);
  }

  private async read(source: Source): Promise<Uint8Array> {
    const { signal } = this.options;
    signal?.throwIfAborted();
    if (ArrayBuffer.isView(source))
      return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
    if (typeof (source as ArrayBuffer)?.byteLength === 'number')
      return new Uint8Array(source as ArrayBuffer);
    if (typeof (source as Blob)?.arrayBuffer === 'function')
      return new Uint8Array(await (source as Blob).arrayBuffer());
    if (!isLocation(source))
      throw new Error(`A model's file is a URL, a path or bytes, but got ${String(source)}`);
    try {
      return await this.download(
        await host.read(hrefOf(source), { ...FETCH_OPTIONS, signal: signal as AbortSignal }),
      );
    } catch (cause) {
      signal?.throwIfAborted();
      throw new Error(`Could not read ${hrefOf(source)}: ${(cause as Error).message}`, { cause });
    }
  }

  private async download(response: Response | Uint8Array): Promise<Uint8Array> {
    if (ArrayBuffer.isView(response)) {
      this.downloads.push({ loaded: response.length, total: response.length });
      this.report();
      return response;
    }
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    // The length of a compressed response is not that of its bytes.
    const { headers } = response;
    const length = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
    const progress: Progress = { loaded: 0, total: length || undefined };
    this.downloads.push(progress);
    let bytes = new Uint8Array(length);
    for (const reader = response.body?.getReader(); reader; this.report()) {
      const { value: chunk } = await reader.read();
      if (!chunk) break;
      if (progress.loaded + chunk.length > bytes.length) {
        const longer = new Uint8Array(2 * progress.loaded + chunk.length);
        longer.set(bytes);
        bytes = longer;
        progress.total = undefined;
      }
      bytes.set(chunk, progress.loaded);
      progress.loaded += chunk.length;
    }
    if (progress.total !== progress.loaded) {
      progress.total = progress.loaded;
      this.report();
    }
    return bytes.subarray(0, progress.loaded);
  }

  private report(): void {
    const sum = (key: keyof Progress) =>
      this.downloads.reduce((total, each) => total + (each[key] ?? NaN), 0);
    this.options.onProgress?.({ loaded: sum('loaded'), total: sum('total') || undefined });
  }
}

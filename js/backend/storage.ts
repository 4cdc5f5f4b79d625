export type DataId = object;

/**
 * Stands in for tfjs-core's DataStorage. It keeps each record on its data id, under a symbol of its
 * own, because a WeakMap's look-ups would take a tenth of the time of a small op.
 */
export class Storage<Data> {
  private readonly key = Symbol('wasm');
  private count = 0;

  /** `fetch` moves a buffer here from the backend that holds it. */
  constructor(private readonly fetch: (dataId: DataId) => void) {}

  /** Like `get`, but fetches nothing. */
  find(dataId: DataId): Data | undefined {
    return (dataId as Record<symbol, Data | undefined>)[this.key];
  }

  has(dataId: DataId): boolean {
    return this.find(dataId) !== undefined;
  }

  get(dataId: DataId): Data {
    if (!this.has(dataId)) this.fetch(dataId);
    return this.find(dataId)!;
  }

  set(dataId: DataId, data: Data): void {
    if (!this.has(dataId)) this.count++;
    (dataId as Record<symbol, Data>)[this.key] = data;
  }

  delete(dataId: DataId): boolean {
    if (!this.has(dataId)) return false;
    (dataId as Record<symbol, undefined>)[this.key] = undefined;
    this.count--;
    return true;
  }

  numDataIds(): number {
    return this.count;
  }
}

import {
  type backend_util,
  type BackendTimingInfo,
  type DataType,
  engine,
  KernelBackend,
  type TensorInfo,
  util,
} from '@tensorflow/tfjs-core';
import type { BuildInfo } from '../module/builds.js';
import type { EmscriptenModule, RawModule } from '../module/emscripten.js';
import { bindKernels, type Kernels } from '../module/generated/kernels.js';
import { Heap, type TfjsDType, type Values } from '../module/heap.js';
import type { Instance } from '../module/load.js';
import { Marshaller } from '../module/marshaller.js';
import { Plans } from '../module/plans.js';
import { type DataId, Storage } from './storage.js';

type BackendValues = backend_util.BackendValues;

/** One buffer, which reshapes and clones share. */
export interface TensorData {
  /** The id in the module's tensor table; 0 for strings, which stay in JavaScript. */
  id: number;
  memoryOffset: number;
  shape: number[];
  dtype: DataType;
  refCount: number;
  stringBytes?: Uint8Array[];
}

/** What this backend adds to the result of `tf.memory()`. */
export interface WasmMemoryInfo {
  unreliable: boolean;
  /** The bytes in use: tensors, and what the module keeps beside them, such as packed weights. */
  numBytesInHeap: number;
  /** The size of the heap, which grows as needed and never shrinks. */
  numBytesInHeapAllocated: number;
}

/** All that refers to the heap, so that a removed backend can let go of it at once. */
interface Running {
  instance: Instance;
  heap: Heap;
  kernels: Kernels<TensorInfo>;
  plans: Plans;
}

/** The module has more dtypes, which TensorFlow.js would misread. Not all its ops check theirs. */
function requireNumeric(dtype: DataType): TfjsDType {
  if (dtype === 'float32' || dtype === 'int32' || dtype === 'bool' || dtype === 'complex64') {
    return dtype;
  }
  throw new Error(`dtype is ${dtype}, but must be float32, int32, bool or complex64`);
}

/** The backend 'wasm': keeps tensors in the module's heap, and counts references to them. */
export class BackendWasm extends KernelBackend {
  /** The raw module; null once the backend has been removed. */
  wasm: EmscriptenModule;
  readonly dataIdMap = new Storage<TensorData>((dataId) => engine().moveData(this, dataId));
  /** @internal */
  readonly info: BuildInfo;

  /** @internal Set during a recording. It hears why that cannot be replayed. */
  refuseReplay?: (reason: string) => void;

  private running?: Running;
  private kernelsRunning = 0;
  /** The buffers made by the kernels that are running, the innermost's last. */
  private readonly temporaries: DataId[] = [];

  /** @internal */
  constructor(instance: Instance) {
    super();
    this.wasm = instance.wasm;
    this.info = instance.info;
    const heap = new Heap(this.wasm);
    const marshaller = new Marshaller(heap, (tensor: TensorInfo) => this.idOf(tensor));
    const kernels = bindKernels(this.wasm, marshaller);
    this.running = { instance, heap, kernels, plans: new Plans(heap) };
  }

  /** @internal The entry points, taking tensors in place of ids. */
  get kernels(): Kernels<TensorInfo> {
    return (this.running ?? refuseRemoved()).kernels;
  }

  /** @internal */
  get plans(): Plans {
    return (this.running ?? refuseRemoved()).plans;
  }

  /** @internal False once the backend has been removed. */
  get isRunning(): boolean {
    return this.running !== undefined;
  }

  private get heap(): Heap {
    return (this.running ?? refuseRemoved()).heap;
  }

  override write(values: BackendValues | null, shape: number[], dtype: DataType): DataId {
    const dataId = {};
    this.move(dataId, values, shape, dtype, 1);
    return dataId;
  }

  override move(
    dataId: DataId,
    values: BackendValues | null,
    shape: number[],
    dtype: DataType,
    refCount: number,
  ): void {
    if (dtype === 'string') {
      const stringBytes = (values ?? []) as Uint8Array[];
      this.dataIdMap.set(dataId, { id: 0, memoryOffset: 0, shape, dtype, refCount, stringBytes });
      return;
    }
    const count = countOf(shape);
    const id = values
      ? this.heap.createFrom(requireNumeric(dtype), count, values as Values)
      : this.heap.create(requireNumeric(dtype), count);
    this.track(dataId, id, shape, dtype, refCount);
  }

  override async read(dataId: DataId): Promise<BackendValues> {
    return this.readSync(dataId);
  }

  /** Returns a copy of the elements from `start` to `end`, which later calls leave alone. */
  override readSync(dataId: DataId, start?: number, end?: number): BackendValues {
    const data = this.dataOf(dataId);
    if (this.refuseReplay) this.noteRead(data);
    if (data.stringBytes) return data.stringBytes.slice(start, end);
    const scale = data.dtype === 'complex64' ? 2 : 1;
    return this.viewOf(data).slice(start && start * scale, end && end * scale);
  }

  /** Returns whether the buffer is gone. */
  override disposeData(dataId: DataId, force = false): boolean {
    const data = this.dataIdMap.find(dataId);
    if (!data) return true;
    if (--data.refCount > 0 && !force) return false;
    if (data.id !== 0 && this.running) this.wasm._dispose_tensor(data.id);
    this.dataIdMap.delete(dataId);
    return true;
  }

  override refCount(dataId: DataId): number {
    return this.dataIdMap.find(dataId)?.refCount ?? 0;
  }

  override incRef(dataId: DataId): void {
    this.dataOf(dataId).refCount++;
  }

  override numDataIds(): number {
    return this.dataIdMap.numDataIds();
  }

  override async time(f: () => void): Promise<BackendTimingInfo> {
    const start = util.now();
    f();
    return { kernelMs: util.now() - start };
  }

  override memory(): WasmMemoryInfo {
    const { wasm } = this.heap;
    return {
      unreliable: false,
      numBytesInHeap: wasm._memory_in_use(),
      numBytesInHeapAllocated: wasm.wasmMemory.buffer.byteLength,
    };
  }

  override floatPrecision(): 32 {
    return 32;
  }

  /** Ends the workers and frees the heap, even while tensors still refer to this backend. */
  override dispose(): void {
    this.running?.instance.dispose();
    this.running = undefined;
    this.wasm = null!;
  }

  /** The address of a buffer in `wasm.HEAPU8`. Whoever writes there calls `_tensor_written`. */
  getMemoryOffset(dataId: DataId): number {
    this.refuseReplay?.('it takes the address of a tensor');
    return this.dataOf(dataId).memoryOffset;
  }

  /** Makes a tensor: uninitialised, over a block from `_malloc` that it frees, or from `values`. */
  makeOutput(
    shape: number[],
    dtype: DataType,
    memoryOffset?: number,
    values?: BackendValues,
  ): TensorInfo {
    const dataId = {};
    if (memoryOffset === undefined || memoryOffset === null) {
      this.move(dataId, values ?? null, shape, dtype, 1);
    } else {
      const id = this.heap.create(requireNumeric(dtype), countOf(shape), memoryOffset);
      this.track(dataId, id, shape, dtype, 1);
    }
    if (this.kernelsRunning > 0) this.temporaries.push(dataId);
    return { dataId, shape, dtype };
  }

  /** A writable view of a tensor, valid until the heap grows. Its packed copies are not kept. */
  typedArrayFromHeap({ dataId }: TensorInfo): Values {
    const data = this.dataOf(dataId);
    const view = this.viewOf(data);
    this.refuseReplay?.('it takes a view of the heap');
    this.wasm._tensor_exposed(data.id);
    return view;
  }

  /** @internal The id in the module's tensor table; 0 for strings. */
  idOf({ dataId }: TensorInfo): number {
    return this.dataOf(dataId).id;
  }

  /** @internal The same values under an id of their own, and if possible in the same memory. */
  twinOf({ dataId, shape, dtype }: TensorInfo): TensorInfo {
    const id = (this.wasm as RawModule)._internal_make_twin(this.dataOf(dataId).id);
    if (id === 0) return this.makeOutput(shape, dtype, undefined, this.readSync(dataId));
    const twin = { dataId: {}, shape, dtype };
    this.track(twin.dataId, id, shape, dtype, 1);
    return twin;
  }

  /** @internal Gives a ResizedOutput its shape once the entry point has chosen its size. */
  resized(tensor: TensorInfo, shapeFor = (count: number): number[] => [count]): TensorInfo {
    const data = this.dataOf(tensor.dataId);
    data.memoryOffset = this.heap.address(data.id);
    data.shape = shapeFor(this.wasm._tensor_count(data.id));
    return { ...tensor, shape: data.shape };
  }

  /**
   * @internal Runs a kernel, and frees what it made but did not return, also when it throws.
   * Each result gains a reference, so a kernel may return an input under another shape.
   */
  runScoped<Inputs, Attrs>(
    kernel: (backend: BackendWasm, inputs: Inputs, attrs: Attrs) => TensorInfo | TensorInfo[],
    inputs: Inputs,
    attrs: Attrs,
  ): TensorInfo | TensorInfo[] {
    const outerCount = this.temporaries.length;
    this.kernelsRunning++;
    try {
      const result = kernel(this, inputs, attrs);
      if (Array.isArray(result)) for (const each of result) this.incRef(each.dataId);
      else this.incRef(result.dataId);
      return result;
    } finally {
      this.kernelsRunning--;
      while (this.temporaries.length > outerCount) this.disposeData(this.temporaries.pop()!);
    }
  }

  /** Fetches a buffer that another backend holds, which may grow the heap. */
  private dataOf(dataId: DataId): TensorData {
    return this.dataIdMap.get(dataId);
  }

  private noteRead({ id, stringBytes }: TensorData): void {
    if (stringBytes) this.refuseReplay?.('it works on strings');
    else this.wasm._tensor_read(id);
  }

  private track(
    dataId: DataId,
    id: number,
    shape: number[],
    dtype: DataType,
    refCount: number,
  ): void {
    this.dataIdMap.set(dataId, { id, memoryOffset: this.heap.address(id), shape, dtype, refCount });
  }

  private viewOf({ dtype, memoryOffset, shape }: TensorData): Values {
    if (dtype === 'string') throw new Error('A tensor of dtype string has no view in the heap');
    return this.heap.view(dtype, memoryOffset, util.sizeFromShape(shape));
  }
}

function refuseRemoved(): never {
  throw new Error("This 'wasm' backend has been removed, and its tensors' values with it");
}

function countOf(shape: number[]): number {
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    const dimension = shape[axis];
    if (!(Number.isInteger(dimension) && dimension >= 0)) {
      throw new Error(`The shape [${shape.join(', ')}] has a negative or fractional dimension`);
    }
    count *= dimension;
  }
  return count;
}

/// <reference lib="es2020.bigint" preserve="true" />
import type { EmscriptenModule } from './emscripten.js';
import { type DType, DTypeNames } from './generated/kernels.js';

export type NumericDType = Exclude<DType, 'string'>;

/** The dtypes that TensorFlow.js has too. */
export type TfjsDType = 'float32' | 'int32' | 'bool' | 'complex64';

interface Arrays {
  float32: Float32Array;
  int32: Int32Array;
  bool: Uint8Array;
  /** Real and imaginary parts in turn. */
  complex64: Float32Array;
  int8: Int8Array;
  uint8: Uint8Array;
  /** The bits of each element. */
  float16: Uint16Array;
  int64: BigInt64Array;
}

/** The typed array that holds a tensor of some dtype. */
export type Values<Of extends NumericDType = TfjsDType> = Arrays[Of];

/**
 * A typed array on a buffer of its own, as `ImageData`, `Blob` and `postMessage` require. Before
 * TypeScript 5.7 the spelling `Float32Array<ArrayBuffer>` is an error.
 */
export type Copy<View extends Values<NumericDType> | Uint8ClampedArray> = ReturnType<View['slice']>;

export const ARRAYS = {
  float32: Float32Array,
  int32: Int32Array,
  bool: Uint8Array,
  complex64: Float32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  float16: Uint16Array,
  // Safari 14 has none, and must still load the module.
  get int64(): BigInt64ArrayConstructor {
    return BigInt64Array;
  },
};

export const valuesPerElement = (dtype: NumericDType): number => (dtype === 'complex64' ? 2 : 1);

/** The module would truncate anything else to some other tensor's id. */
export function requireId(id: number): number {
  if ((id | 0) !== id) throw new Error(`The id is ${String(id)}, but must be a 32-bit integer`);
  return id;
}

/** The tensors of one module instance. It keeps no view, because growth leaves views stale. */
export class Heap {
  constructor(readonly wasm: EmscriptenModule) {}

  lastError(): string {
    return this.text(this.wasm._last_error());
  }

  /** Reads a C string. A decoder takes no view of shared memory, hence the copy. */
  text(address: number): string {
    const bytes = new Uint8Array(this.wasm.wasmMemory.buffer, address >>> 0);
    return new TextDecoder().decode(bytes.slice(0, bytes.indexOf(0)));
  }

  /** Returns the id of an uninitialised tensor, or of one that takes over a block from `_malloc`. */
  create(dtype: NumericDType, count: number, block?: number): number {
    const code = DTypeNames.indexOf(dtype);
    const id =
      block === undefined
        ? this.wasm._create_tensor(code, count)
        : this.wasm._adopt_tensor(code, count, block);
    if (id === 0) throw new Error(this.lastError());
    return id;
  }

  createFrom(dtype: NumericDType, count: number, values: ArrayLike<number | bigint>): number {
    const length = count * valuesPerElement(dtype);
    if (values.length !== length) {
      throw new Error(`${count} ${dtype} elements take ${length} values, but got ${values.length}`);
    }
    // Growing the heap for the new tensor would empty a view of it.
    const inHeap = ArrayBuffer.isView(values) && values.buffer === this.wasm.wasmMemory.buffer;
    const source = inHeap ? (values as Values).slice() : values;
    const id = this.create(dtype, count);
    this.view(dtype, this.address(id), count).set(source as never);
    return id;
  }

  /** Returns the address of a block for `_free`. It has no id, so no caller can reach it by one. */
  allocateIntegers(count: number): number {
    // Unlike `_malloc`, making a tensor gives up packed weights for room, and explains a refusal.
    this.wasm._dispose_tensor(this.create('int32', count));
    const address = this.wasm._malloc(count * Int32Array.BYTES_PER_ELEMENT) >>> 0;
    if (address === 0) throw new Error(`out of memory: asked for a list of ${count} integers`);
    return address;
  }

  address(id: number): number {
    return this.wasm._tensor_data(id) >>> 0;
  }

  /** Valid until the next allocation. */
  view<Of extends NumericDType>(dtype: Of, address: number, count: number): Values<Of> {
    const buffer = this.wasm.wasmMemory.buffer as ArrayBuffer;
    return new ARRAYS[dtype](buffer, address, count * valuesPerElement(dtype)) as Values<Of>;
  }

  /** By an id that may be wrong. */
  dtypeOf(id: number): NumericDType {
    const dtype = DTypeNames[this.wasm._tensor_dtype(requireId(id))] as NumericDType | undefined;
    if (!dtype) throw new Error(this.lastError());
    return dtype;
  }

  /** A view of a whole tensor, by an id that may be wrong. */
  viewOf(id: number): Values<NumericDType> {
    const dtype = this.dtypeOf(id);
    const address = this.address(id);
    if (!address) throw new Error(this.lastError());
    return this.view(dtype, address, this.wasm._tensor_count(id));
  }
}

/** What Emscripten's JavaScript gives us, typed here so that users need no other package. */
import type { KernelExports } from './generated/kernels.js';

/** The exports of cc/api/support/runtime_exports.cc. Pointers above 2 GiB come back negative. */
export interface RuntimeExports {
  _last_error(): number;
  _create_tensor(dtype: number, count: number): number;
  _adopt_tensor(dtype: number, count: number, data: number): number;
  _dispose_tensor(id: number): number;
  _tensor_data(id: number): number;
  _tensor_count(id: number): number;
  _tensor_dtype(id: number): number;
  _tensor_written(id: number): number;
  _tensor_exposed(id: number): number;
  _memory_in_use(): number;
  _memory_peak(): number;
  _malloc(bytes: number): number;
  _free(pointer: number): void;
}

export type CType = 'number' | 'boolean' | 'string' | 'array';

export interface EmscriptenModule extends RuntimeExports, KernelExports {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the caller states the C types.
  cwrap(name: string, returns: CType | null, parameters?: CType[]): (...args: any[]) => any;
  HEAPU8: Uint8Array;
  HEAP32: Int32Array;
  HEAPU32: Uint32Array;
  HEAPF32: Float32Array;
  wasmMemory: { readonly buffer: ArrayBufferLike };
}

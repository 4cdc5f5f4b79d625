/** What Emscripten's JavaScript gives us, typed here so that users need no other package. */
import type { KernelExports } from './generated/kernels.js';
import type { WorkerLike } from './hosts/host.js';

/** The exports of cc/api/support/runtime_exports.cc. Pointers above 2 GiB come back negative. */
export interface RuntimeExports {
  _last_error(): number;
  _create_tensor(dtype: number, count: number): number;
  _create_placeholder(dtype: number, count: number): number;
  _adopt_tensor(dtype: number, count: number, data: number): number;
  _dispose_tensor(id: number): number;
  _tensor_data(id: number): number;
  _tensor_count(id: number): number;
  _tensor_dtype(id: number): number;
  _tensor_read(id: number): number;
  _tensor_written(id: number): number;
  _tensor_exposed(id: number): number;
  _hand_over_tensor(id: number): number;
  _memory_in_use(): number;
  _memory_peak(): number;
  _allow_winograd(allowed: number): void;
  _malloc(bytes: number): number;
  _free(pointer: number): void;
}

/** Each list of a plan's tensors is the address of its ids, and their number. */
type PlanLists = [
  inputs: number,
  inputCount: number,
  weights: number,
  weightCount: number,
  outputs: number,
  outputCount: number,
];

/** The exports of cc/api/support/plan_exports.cc. */
export interface PlanExports {
  _begin_recording(): number;
  _begin_building(): number;
  _cancel_recording(): void;
  _end_recording(...lists: PlanLists): number;
  _run_plan(plan: number, ...lists: PlanLists): number;
  _dispose_plan(plan: number): number;
  _plan_steps(plan: number): number;
  _plan_bytes(plan: number): number;
  _describe_plan(plan: number): number;
}

export type CType = 'number' | 'boolean' | 'string' | 'array';

/** The raw module. Each `HEAP` view covers the whole heap when read, so do not keep one. */
export interface EmscriptenModule extends RuntimeExports, PlanExports, KernelExports {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the caller states the C types.
  cwrap(name: string, returns: CType | null, parameters?: CType[]): (...args: any[]) => any;
  readonly HEAP8: Int8Array;
  readonly HEAPU8: Uint8Array;
  readonly HEAP32: Int32Array;
  readonly HEAPU32: Uint32Array;
  readonly HEAPF32: Float32Array;
  readonly HEAPF64: Float64Array;
  readonly wasmMemory: { readonly buffer: ArrayBufferLike };
}

/** @internal With the parts that only this package uses. */
export interface RawModule extends EmscriptenModule {
  _internal_set_threads(threads: number): number;
  _internal_make_twin(tensor: number): number;
  _internal_end_recording(...lists: PlanLists): number;
  _internal_time_steps(on: number): void;
  _internal_step_time(plan: number, step: number): number;
  _internal_plans_evicted(): number;
  _internal_plans_match(first: number, second: number): number;
  _internal_trim_weights_of(plan: number): void;
  _internal_recording_uses(tensor: number): number;
  PThread?: {
    unusedWorkers: WorkerLike[];
    loadWasmModuleToWorker(worker: WorkerLike): Promise<unknown>;
    terminateAllThreads(): void;
  };
}

/** @internal */
export type Factory = (options: {
  wasmMemory?: WebAssembly.Memory;
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
}) => Promise<RawModule>;

/** tfjs-wasm-kernels: importing it registers the TensorFlow.js backend 'wasm'. */
import type { MemoryInfo } from '@tensorflow/tfjs-core';
import type { WasmMemoryInfo } from './backend/backend.js';
import './kernels/index.js';

declare module '@tensorflow/tfjs-core' {
  /** The fields of `WasmMemoryInfo` are there while 'wasm' is the active backend. */
  function memory(): MemoryInfo & Omit<WasmMemoryInfo, keyof MemoryInfo>;
}

export { BackendWasm, type WasmMemoryInfo } from './backend/backend.js';
export {
  getBuildInfo,
  getThreadsCount,
  setThreadsCount,
  setWasmBinary,
  setWasmPath,
  setWasmPaths,
} from './backend/settings.js';
export { compile, type Compiled, type CompileInfo } from './compile/compile.js';
export { compileModels } from './compile/models.js';
export { extendOps } from './extend/index.js';
export type { BuildInfo, BuildName } from './module/builds.js';
export { version as version_wasm } from './module/version.js';

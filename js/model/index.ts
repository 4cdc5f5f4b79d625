/** tfjs-wasm-kernels/model: runs a model's file, without TensorFlow.js. */
export type { BuildInfo, BuildName } from '../module/builds.js';
export { version } from '../module/version.js';
export { loadModel } from './load.js';
export type {
  DType,
  ExternalData,
  Feed,
  Model,
  ModelOptions,
  Port,
  Progress,
  Source,
  StepTime,
  Tensor,
} from './types.js';

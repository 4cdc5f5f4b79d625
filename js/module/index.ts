/** tfjs-wasm-kernels/module: the kernels without TensorFlow.js. */
export type { BuildInfo, BuildName } from './builds.js';
export { box, cross, disc, type StructuringElement } from './elements.js';
export type { EmscriptenModule } from './emscripten.js';
export type { MorphologyOperation, Window2D } from './generated/kernels.js';
export type { NumericDType, Values } from './heap.js';
export { type KernelModule, load } from './kernel-module.js';
export type { Morphed } from './morphology.js';
export type { LoadOptions } from './options.js';
export type { Pixels, RgbaPixels } from './pixels.js';
export type { PlanTensors } from './plans.js';
export { version } from './version.js';
export { slidingWindow, type WindowOptions } from './window.js';

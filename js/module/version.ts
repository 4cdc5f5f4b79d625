import { version as bundled } from 'bundled:artifacts';

/** The version of tfjs-wasm-kernels. */
export const version: string = bundled;

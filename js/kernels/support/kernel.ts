import { type KernelConfig, type KernelFunc, type TensorInfo, util } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { registerWasmKernel } from '../../backend/register.js';

/** tfjs-core types every input as optional. Those named in `Optional` really are. */
type Given<Inputs, Optional extends keyof Inputs> = Inputs extends TensorInfo[]
  ? Inputs
  : Record<Exclude<keyof Inputs, Optional>, TensorInfo> & Partial<Record<Optional, TensorInfo>>;

/** The same in every copy of the package, of which only the first registers its kernels. */
const BUILT_IN = Symbol.for('tfjs-wasm-kernels: built-in kernel');

/** Whether a kernel is one of ours, and so does nothing that a recording misses. */
export const isBuiltIn = (config?: KernelConfig): boolean =>
  !config || BUILT_IN in config.kernelFunc;

/**
 * Registers a kernel of the backend 'wasm'. It frees nothing and counts no references: whatever
 * it makes with `makeOutput` and does not return is freed for it.
 */
export function kernel<Inputs, Attrs = never, Optional extends keyof Inputs = never>(
  kernelName: string,
  run: (
    backend: BackendWasm,
    inputs: Given<Inputs, Optional>,
    attrs: Attrs,
  ) => TensorInfo | TensorInfo[],
): void {
  const kernelFunc: KernelFunc = ({ backend, inputs, attrs }) =>
    (backend as BackendWasm).runScoped(run, inputs as Given<Inputs, Optional>, attrs as Attrs);
  registerWasmKernel(kernelName, Object.assign(kernelFunc, { [BUILT_IN]: true }));
}

/** The same buffer under another shape. */
export const reshaped = ({ dataId, dtype }: TensorInfo, shape: number[]): TensorInfo => ({
  dataId,
  shape,
  dtype,
});

/** The names of the entry points that take `Arguments`. */
export type EntryPoints<Arguments extends unknown[]> = {
  [Name in keyof BackendWasm['kernels']]: Arguments extends Parameters<BackendWasm['kernels'][Name]>
    ? Name
    : never;
}[keyof BackendWasm['kernels']];

/** Sees a shape as [rows, length], with `length` that of its last axis. */
export const asRows = (shape: number[]): [number, number] => [
  util.sizeFromShape(shape.slice(0, -1)),
  shape[shape.length - 1] ?? 1,
];

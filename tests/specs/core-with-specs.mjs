// Stands in for @tensorflow/tfjs-core, and adds the specs that it ships as ES modules.
import { KernelBackend as NativeKernelBackend } from '@tensorflow/tfjs-core/dist/backends/backend';

export * from '@tensorflow/tfjs-core/dist/index';
import '@tensorflow/tfjs-core/dist/public/chained_ops/register_all_chained_ops';
import '@tensorflow/tfjs-core/dist/register_all_gradients';

// Backends compiled to ES5 subclass with `KernelBackend.call(this)`, which a native class refuses.
// Its constructor is empty, so the call can be ignored.
export const KernelBackend = new Proxy(NativeKernelBackend, { apply() {} });

/** Declares the specs through the global `describe` and `it`. */
export function declareSpecs(environment) {
  require('@tensorflow/tfjs-core/dist/jasmine_util').setTestEnvs([environment]);
  require('@tensorflow/tfjs-core/dist/tests');
}

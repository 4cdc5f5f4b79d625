/** Fourier transforms along the last axis. */
import type * as tf from '@tensorflow/tfjs-core';
import { asRows, kernel } from './support/kernel.js';

for (const name of ['FFT', 'IFFT'] as const) {
  kernel<tf.FFTInputs>(name, (backend, { input }) => {
    const out = backend.makeOutput(input.shape, 'complex64');
    backend.kernels[name](input, out, ...asRows(input.shape));
    return out;
  });
}

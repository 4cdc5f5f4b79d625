/** Tensors made from a few numbers. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { kernel } from './support/kernel.js';

function filled(
  backend: BackendWasm,
  shape: number[],
  dtype: tf.DataType,
  value: number,
): tf.TensorInfo {
  const out = backend.makeOutput(shape, dtype);
  backend.kernels.Fill(out, value);
  return out;
}

kernel<object, tf.FillAttrs>(tf.Fill, (backend, _, attrs) => {
  const { shape, value } = attrs;
  const dtype = attrs.dtype ?? tf.util.inferDtype(value);
  if (dtype !== 'string') return filled(backend, shape, dtype, Number(value));
  const bytes = tf.util.encodeString(String(value));
  const values = new Array<Uint8Array>(tf.util.sizeFromShape(shape)).fill(bytes);
  return backend.makeOutput(shape, dtype, undefined, values);
});

kernel<tf.ZerosLikeInputs>(tf.ZerosLike, (backend, { x }) => filled(backend, x.shape, x.dtype, 0));

kernel<tf.OnesLikeInputs>(tf.OnesLike, (backend, { x }) => filled(backend, x.shape, x.dtype, 1));

kernel<object, tf.RangeAttrs>(tf.Range, (backend, _, { start, stop, step, dtype }) => {
  // The step is 1 by default, also for a range that counts down.
  const signedStep = stop < start && step === 1 ? -1 : step;
  const out = backend.makeOutput([Math.max(0, Math.ceil((stop - start) / signedStep))], dtype);
  backend.kernels.Range(out, start, signedStep);
  return out;
});

kernel<object, tf.LinSpaceAttrs>(tf.LinSpace, (backend, _, { start, stop, num }) => {
  const out = backend.makeOutput([num], 'float32');
  backend.kernels.LinSpace(out, start, stop);
  return out;
});

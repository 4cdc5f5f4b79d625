/** Kernels that only work out shapes. A tensor that they reshape shares its buffer. */
import * as tf from '@tensorflow/tfjs-core';
import { kernel, reshaped } from './support/kernel.js';

kernel<tf.IdentityInputs>(tf.Identity, (_, { x }) => reshaped(x, x.shape));

kernel<tf.ReshapeInputs, tf.ReshapeAttrs>(tf.Reshape, (_, { x }, attrs) => {
  const count = tf.util.sizeFromShape(x.shape);
  const shape = tf.util.inferFromImplicitShape(attrs.shape, count);
  if (tf.util.sizeFromShape(shape) !== count) {
    throw new Error(`Reshape: [${x.shape}] and [${shape}] must have the same number of elements`);
  }
  return reshaped(x, shape);
});

kernel<tf.ExpandDimsInputs, tf.ExpandDimsAttrs>(tf.ExpandDims, (_, { input }, { dim }) => {
  const rank = input.shape.length;
  if (!(dim >= -rank - 1 && dim <= rank)) {
    throw new Error(`ExpandDims: the axis is ${dim}, but must be in [${-rank - 1}, ${rank}]`);
  }
  const shape = [...input.shape];
  shape.splice(dim < 0 ? dim + rank + 1 : dim, 0, 1);
  return reshaped(input, shape);
});

kernel<tf.BroadcastArgsInputs>(tf.BroadcastArgs, (backend, { s0, s1 }) => {
  const [a, b] = [s0, s1].map(({ dataId }) => Array.from(backend.readSync(dataId) as Int32Array));
  const shape = tf.backend_util.assertAndGetBroadcastShape(a, b);
  return backend.makeOutput([shape.length], 'int32', undefined, Int32Array.from(shape));
});

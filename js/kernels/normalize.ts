/** Softmax, batch normalisation and local response normalisation. */
import * as tf from '@tensorflow/tfjs-core';
import { asFloat } from './support/dtypes.js';
import { asRows, kernel } from './support/kernel.js';

kernel<tf.SoftmaxInputs, tf.SoftmaxAttrs>(tf.Softmax, (backend, { logits }, { dim }) => {
  if (dim !== -1 && dim !== logits.shape.length - 1) {
    throw new Error(`Softmax: dim is ${dim}, but must be the last axis of [${logits.shape}]`);
  }
  const out = backend.makeOutput(logits.shape, 'float32');
  backend.kernels.Softmax(asFloat(backend, logits), out, ...asRows(logits.shape));
  return out;
});

kernel<tf.FusedBatchNormInputs, tf.FusedBatchNormAttrs, 'offset' | 'scale'>(
  tf.FusedBatchNorm,
  (backend, { x, mean, variance, offset, scale }, { varianceEpsilon }) => {
    const out = backend.makeOutput(x.shape, 'float32');
    backend.kernels.FusedBatchNorm(
      asFloat(backend, x),
      asFloat(backend, mean),
      asFloat(backend, variance),
      offset && asFloat(backend, offset),
      scale && asFloat(backend, scale),
      out,
      x.shape,
      mean.shape,
      variance.shape,
      offset?.shape ?? [],
      scale?.shape ?? [],
      varianceEpsilon ?? 0.001,
    );
    return out;
  },
);

kernel<tf.LRNInputs, tf.LRNAttrs>(tf.LRN, (backend, { x }, { depthRadius, bias, alpha, beta }) => {
  const out = backend.makeOutput(x.shape, 'float32');
  backend.kernels.LRN(asFloat(backend, x), out, ...asRows(x.shape), depthRadius, bias, alpha, beta);
  return out;
});

kernel<tf.LRNGradInputs, tf.LRNGradAttrs>(tf.LRNGrad, (backend, inputs, attrs) => {
  const { depthRadius, bias, alpha, beta } = attrs;
  const [x, y, dy] = [inputs.x, inputs.y, inputs.dy].map((input) => asFloat(backend, input));
  tf.util.assertShapesMatch(dy.shape, x.shape, 'LRNGrad: dy must have the shape of x.');
  const dx = backend.makeOutput(x.shape, 'float32');
  backend.kernels.LRNGrad(x, y, dy, dx, ...asRows(x.shape), depthRadius, bias, alpha, beta);
  return dx;
});

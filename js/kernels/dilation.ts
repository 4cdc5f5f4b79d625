/** Dilation2D and its gradients. */
import * as tf from '@tensorflow/tfjs-core';
import { kernel } from './support/kernel.js';
import { requirePositive, window2D } from './support/window.js';

type Shape4D = [number, number, number, number];
type Shape3D = [number, number, number];

kernel<tf.Dilation2DInputs, tf.Dilation2DAttrs>(tf.Dilation2D, (backend, { x, filter }, attrs) => {
  const { strides, pad, dilations } = attrs;
  requirePositive(tf.Dilation2D, { strides, dilations, filterSize: filter.shape.slice(0, 2) });
  const info = tf.backend_util.computeDilation2DInfo(
    x.shape as Shape4D,
    filter.shape as Shape3D,
    strides,
    pad,
    'NHWC',
    dilations,
  );
  const window = window2D(tf.Dilation2D, info);
  const out = backend.makeOutput(info.outShape, x.dtype);
  backend.kernels.Dilation2D(x, filter, out, x.dtype, info.batchSize, info.inChannels, window);
  return out;
});

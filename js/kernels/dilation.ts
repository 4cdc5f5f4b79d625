/** Dilation2D and its gradients. */
import * as tf from '@tensorflow/tfjs-core';
import type { Window2D } from '../module/generated/kernels.js';
import { kernel } from './support/kernel.js';
import { requirePositive, requireShape, window2D } from './support/window.js';

function geometry(
  name: string,
  x: tf.TensorInfo,
  filter: tf.TensorInfo,
  { strides, pad, dilations }: tf.Dilation2DAttrs,
): { batch: number; depth: number; window: Window2D; outShape: number[] } {
  requirePositive(name, { strides, dilations, 'filter size': filter.shape.slice(0, 2) });
  const info = tf.backend_util.computeDilation2DInfo(
    x.shape as [number, number, number, number],
    filter.shape as [number, number, number],
    strides,
    pad,
    'NHWC',
    dilations ?? 1,
  );
  const { batchSize: batch, inChannels: depth, outShape } = info;
  return { batch, depth, window: window2D(name, info), outShape };
}

kernel<tf.Dilation2DInputs, tf.Dilation2DAttrs>(tf.Dilation2D, (backend, { x, filter }, attrs) => {
  const { batch, depth, window, outShape } = geometry(tf.Dilation2D, x, filter, attrs);
  const out = backend.makeOutput(outShape, x.dtype);
  backend.kernels.Dilation2D(x, filter, out, x.dtype, batch, depth, window);
  return out;
});

for (const name of [tf.Dilation2DBackpropInput, tf.Dilation2DBackpropFilter] as const) {
  kernel<tf.Dilation2DBackpropInputInputs, tf.Dilation2DAttrs>(name, (backend, inputs, attrs) => {
    const { x, filter, dy } = inputs;
    const { batch, depth, window, outShape } = geometry(name, x, filter, attrs);
    requireShape(name, 'dy', dy, outShape);
    const { shape } = name === tf.Dilation2DBackpropInput ? x : filter;
    const grad = backend.makeOutput(shape, x.dtype);
    backend.kernels[name](x, filter, dy, grad, x.dtype, batch, depth, window);
    return grad;
  });
}

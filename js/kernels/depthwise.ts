/** Depthwise convolution: plain, fused, and its gradients. */
import * as tf from '@tensorflow/tfjs-core';
import type { DepthwiseGeometry } from '../module/generated/kernels.js';
import { asFloat } from './support/dtypes.js';
import { fusionAttributes } from './support/fusion.js';
import { kernel } from './support/kernel.js';
import { requirePositive, requireShape, window2D } from './support/window.js';

type Shape4D = [number, number, number, number];
type Attrs = Omit<tf.DepthwiseConv2dNativeAttrs, 'dataFormat'> & { dataFormat?: 'NHWC' | 'NCHW' };

function plan(
  name: string,
  inShape: number[],
  filterShape: number[],
  { strides, dilations, pad, dimRoundingMode, dataFormat }: Attrs,
): { geometry: DepthwiseGeometry; outShape: number[] } {
  requirePositive(name, { strides, dilations, 'filter size': filterShape.slice(0, 2) });
  const info = tf.backend_util.computeConv2DInfo(
    inShape as Shape4D,
    filterShape as Shape4D,
    strides,
    dilations ?? 1,
    pad,
    dimRoundingMode,
    true,
    tf.backend_util.convertConv2DDataFormat(dataFormat ?? 'NHWC'),
  );
  const geometry: DepthwiseGeometry = {
    layout: dataFormat === 'NCHW' ? 'nchw' : 'nhwc',
    batch: info.batchSize,
    channels: info.inChannels,
    multiplier: filterShape[3],
    window: window2D(name, info),
  };
  return { geometry, outShape: info.outShape };
}

kernel<tf.DepthwiseConv2dNativeInputs, Attrs>(
  tf.DepthwiseConv2dNative,
  (backend, { x, filter }, attrs) => {
    const { geometry, outShape } = plan(tf.DepthwiseConv2dNative, x.shape, filter.shape, attrs);
    const out = backend.makeOutput(outShape, 'float32');
    backend.kernels.DepthwiseConv2dNative(
      asFloat(backend, x),
      asFloat(backend, filter),
      out,
      geometry,
    );
    return out;
  },
);

kernel<
  tf.FusedDepthwiseConv2DInputs,
  tf.FusedDepthwiseConv2DAttrs,
  'bias' | 'preluActivationWeights'
>(
  tf.FusedDepthwiseConv2D,
  (backend, { x, filter, bias, preluActivationWeights: slopes }, attrs) => {
    const { geometry, outShape } = plan(tf.FusedDepthwiseConv2D, x.shape, filter.shape, attrs);
    const out = backend.makeOutput(outShape, 'float32');
    const fusion = fusionAttributes(bias, slopes, attrs);
    backend.kernels.FusedDepthwiseConv2D(
      asFloat(backend, x),
      asFloat(backend, filter),
      bias && asFloat(backend, bias),
      slopes && asFloat(backend, slopes),
      out,
      geometry,
      fusion,
    );
    return out;
  },
);

kernel<tf.DepthwiseConv2dNativeBackpropInputInputs, tf.DepthwiseConv2dNativeBackpropInputAttrs>(
  tf.DepthwiseConv2dNativeBackpropInput,
  (backend, { dy, filter }, attrs) => {
    const name = tf.DepthwiseConv2dNativeBackpropInput;
    const { geometry, outShape } = plan(name, attrs.inputShape, filter.shape, attrs);
    requireShape(name, 'dy', dy, outShape);
    const grad = backend.makeOutput(attrs.inputShape, 'float32');
    backend.kernels[name](asFloat(backend, dy), asFloat(backend, filter), grad, geometry);
    return grad;
  },
);

kernel<tf.DepthwiseConv2dNativeBackpropFilterInputs, tf.DepthwiseConv2dNativeBackpropFilterAttrs>(
  tf.DepthwiseConv2dNativeBackpropFilter,
  (backend, { x, dy }, attrs) => {
    const name = tf.DepthwiseConv2dNativeBackpropFilter;
    const { geometry, outShape } = plan(name, x.shape, attrs.filterShape, attrs);
    requireShape(name, 'dy', dy, outShape);
    const grad = backend.makeOutput(attrs.filterShape, 'float32');
    backend.kernels[name](asFloat(backend, x), asFloat(backend, dy), grad, geometry);
    return grad;
  },
);

/** Depthwise convolution: plain, fused, and its gradients. */
import * as tf from '@tensorflow/tfjs-core';
import type { DepthwiseGeometry } from '../module/generated/kernels.js';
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
    backend.kernels.DepthwiseConv2dNative(asFloat(backend, x), asFloat(backend, filter), out, geometry);
    return out;
  },
);

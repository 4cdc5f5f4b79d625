/** Calls the convolution kernels directly, past the checks with which tfjs-core's ops refuse. */
import * as tf from '@tensorflow/tfjs-core';

/** The kernels of one kind of convolution. */
export interface Family {
  forward: string;
  /** The gradient of the input, which is also the transposed convolution. */
  transposed: string;
  filterGradient: string;
}

export const DENSE: Family = {
  forward: tf.Conv2D,
  transposed: tf.Conv2DBackpropInput,
  filterGradient: tf.Conv2DBackpropFilter,
};

export const DEPTHWISE: Family = {
  forward: tf.DepthwiseConv2dNative,
  transposed: tf.DepthwiseConv2dNativeBackpropInput,
  filterGradient: tf.DepthwiseConv2dNativeBackpropFilter,
};

export const VOLUME: Family = {
  forward: tf.Conv3D,
  transposed: tf.Conv3DBackpropInputV2,
  filterGradient: tf.Conv3DBackpropFilterV2,
};

export interface Attrs {
  strides: number | number[];
  pad: unknown;
  dilations?: number | number[];
  dataFormat?: string;
}

export const runKernel = (name: string, inputs: object, attrs: object): tf.Tensor =>
  tf.engine().runKernel(name, inputs as tf.NamedTensorMap, attrs as tf.NamedAttrMap);

/** Other backends' kernels rely on tfjs-core's checks, and would give wrong results in silence. */
function requireOurBackend(kernel: string, feature: string): void {
  // Not `instanceof`, since the backend may belong to another copy of this package.
  if ('runScoped' in tf.backend()) return;
  throw new Error(
    `${kernel}: ${feature} needs the backend of tfjs-wasm-kernels, but '${tf.getBackend()}' is active`,
  );
}

/** Refuses a convolution that the active backend cannot compute. */
export function requireSupport(
  family: Family,
  kernel: string,
  inShape: number[],
  filterShape: number[],
  { dataFormat, dilations = 1 }: Attrs,
): void {
  const channelsFirst = dataFormat === 'NCHW';
  const channels = inShape[channelsFirst ? 1 : inShape.length - 1];
  if (channels !== filterShape[filterShape.length - 2]) {
    requireOurBackend(kernel, `a filter of [${filterShape.join(', ')}] on ${channels} channels`);
  }
  if (channelsFirst && family === DEPTHWISE) requireOurBackend(kernel, 'NCHW');
  if (kernel !== family.forward && [dilations].flat().some((rate) => rate > 1)) {
    requireOurBackend(kernel, 'a dilation');
  }
}

export function convolve(family: Family, x: tf.Tensor, filter: tf.Tensor, attrs: Attrs): tf.Tensor {
  requireSupport(family, family.forward, x.shape, filter.shape, attrs);
  return runKernel(family.forward, { x, filter }, attrs);
}

export function convolveTransposed(
  family: Family,
  dy: tf.Tensor,
  filter: tf.Tensor,
  inputShape: number[],
  attrs: Attrs,
): tf.Tensor {
  requireSupport(family, family.transposed, inputShape, filter.shape, attrs);
  return runKernel(family.transposed, { dy, filter }, { ...attrs, inputShape });
}

export function filterGradient(
  family: Family,
  x: tf.Tensor,
  dy: tf.Tensor,
  filterShape: number[],
  attrs: Attrs,
): tf.Tensor {
  requireSupport(family, family.filterGradient, x.shape, filterShape, attrs);
  return runKernel(family.filterGradient, { x, dy }, { ...attrs, filterShape });
}

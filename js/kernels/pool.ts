/** Max and average pooling of images and volumes, and their gradients. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { slice } from './copy.js';
import { asFloat, withoutBools } from './support/dtypes.js';
import { kernel, reshaped } from './support/kernel.js';
import { requirePositive, requireShape, window2D, window3D } from './support/window.js';

type Shape4D = [number, number, number, number];
type Shape5D = [...Shape4D, number];
type Info2D = tf.backend_util.Conv2DInfo;
type Info3D = tf.backend_util.Conv3DInfo;
type Attrs3D = Omit<tf.MaxPool3DAttrs, 'dataFormat'> & { dataFormat?: string };

function imageInfo(name: string, x: tf.TensorInfo, attrs: tf.MaxPoolAttrs): Info2D {
  const { filterSize, strides, pad, dimRoundingMode } = attrs;
  requirePositive(name, { filterSize, strides });
  const shape = x.shape as Shape4D;
  return tf.backend_util.computePool2DInfo(shape, filterSize, strides, 1, pad, dimRoundingMode);
}

function volumeInfo(name: string, x: tf.TensorInfo, attrs: Attrs3D): Info3D {
  const { filterSize, strides, pad, dimRoundingMode, dataFormat = 'NDHWC' } = attrs;
  requirePositive(name, { filterSize, strides });
  if (dataFormat !== 'NDHWC') {
    throw new Error(`${name}: dataFormat is ${dataFormat}, but must be NDHWC`);
  }
  const shape = x.shape as Shape5D;
  return tf.backend_util.computePool3DInfo(shape, filterSize, strides, 1, pad, dimRoundingMode);
}

/** tfjs-core does not tell the 2-D gradients how the output size was rounded, but `dy` does. */
function imageGradientInfo(
  name: string,
  x: tf.TensorInfo,
  dy: tf.TensorInfo,
  attrs: tf.MaxPoolAttrs,
): Info2D {
  const info = imageInfo(name, x, attrs);
  if (attrs.dimRoundingMode || tf.util.arraysEqual(dy.shape, info.outShape)) return info;
  const rounded = (['ceil', 'round'] as const)
    .map((dimRoundingMode) => imageInfo(name, x, { ...attrs, dimRoundingMode }))
    .find(({ outShape }) => tf.util.arraysEqual(dy.shape, outShape));
  return rounded ?? info;
}

/** tfjs-core's specs have such a window pass its input on even where it is strided and padded. */
const changesNothing = (info: Info2D): boolean =>
  info.filterHeight * info.filterWidth === 1 && tf.util.arraysEqual(info.inShape, info.outShape);

for (const name of [tf.MaxPool, tf.AvgPool] as const) {
  kernel<tf.MaxPoolInputs, tf.MaxPoolAttrs>(name, (backend, inputs, attrs) => {
    const info = imageInfo(name, inputs.x, attrs);
    if (changesNothing(info)) return reshaped(inputs.x, info.outShape);
    const window = window2D(name, info);
    return withoutBools(backend, inputs.x, (x) => {
      const out = backend.makeOutput(info.outShape, x.dtype);
      backend.kernels[name](x, out, info.batchSize, info.inChannels, window);
      return out;
    });
  });
}

for (const name of [tf.MaxPool3D, tf.AvgPool3D] as const) {
  kernel<tf.MaxPool3DInputs, Attrs3D>(name, (backend, inputs, attrs) => {
    const info = volumeInfo(name, inputs.x, attrs);
    const window = window3D(name, info);
    return withoutBools(backend, inputs.x, (x) => {
      const out = backend.makeOutput(info.outShape, x.dtype);
      backend.kernels[name](x, out, info.batchSize, info.inChannels, window);
      return out;
    });
  });
}

kernel<tf.MaxPoolWithArgmaxInputs, tf.MaxPoolWithArgmaxAttrs>(
  tf.MaxPoolWithArgmax,
  (backend, inputs, attrs) => {
    const info = imageInfo(tf.MaxPoolWithArgmax, inputs.x, attrs);
    const window = window2D(tf.MaxPoolWithArgmax, info);
    const { batchSize, inChannels, outShape } = info;
    const withBatch = attrs.includeBatchInIndex;
    const indices = backend.makeOutput(outShape, 'int32');
    const maxima = withoutBools(backend, inputs.x, (x) => {
      const out = backend.makeOutput(outShape, x.dtype);
      backend.kernels.MaxPoolWithArgmax(x, out, indices, batchSize, inChannels, window, withBatch);
      return out;
    });
    return [maxima, indices];
  },
);

/**
 * With a list of paddings, one of tfjs-core's specs has the padding take its share of each `dy`,
 * although the average leaves it out. That is the gradient for a padded image, cropped.
 */
function averageGradientOfPadded(
  backend: BackendWasm,
  dy: tf.TensorInfo,
  info: Info2D,
): tf.TensorInfo {
  const { top, left } = info.padInfo;
  const window = window2D(tf.AvgPoolGrad, info);
  const inH = Math.max(top + window.inH, (window.outH - 1) * window.strideH + window.filterH);
  const inW = Math.max(left + window.inW, (window.outW - 1) * window.strideW + window.filterW);
  const padded = backend.makeOutput([info.batchSize, inH, inW, info.inChannels], 'float32');
  const unpadded = { ...window, inH, inW, padTop: 0, padLeft: 0 };
  backend.kernels.AvgPoolGrad(dy, padded, info.batchSize, info.inChannels, unpadded);
  return slice(backend, padded, [0, top, left, 0], info.inShape);
}

for (const name of [tf.MaxPoolGrad, tf.AvgPoolGrad] as const) {
  kernel<tf.AvgPoolGradInputs, tf.MaxPoolGradAttrs>(name, (backend, { input, dy }, attrs) => {
    const info = imageGradientInfo(name, input, dy, attrs);
    const geometry = [info.batchSize, info.inChannels, window2D(name, info)] as const;
    requireShape(name, 'dy', dy, info.outShape);
    if (changesNothing(info)) return reshaped(asFloat(backend, dy), input.shape);
    if (name === tf.AvgPoolGrad && Array.isArray(attrs.pad)) {
      return averageGradientOfPadded(backend, dy, info);
    }
    const dx = backend.makeOutput(input.shape, 'float32');
    if (name === tf.MaxPoolGrad) backend.kernels.MaxPoolGrad(input, dy, dx, ...geometry);
    else backend.kernels.AvgPoolGrad(dy, dx, ...geometry);
    return dx;
  });
}

for (const name of [tf.MaxPool3DGrad, tf.AvgPool3DGrad] as const) {
  kernel<tf.AvgPool3DGradInputs, Attrs3D>(name, (backend, { input, dy }, attrs) => {
    const info = volumeInfo(name, input, attrs);
    const geometry = [info.batchSize, info.inChannels, window3D(name, info)] as const;
    requireShape(name, 'dy', dy, info.outShape);
    const dx = backend.makeOutput(input.shape, 'float32');
    if (name === tf.MaxPool3DGrad) backend.kernels.MaxPool3DGrad(input, dy, dx, ...geometry);
    else backend.kernels.AvgPool3DGrad(dy, dx, ...geometry);
    return dx;
  });
}

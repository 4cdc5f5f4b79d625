/** Resizing, cropping and warping images. */
import * as tf from '@tensorflow/tfjs-core';
import type { Resampling } from '../module/generated/kernels.js';
import { asNumber } from './support/dtypes.js';
import { kernel, reshaped } from './support/kernel.js';
import { requireShape } from './support/window.js';

type Tensor = tf.TensorInfo;

function resampling({ shape }: Tensor, [outH, outW]: readonly number[]): Resampling {
  const [batch, inH, inW, channels] = shape;
  return { batch, channels, inH, inW, outH, outW };
}

const outShape = ({ batch, outH, outW, channels }: Resampling, count = batch): number[] => [
  count,
  outH,
  outW,
  channels,
];

for (const name of [tf.ResizeBilinear, tf.ResizeNearestNeighbor] as const) {
  kernel<tf.ResizeBilinearInputs, tf.ResizeBilinearAttrs>(name, (backend, inputs, attrs) => {
    const images = asNumber(backend, inputs.images);
    const sizes = resampling(images, attrs.size);
    const dtype = name === tf.ResizeBilinear ? 'float32' : images.dtype;
    const keepsPixels = sizes.inH === sizes.outH && sizes.inW === sizes.outW;
    const shifts = attrs.alignCorners && attrs.halfPixelCenters;
    if (keepsPixels && !shifts && images.dtype === 'float32') return reshaped(images, images.shape);
    const out = backend.makeOutput(outShape(sizes), dtype);
    backend.kernels[name](images, out, sizes, attrs.alignCorners, attrs.halfPixelCenters);
    return out;
  });
}

for (const name of [tf.ResizeBilinearGrad, tf.ResizeNearestNeighborGrad] as const) {
  kernel<tf.ResizeBilinearGradInputs, tf.ResizeBilinearGradAttrs>(
    name,
    (backend, inputs, attrs) => {
      const { images, dy } = inputs;
      const sizes = resampling(images, attrs.size ?? dy.shape.slice(1));
      requireShape(name, 'dy', dy, outShape(sizes));
      const dx = backend.makeOutput(images.shape, 'float32');
      backend.kernels[name](dy, dx, sizes, attrs.alignCorners, attrs.halfPixelCenters);
      return dx;
    },
  );
}

kernel<tf.CropAndResizeInputs, tf.CropAndResizeAttrs>(
  tf.CropAndResize,
  (backend, { image, boxes, boxInd }, { cropSize, method, extrapolationValue }) => {
    const images = asNumber(backend, image);
    const sizes = resampling(images, cropSize);
    const [count] = boxes.shape;
    const out = backend.makeOutput(outShape(sizes, count), 'float32');
    const settings = [sizes, count, method, extrapolationValue] as const;
    backend.kernels.CropAndResize(images, boxes, boxInd, out, ...settings);
    return out;
  },
);

kernel<tf.TransformInputs, tf.TransformAttrs>(
  tf.Transform,
  (backend, { image, transforms }, { interpolation, fillMode, fillValue, outputShape }) => {
    const sizes = resampling(image, outputShape ?? image.shape.slice(1));
    const out = backend.makeOutput(outShape(sizes), 'float32');
    backend.kernels.Transform(image, transforms, out, sizes, interpolation, fillMode, fillValue);
    return out;
  },
);

const ALPHA_CHANNEL = 3;
const OPAQUE = 255;

kernel<tf.RotateWithOffsetInputs, tf.RotateWithOffsetAttrs>(
  tf.RotateWithOffset,
  (backend, { image }, { radians, fillValue, center }) => {
    const sizes = resampling(image, image.shape.slice(1));
    const pixel = new Float32Array(sizes.channels);
    if (typeof fillValue === 'number') pixel.fill(fillValue);
    else pixel.forEach((_, i) => (pixel[i] = i === ALPHA_CHANNEL ? OPAQUE : fillValue[i]));
    const fill = backend.makeOutput([sizes.channels], 'float32', undefined, pixel);
    const [x, y] = tf.backend_util.getImageCenter(center, sizes.inH, sizes.inW);
    const [sine, cosine] = [Math.sin(radians), Math.cos(radians)];
    const out = backend.makeOutput(image.shape, 'float32');
    backend.kernels.RotateWithOffset(image, fill, out, sizes, sine, cosine, x, y);
    return out;
  },
);

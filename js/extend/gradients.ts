/** The gradients that tfjs-core lacks, or refuses for some attributes. */
import * as tf from '@tensorflow/tfjs-core';
import {
  type Attrs,
  convolve,
  convolveTransposed,
  DENSE,
  DEPTHWISE,
  type Family,
  filterGradient,
  VOLUME,
} from './convolutions.js';

/** tfjs-core's fused ops and its gradients may pass null for no dilation. */
const convolutionAttrs = (attrs: tf.NamedAttrMap): Attrs =>
  ({ ...attrs, dilations: attrs.dilations ?? 1 }) as Attrs;

/** A convolution and its transpose are each other's gradient. */
const convolutionGradients = (family: Family): tf.GradConfig[] => [
  {
    kernelName: family.forward,
    inputsToSave: ['x', 'filter'],
    gradFunc(gradient, [x, filter], named) {
      const [dy, attrs] = [gradient as tf.Tensor, convolutionAttrs(named)];
      return {
        x: () => convolveTransposed(family, dy, filter, x.shape, attrs),
        filter: () => filterGradient(family, x, dy, filter.shape, attrs),
      };
    },
  },
  {
    kernelName: family.transposed,
    inputsToSave: ['dy', 'filter'],
    gradFunc(gradient, [dy, filter], named) {
      const [x, attrs] = [gradient as tf.Tensor, convolutionAttrs(named)];
      return {
        dy: () => convolve(family, x, filter, attrs),
        filter: () => filterGradient(family, x, dy, filter.shape, attrs),
      };
    },
  },
];

/** The inverse of DepthToSpace. */
function spaceToDepth(
  image: tf.Tensor,
  { blockSize, dataFormat }: tf.DepthToSpaceAttrs,
): tf.Tensor {
  const channelsFirst = dataFormat === 'NCHW';
  const [batch, height, width, channels] = (channelsFirst ? [0, 2, 3, 1] : [0, 1, 2, 3]).map(
    (axis) => image.shape[axis],
  );
  const [rows, columns, depth] = [height / blockSize, width / blockSize, channels * blockSize ** 2];
  if (channelsFirst) {
    const blocks = tf.reshape(image, [batch, channels, rows, blockSize, columns, blockSize]);
    return tf.reshape(tf.transpose(blocks, [0, 3, 5, 1, 2, 4]), [batch, depth, rows, columns]);
  }
  const blocks = tf.reshape(image, [batch * rows, blockSize, columns, blockSize * channels]);
  return tf.reshape(tf.transpose(blocks, [0, 2, 1, 3]), [batch, rows, columns, depth]);
}

export const GRADIENTS: tf.GradConfig[] = [
  ...[DENSE, DEPTHWISE, VOLUME].flatMap(convolutionGradients),
  {
    kernelName: tf.DepthToSpace,
    gradFunc: (dy, _, attrs) => ({
      x: () => spaceToDepth(dy as tf.Tensor, attrs as unknown as tf.DepthToSpaceAttrs),
    }),
  },
];

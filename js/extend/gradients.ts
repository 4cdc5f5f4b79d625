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
import { spaceToDepth } from './space-to-depth.js';

/** tfjs-core's fused ops and its gradients may pass null for no dilation. */
const convolutionAttrs = (attrs: tf.NamedAttrMap): Attrs =>
  ({ ...attrs, dilations: attrs.dilations ?? 1 }) as Attrs;

/** Each of a family's three kernels has the other two for its gradients. */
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
  {
    kernelName: family.filterGradient,
    inputsToSave: ['x', 'dy'],
    gradFunc(gradient, [x, dy], named) {
      const [filter, attrs] = [gradient as tf.Tensor, convolutionAttrs(named)];
      return {
        x: () => convolveTransposed(family, dy, filter, x.shape, attrs),
        dy: () => convolve(family, x, filter, attrs),
      };
    },
  },
];

export const gradients = (): tf.GradConfig[] => [
  ...[DENSE, DEPTHWISE, VOLUME].flatMap(convolutionGradients),
  {
    kernelName: tf.DepthToSpace,
    gradFunc: (dy, _, attrs) => ({
      x: () => spaceToDepth(dy as tf.Tensor, attrs as unknown as tf.DepthToSpaceAttrs),
    }),
  },
];

/** The bias and activation of fused kernels. */
import type { TensorInfo } from '@tensorflow/tfjs-core';
import type { Activation, FusionAttributes } from '../../module/generated/kernels.js';

const NO_SHAPE: number[] = [];

export const fusionAttributes = (
  bias: TensorInfo | undefined,
  slopes: TensorInfo | undefined,
  attrs: { activation?: Activation; leakyreluAlpha?: number },
): FusionAttributes => ({
  biasShape: bias?.shape ?? NO_SHAPE,
  slopesShape: slopes?.shape ?? NO_SHAPE,
  activation: attrs.activation ?? 'linear',
  // The default of tf.leakyRelu.
  leakyreluAlpha: attrs.leakyreluAlpha ?? 0.2,
});

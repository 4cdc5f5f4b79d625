/** `extendOps`: programs that TensorFlow.js refuses before any kernel runs. */
import { registerGradient } from '@tensorflow/tfjs-core';
import { gradients } from './gradients.js';
import { type GraphOp, graphOps } from './graph-ops.js';

/** `@tensorflow/tfjs`, or any object with the exports of tfjs-core, tfjs-converter or both. */
export interface Extensible {
  registerOp?(name: string, op: GraphOp): void;
  registerGradient?: unknown;
}

/**
 * Lets converted models that are loaded from now on use grouped, dilated transposed and NCHW
 * convolutions and SpaceToDepth, and adds the gradients of those and of DepthToSpace. Call it after
 * importing tfjs-layers, which registers tfjs-core's gradients again.
 */
export function extendOps(tf: Extensible): void {
  if (!tf?.registerOp && !tf?.registerGradient) {
    throw new Error(
      'extendOps: pass the exports of @tensorflow/tfjs, tfjs-core or tfjs-converter; the argument ' +
        'has neither registerOp nor registerGradient',
    );
  }
  gradients().forEach(registerGradient);
  for (const [name, op] of Object.entries(graphOps())) tf.registerOp?.(name, op);
}

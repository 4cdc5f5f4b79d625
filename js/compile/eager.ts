import {
  clone,
  engine,
  type Tensor,
  type TensorContainer,
  tidy,
  Variable,
} from '@tensorflow/tfjs-core';
import { mapTensors } from './trees.js';

/** Ids count up, so this tells the tensors made from now on from all earlier ones. */
const nextTensorId = (): number =>
  (engine() as unknown as { nextTensorId(): number }).nextTensorId();

/**
 * Calls `fn` in a tidy. A tensor that it returns but did not make, such as an argument, is replaced
 * by a clone, so that the caller owns every result, as after a replay.
 */
export function runEagerly(fn: () => unknown): unknown {
  const firstId = nextTensorId();
  return tidy(() => {
    const result = fn();
    const clones = new Map<Tensor, Tensor>();
    const owned = mapTensors(result, (tensor) => {
      const isNew = tensor.id > firstId && !(tensor instanceof Variable);
      if (isNew || tensor.isDisposed) return tensor;
      if (!clones.has(tensor)) clones.set(tensor, clone(tensor));
      return clones.get(tensor);
    });
    return (clones.size > 0 ? owned : result) as TensorContainer;
  });
}

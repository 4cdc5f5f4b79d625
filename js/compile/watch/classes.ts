/** The classes whose objects a recording can follow. A library may bring its own copy of each. */
import {
  AdadeltaOptimizer,
  AdagradOptimizer,
  AdamaxOptimizer,
  AdamOptimizer,
  MomentumOptimizer,
  Optimizer,
  RMSPropOptimizer,
  serialization,
  SGDOptimizer,
} from '@tensorflow/tfjs-core';

const ownClasses = () => {
  // This package does not depend on tfjs-layers, which registers its classes with tfjs-core.
  const { Model, Sequential } = serialization.SerializationMap.getMap().classNameMap;
  return {
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamaxOptimizer,
    AdamOptimizer,
    MomentumOptimizer,
    Optimizer,
    RMSPropOptimizer,
    SGDOptimizer,
    LayersModel: Model?.[0],
    Sequential: Sequential?.[0],
  };
};

export type ClassName = keyof ReturnType<typeof ownClasses>;
type Classes = Partial<Record<ClassName, { prototype: object }>>;

const copies = new Set<Classes>();

/** Takes the exports of any of TensorFlow.js's packages. */
export const learnClasses = (tf: Classes): void => void copies.add(tf);

/** One for each copy of the class. */
export const prototypesOf = (name: ClassName): Set<object> =>
  new Set([ownClasses(), ...copies].flatMap((classes) => classes[name]?.prototype ?? []));

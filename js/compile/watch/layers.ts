/** Finds the layers and models of tfjs-layers that a function runs. */
import type { Tensor } from '@tensorflow/tfjs-core';
import { type Assumption, partsOf, sameSettings } from '../assumptions.js';
import { prototypesOf } from './classes.js';
import type { Spies } from './spies.js';

type Masks = Tensor | Tensor[] | null;
type Cell = { dropoutMask?: Masks; recurrentDropoutMask?: Masks };

const masksOf = ({ dropoutMask, recurrentDropoutMask }: Cell): Tensor[] =>
  [dropoutMask ?? [], recurrentDropoutMask ?? []].flat();

/** The ways to run each class. A model has `apply` from the base class of all layers. */
const ENTRANCES = [
  ['LayersModel', ['apply', 'predictLoop', 'execute']],
  ['Sequential', ['predict', 'predictOnBatch']],
] as const;

export class LayerWatch {
  /** The layers, and all that holds settings within them. */
  readonly parts = new Set<object>();

  private readonly oldMasks: Tensor[] = [];

  start(spies: Spies): void {
    for (const [name, methods] of ENTRANCES) {
      for (const prototype of prototypesOf(name)) {
        for (const each of methods) spies.before(prototype, each, this.meet);
      }
    }
  }

  /** A recurrent layer replaces its cell's dropout masks at each call, and carries nothing in them. */
  scratch(): Tensor[] {
    return [...this.oldMasks, ...[...this.parts].flatMap(masksOf)];
  }

  assumptions(): Assumption[] {
    return sameSettings([...this.parts].filter((part) => 'getClassName' in part));
  }

  private readonly meet = (layer: object): void => {
    if (this.parts.has(layer)) return;
    for (const part of partsOf([layer])) {
      this.parts.add(part);
      this.oldMasks.push(...masksOf(part));
    }
  };
}

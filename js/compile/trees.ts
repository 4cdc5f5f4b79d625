/** Arguments and results: tensors and plain values, in arrays and plain objects. */
import { Tensor, Variable } from '@tensorflow/tfjs-core';

/** Deeper than any data that is no cycle. */
const MAX_DEPTH = 32;

/** Objects from another realm, such as a frame or Jest's sandbox, have another Object.prototype. */
export function isPlainObject(value: object): value is Record<string, unknown> {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A copy of `tree` with each tensor replaced. What is not plain stays as it is. */
export function mapTensors(
  tree: unknown,
  replace: (tensor: Tensor) => unknown,
  depth = 0,
): unknown {
  if (typeof tree !== 'object' || tree === null || depth > MAX_DEPTH) return tree;
  if (Array.isArray(tree)) return tree.map((item) => mapTensors(item, replace, depth + 1));
  if (tree instanceof Tensor) return replace(tree);
  if (!isPlainObject(tree)) return tree;
  return Object.fromEntries(
    Object.entries(tree).map(([name, item]) => [name, mapTensors(item, replace, depth + 1)]),
  );
}

/** Everything about a tree but the values of its tensors. */
export class Signature {
  /** The same for two trees only if a function cannot tell them apart without reading a tensor. */
  key = '';
  /** Each once. A variable is not among them: the key names it, as if it were closed over. */
  readonly tensors: Tensor[] = [];
  /** What the tree holds that a key cannot stand for. */
  obstacle?: string;

  constructor(tree: unknown) {
    this.add(tree, 0);
  }

  private add(tree: unknown, depth: number): void {
    if (typeof tree === 'string') this.key += JSON.stringify(tree);
    else if (typeof tree === 'function' || typeof tree === 'symbol')
      this.refuse(`a ${typeof tree}`);
    else if (typeof tree !== 'object' || tree === null) {
      this.key += Object.is(tree, -0) ? '-0' : `${typeof tree} ${tree}`;
    } else if (depth > MAX_DEPTH) this.refuse('a cycle');
    else if (Array.isArray(tree)) this.addItems(tree, depth);
    else if (tree instanceof Tensor) this.addTensor(tree);
    else if (isPlainObject(tree)) {
      this.key += JSON.stringify(Object.keys(tree));
      this.addItems(Object.values(tree), depth);
    } else this.refuse(`an object of the class ${tree.constructor?.name}`);
  }

  private addItems(items: unknown[], depth: number): void {
    this.key += '(';
    for (let i = 0; i < items.length && !this.obstacle; i++) {
      this.add(items[i], depth + 1);
      this.key += ',';
    }
    this.key += ')';
  }

  private addTensor(tensor: Tensor): void {
    if (tensor.dtype === 'string') this.refuse('a tensor of strings');
    else if (tensor.isDisposed) this.refuse('a disposed tensor');
    else if (tensor instanceof Variable) this.key += `variable ${tensor.id}`;
    else if (this.tensors.includes(tensor)) this.key += `tensor ${this.tensors.indexOf(tensor)}`;
    else {
      this.tensors.push(tensor);
      this.key += `${tensor.dtype} <${tensor.shape.join()}>`;
    }
  }

  private refuse(what: string): void {
    this.obstacle ??= what;
  }
}

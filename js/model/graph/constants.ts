/**
 * Brings a model's constants into the heap, and computes the nodes that depend on nothing else. Each
 * goes once its last reader has been computed, so weights that are rearranged are held only once.
 */
import type { Kernels } from '../../module/generated/kernels.js';
import { ARRAYS, type NumericDType } from '../../module/heap.js';
import type { Engine } from '../engine.js';
import { type Builder, type Probe, withBuilder } from '../lower/builder.js';
import { widen } from '../lower/cast.js';
import { Elements, MAX_KNOWN, type Value } from '../lower/value.js';
import { fitsHeap, store, upload } from '../transfer.js';
import {
  ABSENT,
  blame,
  forEachRead,
  type Graph,
  type Network,
  type Node,
  type Stored,
} from './graph.js';
import { lowerNode } from './interpret.js';

/** A large tensor that is made of small ones is as quick to write at each run as to read. */
const SMALL_BYTES = 256 << 10;
/** Enough for weights that are widened from bytes. */
const GROWTH = 4;

/** Smaller weights are best read in place, or have a batch norm folded into them. */
const LEAST_HANDED_OVER = 1 << 12;

const bytesOf = (dtype: NumericDType, count: number): number =>
  count * ARRAYS[dtype].BYTES_PER_ELEMENT;

const elementsOf = (value: Value): Elements[] =>
  value.items?.flatMap(elementsOf) ?? [value.elements];

class TooLarge extends Error {}

/** A builder whose calls run at once. */
export class Constants implements Builder {
  readonly kernels: Kernels<Value>;
  readonly holding = [];
  /** The value of each slot that is constant. */
  readonly slots: (Value | undefined)[];

  /** How many slots have each tensor. */
  private readonly holders = new Map<Elements, number>();
  private readonly reads: Int32Array;
  /** The tensors that the node in hand has made, and how large one may be. */
  private made: Elements[] = [];
  private mostBytes = 0;

  constructor(
    private readonly engine: Engine,
    slotCount: number,
  ) {
    this.kernels = engine.kernelsOfValues;
    this.slots = Array.from({ length: slotCount });
    this.reads = new Int32Array(slotCount);
  }

  /** Removes the nodes that it computes, and empties `network.constants`. */
  fold({ graph, constants }: Network): void {
    const count = (slot: number) => void this.reads[slot]++;
    graph.nodes.forEach((node) => forEachRead(node, count));
    graph.outputs.forEach(count);

    const load = (slot: number) => {
      const stored = constants.get(slot);
      if (stored && constants.delete(slot)) this.load(slot, stored);
    };
    const foldGraph = (each: Graph, mayNotRun: boolean) => {
      each.nodes = each.nodes.filter((node) => {
        node.graphs.forEach((inner) => foldGraph(inner, true));
        node.inputs.forEach(load);
        return !this.tryToCompute(node, mayNotRun);
      });
      each.outputs.forEach(load);
    };
    withBuilder(this, () => foldGraph(graph, false));
    constants.clear();
    this.sweep();
    for (const { id, count } of this.holders.keys()) {
      if (count >= LEAST_HANDED_OVER) this.engine.heap.wasm._hand_over_tensor(id);
    }
  }

  dispose(): void {
    this.holders.clear();
    this.made = this.made.concat(this.slots.flatMap((value) => (value ? elementsOf(value) : [])));
    this.sweep();
  }

  idOf(value: Value): number {
    const { elements } = value;
    if (elements.id === 0) {
      elements.id = upload(this.engine.heap, value);
      this.made.push(elements);
    }
    return elements.id;
  }

  create(dtype: NumericDType, count: number): Elements {
    if (bytesOf(dtype, count) > this.mostBytes) throw new TooLarge();
    return this.adopt(this.engine.heap.create(dtype, count));
  }

  probe(values: readonly Value[], probe: Probe): ReturnType<Builder['probe']> {
    const finding = probe(
      this.engine,
      values.map((value) => this.idOf(value)),
    );
    return { ...finding, made: (finding.tensors ?? []).map((id) => this.adopt(id)) };
  }

  private adopt(id: number): Elements {
    const { heap } = this.engine;
    const elements = new Elements(
      'constant',
      heap.dtypeOf(id),
      heap.wasm._tensor_count(id),
      undefined,
    );
    elements.id = id;
    this.made.push(elements);
    return elements;
  }

  beginNode(): void {}

  beginIteration(): void {}

  nextDraw(): never {
    throw new Error('random numbers are no constant');
  }

  private load(slot: number, stored: Stored & { name: string }): void {
    const adopt = (id: number) => this.adopt(id);
    try {
      this.keep(slot, store(this.engine.heap, stored, adopt));
    } catch (cause) {
      throw new Error(`The constant "${stored.name}": ${(cause as Error).message}`, { cause });
    }
  }

  private tryToCompute(node: Node, mayNotRun: boolean): boolean {
    const inputs = node.inputs.map((slot) => this.slots[slot]);
    if (node.key === undefined || inputs.some((value, i) => !value && node.inputs[i] !== ABSENT))
      return false;
    const given = inputs.flatMap((value) => (value ? elementsOf(value) : []));
    this.mostBytes = given.reduce(
      (sum, { dtype, count }) => sum + GROWTH * bytesOf(dtype, count),
      SMALL_BYTES,
    );
    let outputs: Value[];
    try {
      outputs = lowerNode(node, inputs);
    } catch (error) {
      this.holding.length = 0;
      if (!(error instanceof TooLarge || mayNotRun)) throw blame(node, error);
      this.sweep();
      return false;
    }
    node.outputs.forEach(
      (slot, i) => this.reads[slot] > 0 && slot !== ABSENT && this.keep(slot, outputs[i]),
    );
    for (const slot of node.inputs) {
      if (--this.reads[slot] === 0 && slot !== ABSENT) this.release(slot);
    }
    this.sweep();
    return true;
  }

  /** The numbers of a small one go to the host too, where lowerings can use them. */
  private keep(slot: number, given: Value): void {
    const isSmall = given.size <= MAX_KNOWN && !given.items;
    this.mostBytes = SMALL_BYTES;
    const value = isSmall ? widen(given) : given;
    if (isSmall)
      value.elements.known ??= Array.from(
        this.engine.heap.viewOf(value.elements.id) as ArrayLike<number>,
      );
    for (const each of value.items ?? [value]) {
      if (!fitsHeap(each)) continue;
      this.idOf(each);
      each.elements.place = 'constant';
      this.holders.set(each.elements, (this.holders.get(each.elements) ?? 0) + 1);
    }
    this.slots[slot] = value;
  }

  private release(slot: number): void {
    for (const elements of elementsOf(this.slots[slot]!)) {
      const left = this.holders.get(elements)! - 1;
      if (left > 0) this.holders.set(elements, left);
      else if (this.holders.delete(elements)) this.made.push(elements);
    }
    this.slots[slot] = undefined;
  }

  private sweep(): void {
    for (const elements of this.made) {
      if (this.holders.has(elements) || elements.id === 0) continue;
      this.engine.heap.wasm._dispose_tensor(elements.id);
      elements.id = 0;
    }
    this.made = [];
  }
}

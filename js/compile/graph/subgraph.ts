import type { Tensor } from '@tensorflow/tfjs-core';
import { type Executor, type Feeds, type Node, nodeNameOf, tensorNameOf } from './converter.js';

/** Some nodes of a model as a graph of their own, with a placeholder for each tensor from outside. */
export class Subgraph {
  /** The names of those tensors in the model. */
  readonly inputs: string[] = [];
  readonly executor: Executor;

  private readonly nodes: Record<string, Node> = {};
  private readonly placeholders: Node[] = [];
  private readonly weights: Node[] = [];

  /** `isWeight` says which nodes outside take their values from the model's weights. */
  constructor(model: Executor, members: Node[], isWeight: (node: Node) => boolean) {
    const inside = new Set(members);
    for (const node of members) this.nodes[node.name] = { ...node, children: [] };
    for (const node of members) {
      const copy = this.nodes[node.name];
      copy.inputNames = node.inputNames.map((name, i) => {
        const input = node.inputs[i];
        if (inside.has(input)) return name;
        return isWeight(input) ? this.addWeight(input, name) : this.addPlaceholder(input, name);
      });
      copy.inputs = copy.inputNames.map((name) => this.nodes[nodeNameOf(name)]);
      for (const input of copy.inputs) input.children.push(copy);
    }
    const { nodes, placeholders: inputs, weights } = this;
    const { functions } = model.graph;
    // The converter starts from the inputs, the weights and these.
    const initNodes = members
      .filter((node) => node.inputs.length === 0)
      .map(({ name }) => nodes[name]);
    this.executor = new model.constructor({
      nodes,
      inputs,
      outputs: [],
      weights,
      initNodes,
      functions,
    });
    // The executor goes through all its weights at each call. Functions find theirs among them.
    this.executor.weightMap = functions
      ? model.weightMap
      : Object.fromEntries(weights.map(({ name }) => [name, model.weightMap[name]]));
    this.executor.resourceManager = model._resourceManager;
  }

  /** Takes a tensor for each of `inputs`. */
  feeds(tensors: Tensor[]): Feeds {
    return Object.fromEntries(this.placeholders.map(({ name }, i) => [name, tensors[i]]));
  }

  private addSource(source: Node, name: string): Node {
    return (this.nodes[name] = { ...source, name, inputNames: [], inputs: [], children: [] });
  }

  private addWeight(weight: Node, name: string): string {
    if (!this.nodes[weight.name]) this.weights.push(this.addSource(weight, weight.name));
    return name;
  }

  /** It keeps the op of its source, by which the converter knows an input that carries no data. */
  private addPlaceholder(source: Node, name: string): string {
    let index = this.inputs.indexOf(tensorNameOf(name));
    if (index < 0) {
      index = this.inputs.push(tensorNameOf(name)) - 1;
      const op = source.op === 'NoOp' ? source.op : 'Placeholder';
      this.placeholders.push(this.addSource({ ...source, op, attrParams: {} }, `<input ${index}>`));
    }
    return this.placeholders[index].name;
  }
}

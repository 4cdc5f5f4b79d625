/** Lowers the nodes of a graph in turn. */
import { builder } from '../lower/builder.js';
import { widen } from '../lower/cast.js';
import type { Value } from '../lower/value.js';
import { ABSENT, blame, type Graph, type Node } from './graph.js';
import type { Slots } from './slots.js';

export function lowerNode({ lower, narrow }: Node, given: (Value | undefined)[]): Value[] {
  for (let i = 0; narrow !== 'all' && i < given.length; i++) {
    if (given[i] && !narrow.includes(i)) given[i] = widen(given[i]!);
  }
  builder.holding.push(given);
  const outputs = lower(given as Value[]);
  builder.holding.pop();
  return Array.isArray(outputs) ? outputs : [outputs];
}

let slots: Slots;

/** Lowers a graph that lies within the one in hand. */
export function interpret(graph: Graph, inputs: readonly Value[]): Value[] {
  graph.inputs.forEach((slot, i) => slots.set(slot, inputs[i]));
  for (const node of graph.nodes) {
    builder.beginNode();
    try {
      const outputs = lowerNode(
        node,
        node.inputs.map((slot) => slots.get(slot)),
      );
      for (let i = 0; i < node.outputs.length; i++) {
        if (node.outputs[i] !== ABSENT) slots.set(node.outputs[i], outputs[i]);
      }
    } catch (error) {
      throw blame(node, error);
    }
    for (const slot of node.releases) slots.set(slot, undefined);
  }
  return graph.outputs.map((slot) => slots.get(slot)!);
}

export function interpretIn(own: Slots, graph: Graph, inputs: readonly Value[]): Value[] {
  const outer = slots;
  slots = own;
  try {
    return interpret(graph, inputs);
  } finally {
    slots = outer;
  }
}

/** Lowers the nodes of a graph in turn. */
import { builder } from '../lower/builder.js';
import { widen } from '../lower/cast.js';
import { show } from '../lower/shapes.js';
import type { Value } from '../lower/value.js';
import { ABSENT, blame, type Graph, type Node } from './graph.js';
import type { Slots } from './slots.js';

/** A lowering that a malformed node takes by surprise fails in JavaScript's words, which help nobody. */
function inOurWords(cause: unknown, given: readonly (Value | undefined)[]): unknown {
  if (!(cause instanceof TypeError || cause instanceof RangeError)) return cause;
  const shapes = given.slice(0, 16).map((value) => (value ? show(value.shape) : 'none'));
  return new Error(`the op cannot take its attributes with inputs of ${shapes.join(', ')}`, {
    cause,
  });
}

function checked(outputs: Value[], slots: readonly number[]): Value[] {
  for (let i = 0; i < slots.length; i++) {
    if (slots[i] === ABSENT) continue;
    if (!outputs[i]) throw new Error(`the op has no output ${i} with these inputs`);
    if (outputs[i].items?.some(({ items }) => items))
      throw new Error('a sequence cannot hold another');
  }
  return outputs;
}

export function lowerNode(node: Node, given: (Value | undefined)[]): Value[] {
  const { lower, narrow } = node;
  for (let i = 0; narrow !== 'all' && i < given.length; i++) {
    if (given[i] && !narrow.includes(i)) given[i] = widen(given[i]!);
  }
  builder.holding.push(given);
  try {
    const outputs = lower(given as Value[]);
    return checked(Array.isArray(outputs) ? outputs : [outputs], node.outputs);
  } catch (error) {
    throw inOurWords(error, given);
  } finally {
    builder.holding.pop();
  }
}

let slots: Slots;

/** Lowers a graph that lies within the one in hand. */
export function interpret(graph: Graph, inputs: readonly Value[]): Value[] {
  graph.inputs.forEach((slot, i) => slots.set(slot, inputs[i]));
  for (const node of graph.nodes) {
    builder.beginNode();
    try {
      const outputs = lowerNode(node, slots.read(node.inputs));
      for (let i = 0; i < node.outputs.length; i++) {
        if (node.outputs[i] !== ABSENT) slots.set(node.outputs[i], outputs[i]);
      }
    } catch (error) {
      throw blame(node, error);
    }
    for (const slot of node.releases) slots.set(slot, undefined);
  }
  return slots.read(graph.outputs) as Value[];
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

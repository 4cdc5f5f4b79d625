/** Puts nodes in an order in which they can run. The standard asks for one, but tools do not keep to it. */
import { damaged, type GraphProto, type NodeProto } from './proto.js';

/** The names that a graph takes from those around it. */
function freeNames({ nodes, inputs, outputs, initializers }: GraphProto): string[] {
  const own = new Set(
    [...inputs, ...initializers]
      .map(({ name }) => name)
      .concat(nodes.flatMap((node) => node.outputs)),
  );
  return [...new Set(nodes.flatMap(namesReadBy).concat(outputs.map(({ name }) => name)))].filter(
    (name) => !own.has(name),
  );
}

function namesReadBy({ inputs, attributes }: NodeProto): string[] {
  if (!attributes.some(({ graph }) => graph)) return inputs;
  return inputs.concat(attributes.flatMap(({ graph }) => (graph ? freeNames(graph) : [])));
}

/** Keeps the order as it is wherever that will do, since its maker's seldom holds many tensors at once. */
export function inOrder(nodes: readonly NodeProto[]): NodeProto[] {
  const writers = new Map<string, NodeProto>();
  for (const node of nodes) {
    for (const name of node.outputs) {
      if (writers.has(name)) throw damaged(`two nodes write "${name}"`);
      if (name) writers.set(name, node);
    }
  }
  const done = new Set<NodeProto>();
  const waiting = new Set<NodeProto>();
  const stack = nodes.slice().reverse();
  for (let node; (node = stack[stack.length - 1]);) {
    if (waiting.delete(node) || done.has(node)) {
      done.add(stack.pop()!);
      continue;
    }
    waiting.add(node);
    for (const name of namesReadBy(node)) {
      const writer = writers.get(name);
      if (writer && waiting.has(writer)) throw damaged(`"${name}" is part of a cycle`);
      if (writer && !done.has(writer)) stack.push(writer);
    }
  }
  return [...done];
}

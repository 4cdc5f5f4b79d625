/** Spares each lowering the nodes that need none. Exporters work out the same shape again and again. */
import { MAX_KNOWN } from '../lower/value.js';
import { ABSENT, forEachRead, type Graph, type Network } from './graph.js';

/** Has readers take the first of small constants that are equal, and of nodes that do the same. */
export function mergeRepeats({ graph, constants }: Network): void {
  const firsts = new Map<number, number>();
  const rename = (slots: number[]) => slots.map((slot) => firsts.get(slot) ?? slot);

  const byContent = new Map<string, number>();
  for (const [slot, { dtype, shape, bytes }] of constants) {
    if (bytes.length > MAX_KNOWN) continue;
    const content = `${dtype} ${shape.join()} ${bytes.join()}`;
    firsts.set(slot, byContent.get(content) ?? byContent.set(content, slot).get(content)!);
  }

  function merge(each: Graph): void {
    const byWork = new Map<string, number[]>();
    each.nodes = each.nodes.filter((node) => {
      node.inputs = rename(node.inputs);
      node.graphs.forEach(merge);
      if (node.key === undefined) return true;
      const work = `${node.inputs.join()} ${node.outputs.map((slot) => +(slot === ABSENT)).join('')} ${node.key}`;
      const first = byWork.get(work);
      if (first) node.outputs.forEach((slot, i) => firsts.set(slot, first[i]));
      else byWork.set(work, node.outputs);
      return !first;
    });
    each.outputs = rename(each.outputs);
  }
  merge(graph);
}

/** Drops the nodes that no output depends on, and notes where each value is last read. */
export function dropUnused(graph: Graph): void {
  const own = new Set([...graph.inputs, ...graph.nodes.flatMap(({ outputs }) => outputs)]);
  const wanted = new Set(graph.outputs);
  own.delete(ABSENT);
  const isUsed = (node: Graph['nodes'][number]) => {
    if (!node.outputs.some((slot) => own.has(slot) && wanted.has(slot))) return false;
    node.graphs.forEach(dropUnused);
    node.releases = node.outputs.filter((slot) => !wanted.has(slot));
    forEachRead(node, (slot) => {
      if (own.has(slot) && !wanted.has(slot)) node.releases.push(slot);
      wanted.add(slot);
    });
    return true;
  };
  graph.nodes = graph.nodes.reverse().filter(isUsed).reverse();
}

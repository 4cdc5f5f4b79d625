/**
 * A decoder has new shapes at every token, but only its attention sees them. Once two runs have shown
 * which nodes do, a graph is cut into parts that have plans of their own. Most parts then find theirs,
 * and those that are alike, as each layer's attention is, share one. Any cut gives the same results.
 */
import type { Lowering } from '../lower/builder.js';
import { sameShape } from '../lower/shapes.js';
import type { Value } from '../lower/value.js';
import { ABSENT, forEachRead, type Graph, type Node } from './graph.js';
import { dropUnused } from './prune.js';

/** A smaller graph is lowered in well under a millisecond. */
const LEAST_NODES = 300;

/** A part costs a run about as much as so many nodes cost a lowering. */
const NODES_PER_PART = 12;

/** Each takes one of a run's stages, which are limited. So a loop's body is never cut. */
const MOST_PARTS = 1000;

type Seen = readonly (Value | undefined)[];

/** A branch, a loop or a random op is in no part. */
type Kind = 'steady' | 'changing' | 'alone';

const isBranch = ({ inputs }: Graph): boolean => inputs.length === 0;

function areAlike(a: Value | undefined, b: Value | undefined): boolean {
  if (a === b) return true;
  return !!a && !!b && sameShape(a.shape, b.shape) && sameShape(a.known ?? [], b.known ?? []);
}

/** The nodes in groups of one kind, each of which reads only those before it. */
function groupsOf({ nodes }: Graph, before: Seen, after: Seen): { kind: Kind; nodes: Node[] }[] {
  const writers = new Map<number, { kind: Kind; level: number }>();
  const groups = new Map<string, { kind: Kind; level: number; nodes: Node[] }>();
  for (const node of nodes) {
    // Arithmetic on shapes stays with its source, even where its own result is steady.
    const isOnHost = node.outputs.every((slot) => after[slot]?.known);
    const changes = (slot: number) =>
      !areAlike(before[slot], after[slot]) || (isOnHost && writers.get(slot)?.kind === 'changing');
    const hasSequence = [...node.inputs, ...node.outputs].some((slot) => after[slot]?.items);
    const kind =
      node.key === undefined || hasSequence
        ? 'alone'
        : node.inputs.some(changes)
          ? 'changing'
          : 'steady';
    let level = 0;
    forEachRead(node, (slot) => {
      const writer = writers.get(slot);
      if (writer) level = Math.max(level, writer.level + (writer.kind === kind ? 0 : 1));
    });
    const name = `${level} ${kind}`;
    const group = groups.get(name) ?? groups.set(name, { kind, level, nodes: [] }).get(name)!;
    group.nodes.push(node);
    for (const slot of node.outputs) if (slot !== ABSENT) writers.set(slot, group);
  }
  return [...groups.values()].sort((a, b) => a.level - b.level);
}

/** The same for graphs that differ only in the slots of their own values. */
function keyOf({ inputs, outputs, nodes }: Graph): string {
  const own = new Map(
    [...inputs, ...nodes.flatMap((node) => node.outputs)].map((slot, i) => [slot, `#${i}`]),
  );
  const named = (slots: number[]) =>
    slots.map((slot) => (slot === ABSENT ? '' : (own.get(slot) ?? slot)));
  return JSON.stringify([
    named(outputs),
    ...nodes.map((node) => [node.key, named(node.inputs), named(node.outputs)]),
  ]);
}

export class Cutter {
  private before?: Seen;
  private readonly cut = new Set<Graph>();
  private readonly lowerings = new Map<string, Lowering>();

  /** `asPart` gives the lowering that runs a graph by plans of its own. */
  constructor(
    private readonly constants: Seen,
    private readonly asPart: (part: Graph) => Lowering,
  ) {}

  /** Takes what a lowering of the whole has seen. Returns whether it has changed any graph. */
  learn(whole: Graph, seen: Seen): boolean {
    const before = this.before ?? seen;
    this.before = seen;
    const visit = (graph: Graph): boolean => {
      const branches = graph.nodes.flatMap((node) => node.graphs).filter(isBranch);
      const inner = branches.map(visit);
      return this.tryToCut(graph, before, seen) || inner.includes(true);
    };
    return visit(whole);
  }

  private tryToCut(graph: Graph, before: Seen, after: Seen): boolean {
    const { nodes } = graph;
    if (nodes.length < LEAST_NODES || this.cut.has(graph)) return false;
    const computed = nodes
      .map(({ outputs }) => outputs[0])
      .filter((slot) => after[slot] && !after[slot].known);
    const changed = computed.filter((slot) => !areAlike(before[slot], after[slot])).length;
    if (changed === 0 || 2 * changed > computed.length) return false;
    const groups = groupsOf(graph, before, after);
    if (groups.length > Math.min(nodes.length / NODES_PER_PART, MOST_PARTS)) return false;

    const wanted = new Set(graph.outputs);
    const inReverse = groups.reverse().map(({ kind, nodes: members }) => {
      const standIns = kind === 'alone' ? members : [this.partOf(members, wanted)];
      for (const node of standIns) forEachRead(node, (slot) => wanted.add(slot));
      return standIns;
    });
    graph.nodes = inReverse.reverse().flat();
    dropUnused(graph);
    this.cut.add(graph);
    return true;
  }

  private partOf(nodes: Node[], wanted: Set<number>): Node {
    const written = new Set(nodes.flatMap((node) => node.outputs));
    const read = new Set(nodes.flatMap((node) => node.inputs));
    const inputs = [...read].filter(
      (slot) => slot !== ABSENT && !written.has(slot) && !this.constants[slot],
    );
    const outputs = [...written].filter((slot) => slot !== ABSENT && wanted.has(slot));
    const part = { inputs, outputs, nodes };
    dropUnused(part);
    const key = keyOf(part);
    const lower = this.lowerings.get(key) ?? this.lowerings.set(key, this.asPart(part)).get(key)!;
    return {
      label: '',
      key: undefined,
      inputs,
      outputs,
      lower,
      narrow: 'all',
      graphs: [],
      releases: [],
    };
  }
}

/** Cuts a converted graph into stages that can be replayed, and stages that must be interpreted. */
import { reach } from '../collections.js';
import type { Node } from './converter.js';
import { isSuppression } from './suppression.js';

export interface Stage {
  /** Whether it has control flow, or results whose sizes depend on the data. */
  dynamic: boolean;
  nodes: Node[];
}

const DYNAMIC_CATEGORIES = ['control', 'dynamic', 'hash_table'];
const DYNAMIC_OPS = ['Unique', 'UniqueV2'];
const HANDLE_MAKERS = /^(TensorArray|(Empty)?TensorList|HashTable|(Stateless)?(While|If)$)/;
const HANDLE_PASSERS = ['Identity', 'Enter', 'Merge', 'Switch', 'Exit'];
const SHAPE_OPS = ['Shape', 'ShapeN', 'Size', 'Rank'];

/** Whether a node's results depend on its inputs' values, and not just on their shapes. */
export const passesValues = (node: Node): boolean => !SHAPE_OPS.includes(node.op);

/** The positions of the inputs that the converter reads in JavaScript, such as a shape or an axis. */
export const readPositions = ({ inputParams, inputs }: Node): number[] =>
  Object.values(inputParams)
    .filter(({ type, inputIndexStart: at }) => at !== undefined && !type.startsWith('tensor'))
    .map(({ inputIndexStart: at }) => (at! < 0 ? at! + inputs.length : at!))
    .filter((at) => at < inputs.length);

function memoised<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}

class Cutter {
  /** Dynamic nodes that the converter must run in one go, each under all its members. */
  private readonly regions = new Map<Node, Set<Node>>();

  constructor(
    private readonly nodes: Set<Node>,
    private readonly fed: Set<Node>,
    private readonly tables: Set<Node>,
  ) {
    for (const node of nodes) {
      if (this.isDynamic(node) && !this.regions.has(node)) this.findRegion(node);
    }
  }

  /** Even for a static stage, and odd for a dynamic one. */
  readonly stageOf: (node: Node) => number = memoised((node) => {
    const region = this.regions.get(node);
    if (!region) {
      const reads = readPositions(node).map((at) => node.inputs[at]);
      // A value that is read must be there before the stage starts, as part of its plans' keys.
      const after = (input: Node): number => {
        if (!this.nodes.has(input)) return 0;
        const stage = this.stageOf(input);
        return reads.includes(input) && this.dependsOnData(input)
          ? (stage | 1) + 1
          : (stage + 1) & ~1;
      };
      return Math.max(0, ...node.inputs.map(after));
    }
    const [first] = region;
    if (node !== first) return this.stageOf(first);
    const sources = [...region].flatMap(this.inputsOf).filter((input) => !region.has(input));
    return Math.max(0, ...sources.map(this.stageOf)) | 1;
  });

  private readonly inputsOf = (node: Node): Node[] =>
    node.inputs.filter((input) => this.nodes.has(input));

  private readonly childrenOf = (node: Node): Node[] =>
    node.children.filter((child) => this.nodes.has(child));

  private readonly dependsOnData: (node: Node) => boolean = memoised((node) => {
    if (this.fed.has(node) || this.regions.has(node)) return true;
    return this.nodes.has(node) && passesValues(node) && node.inputs.some(this.dependsOnData);
  });

  /** How many loops and conditionals a node's results are inside. */
  private readonly depthOf: (node: Node) => number = memoised((node) => {
    const inputs = this.inputsOf(node);
    const has = (op: string): boolean => inputs.some((input) => input.op === op);
    const forward = inputs.filter(({ op }) => op !== 'NextIteration');
    const depth = Math.max(0, ...forward.map(this.depthOf));
    if (node.op === 'Enter' || (node.op === 'Switch' && !has('LoopCond'))) return depth + 1;
    if (node.op === 'Exit' || (node.op === 'Merge' && !has('NextIteration')))
      return Math.max(depth - 1, 0);
    return depth;
  });

  /** Whether a node may give the handle of a list or a table, which means nothing outside its run. */
  private readonly givesHandle: (node: Node) => boolean = memoised((node) => {
    if (HANDLE_MAKERS.test(node.op)) return true;
    if (!this.nodes.has(node)) return this.tables.has(node);
    return HANDLE_PASSERS.includes(node.op) && node.inputs.some(this.givesHandle);
  });

  private readonly isDynamic = (node: Node): boolean =>
    DYNAMIC_CATEGORIES.includes(node.category) ||
    DYNAMIC_OPS.includes(node.op) ||
    this.depthOf(node) > 0 ||
    this.givesHandle(node);

  /** Whether `child` must run in one go with its `input`. */
  private isTied(input: Node, child: Node): boolean {
    return this.depthOf(input) > 0 || (this.givesHandle(input) && this.isDynamic(child));
  }

  /** Nodes that are tied stay together, and so does whatever lies on a path between them. */
  private findRegion(seed: Node): void {
    const before = reach([seed], (node) => [
      ...this.inputsOf(node),
      ...this.childrenOf(node).filter((child) => this.isTied(node, child)),
    ]);
    const after = reach([seed], (node) => [
      ...this.childrenOf(node),
      ...this.inputsOf(node).filter((input) => this.isTied(input, node)),
    ]);
    const region = new Set([...before].filter((node) => after.has(node)));
    for (const node of region) this.regions.set(node, region);
  }
}

/** A suppression that needs nothing else of its stage goes first, as a stage of its own. */
function splitOffSuppressions({ dynamic, nodes }: Stage): Stage[] {
  const members = new Set(nodes);
  const standsAlone = (node: Node): boolean =>
    isSuppression(node) && !node.inputs.some((input) => members.has(input));
  const rest = nodes.filter((node) => !standsAlone(node));
  const parts = [...nodes.filter(standsAlone).map((node) => [node]), rest];
  return parts.filter(({ length }) => length > 0).map((part) => ({ dynamic, nodes: part }));
}

/**
 * The nodes that compute `outputs` from those that are `fed` and from constants, in stages. `tables`
 * are those that are fed the handle of a hash table.
 */
export function cutIntoStages(outputs: Node[], fed: Set<Node>, tables: Set<Node>): Stage[] {
  const isComputed = (node: Node): boolean => !fed.has(node) && node.op !== 'Const';
  const nodes = reach(outputs.filter(isComputed), (node) => node.inputs.filter(isComputed));
  const cutter = new Cutter(nodes, fed, tables);
  const stages: Stage[] = [];
  for (const node of nodes) {
    const index = cutter.stageOf(node);
    (stages[index] ??= { dynamic: index % 2 === 1, nodes: [] }).nodes.push(node);
  }
  return stages.filter(Boolean).flatMap(splitOffSuppressions);
}

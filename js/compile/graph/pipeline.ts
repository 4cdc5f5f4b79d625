/** Runs a converted graph stage by stage, and replays the static ones. */
import { clone, type DataType, type Tensor, tensor, tidy } from '@tensorflow/tfjs-core';
import { messageOf } from '../../module/binary.js';
import { reach } from '../collections.js';
import { compile } from '../compile.js';
import { type Executor, type Feeds, type Node, nodeNameOf, tensorNameOf } from './converter.js';
import { cutIntoStages, passesValues, readPositions, type Stage } from './stages.js';
import { Subgraph } from './subgraph.js';
import { isSuppression, suppress } from './suppression.js';

/** More than the values of any shape, list of axes or paddings. */
const MAX_KEY_VALUES = 16;

/** A small tensor as a plain value, which is part of a plan's key. */
type Spelt = { values: number[]; shape: number[]; dtype: DataType };

interface Step {
  inputs: string[];
  outputs: string[];
  run(tensors: Tensor[]): Tensor[] | Promise<Tensor[]>;
  dispose?(): void;
}

/** The names of the tensors from outside a stage whose values it comes to read in JavaScript. */
function readInputs({ nodes }: Stage): Set<string> {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const reads = nodes.flatMap((node) => readPositions(node).map((at) => node.inputNames[at]));
  const sources = reach(reads, (name) => {
    const node = byName.get(nodeNameOf(name));
    return node && passesValues(node) ? node.inputNames : [];
  });
  return new Set(Array.from(sources, tensorNameOf));
}

function staticStep(stage: Stage, subgraph: Subgraph, outputs: string[]): Step {
  const read = readInputs(stage);
  const isRead = subgraph.inputs.map((name) => read.has(name));
  const spell = (input: Tensor, i: number): Tensor | Spelt => {
    const { shape, dtype, size } = input;
    if (!isRead[i] || size > MAX_KEY_VALUES || dtype === 'string' || dtype === 'complex64') {
      return input;
    }
    return { values: Array.from(input.dataSync()), shape, dtype };
  };
  const compiled = compile((inputs: (Tensor | Spelt)[]) => {
    const tensors = inputs.map((input) =>
      'values' in input ? tensor(input.values, input.shape, input.dtype) : input,
    );
    return subgraph.executor.execute(subgraph.feeds(tensors), outputs);
  });
  const interpret = dynamicStep(subgraph, outputs).run;
  let isAsync = false;
  const run = (tensors: Tensor[]): Tensor[] | Promise<Tensor[]> => {
    try {
      if (!isAsync) return compiled(tensors.map(spell));
    } catch (error) {
      // Only its result shows that an op given to `registerOp` is asynchronous.
      isAsync = messageOf(error).includes('returned a promise');
      if (!isAsync) throw error;
    }
    return interpret(tensors);
  };
  return { inputs: subgraph.inputs, outputs, run, dispose: compiled.dispose };
}

function dynamicStep(subgraph: Subgraph, outputs: string[]): Step {
  const run = (tensors: Tensor[]): Promise<Tensor[]> =>
    subgraph.executor._executeAsync(subgraph.feeds(tensors), outputs, true);
  return { inputs: subgraph.inputs, outputs, run };
}

/** `subgraph` has `node` alone. */
function suppressionStep(node: Node, subgraph: Subgraph, outputs: string[]): Step {
  const interpret = dynamicStep(subgraph, outputs).run;
  const inputs = node.inputNames.map(tensorNameOf);
  const run = (tensors: Tensor[]): Tensor[] | Promise<Tensor[]> => {
    const picked = tidy(() => {
      const results = suppress(node, tensors);
      return results && outputs.map((name) => results[Number(name.split(':')[1])]);
    });
    return picked ?? interpret(subgraph.inputs.map((name) => tensors[inputs.indexOf(name)]));
  };
  return { inputs, outputs, run };
}

function stepFor(stage: Stage, subgraph: Subgraph, outputs: string[]): Step {
  const [first, second] = stage.nodes;
  if (!second && isSuppression(first)) return suppressionStep(first, subgraph, outputs);
  return stage.dynamic ? dynamicStep(subgraph, outputs) : staticStep(stage, subgraph, outputs);
}

export class Pipeline {
  /** Whether the graph is fed all that its outputs need. */
  readonly isComplete: boolean;

  private readonly steps: Step[] = [];
  private readonly outputs: string[];
  private readonly weights: Set<Tensor>;
  private isDisposed = false;

  /** It serves calls with the same names as `feeds`, while the model has the same weights. */
  constructor(
    private readonly model: Executor,
    feeds: Feeds,
    outputs: string[],
  ) {
    const nodeOf = (name: string): Node => model.graph.nodes[nodeNameOf(name)];
    const inputs = Object.keys(feeds);
    const fed = new Set(inputs.map(nodeOf));
    const tables = inputs.filter((name) =>
      model._resourceManager?.getHashTableById(feeds[name].id),
    );
    const isWeight = (node: Node): boolean => node.op === 'Const' && !fed.has(node);
    const stages = cutIntoStages(outputs.map(nodeOf), fed, new Set(tables.map(nodeOf)));
    this.isComplete = !stages.some(({ nodes }) => nodes.some(({ op }) => op === 'Placeholder'));
    this.weights = new Set(Object.values(model.weightMap).flat());
    this.outputs = outputs.map(tensorNameOf);
    const needed = new Set(this.outputs);
    for (const stage of stages.reverse()) {
      const members = new Set(stage.nodes);
      const subgraph = new Subgraph(model, stage.nodes, isWeight);
      const gives = [...needed].filter((name) => members.has(nodeOf(name)));
      this.steps.unshift(stepFor(stage, subgraph, gives));
      for (const name of subgraph.inputs) needed.add(name);
    }
  }

  async run(feeds: Feeds): Promise<Tensor[]> {
    const values = new Map(Object.entries(feeds).map(([name, fed]) => [tensorNameOf(name), fed]));
    const valueOf = (name: string): Tensor => {
      const value = values.get(name) ?? this.model.weightMap[nodeNameOf(name)]?.[0];
      if (value) return value;
      throw new Error(`compileModels: the graph's tensor ${name} has no value`);
    };
    const made = new Set<Tensor>();
    try {
      for (const { inputs, outputs, run } of this.steps) {
        const given = inputs.map(valueOf);
        const results = await run(given);
        results.forEach((result, i) => {
          values.set(outputs[i], result);
          // Control flow passes an input or a weight on as it is.
          if (!given.includes(result) && !this.weights.has(result)) made.add(result);
        });
      }
      // The caller owns each result, so one that was not made for it is a clone.
      return this.outputs.map(valueOf).map((value) => (made.delete(value) ? value : clone(value)));
    } finally {
      for (const each of made) each.dispose();
      // If that happened while this call waited, the later stages have been recorded since.
      if (this.isDisposed) this.dispose();
    }
  }

  dispose(): void {
    this.isDisposed = true;
    for (const step of this.steps) step.dispose?.();
  }
}

/** One use of a subgraph: what stands for each of its tensors, as its operators are read in turn. */
import type { Graph } from '../../graph/graph.js';
import type { DType } from '../../lower/dtypes.js';
import { zeros } from '../../lower/generate.js';
import { type Draft, slotOf } from './draft.js';
import type { Branch, Operand, Type } from './op.js';
import { itemOf, type Model, type Subgraph, type Tensor } from './schema.js';
import { damaged } from './table.js';
import type { Variables } from './variables.js';
import { readOperator } from './view.js';

/** Subgraphs that call each other can make a small file stand for any number. */
const MOST_OPERANDS = 600_000;
const MAX_DEPTH = 64;

/** What all scopes share. */
export interface Reading {
  model: Model;
  draft: Draft;
  variables: Variables;
  main: Graph;
  operands: number;
}

/** Its operators run once at each run, once before the first, or any number of times. */
export type Role = 'main' | 'set-up' | 'nested';

export class Scope {
  private readonly operands = new Map<Tensor, Operand>();

  constructor(
    readonly reading: Reading,
    private readonly subgraph: Subgraph,
    /** Where its nodes go. */
    readonly graph: Graph,
    readonly role: Role,
    private readonly depth = 0,
  ) {}

  /** Returns its outputs. */
  read(given: readonly (Operand | undefined)[]): Operand[] {
    const { inputs, outputs, operators } = this.subgraph;
    if (this.depth > MAX_DEPTH)
      throw new Error(`The model's subgraphs lie more than ${MAX_DEPTH} deep`);
    if (given.length !== inputs.length || given.includes(undefined))
      throw damaged(
        `a subgraph of ${inputs.length} inputs is given ${given.filter(Boolean).length}`,
      );
    this.count(this.subgraph);
    inputs.forEach((tensor, i) => this.bind(tensor, given[i]!));
    for (const operator of operators) {
      this.count(operator);
      readOperator(operator, this).forEach((result, i) => this.bind(operator.outputs[i], result));
    }
    return outputs.map((tensor) => this.find(tensor));
  }

  /** The type in which a tensor travels. */
  typeOf(tensor: Tensor): Type | undefined {
    const type = this.reading.draft.typeOf(tensor);
    return type && tensor.quantized ? 'float32' : type;
  }

  find(tensor: Tensor): Operand {
    const found = this.operands.get(tensor);
    if (found) return found;
    if (tensor.isVariable) return this.variable(tensor);
    if (tensor.bytes.length === 0 && !tensor.sparsity && !tensor.shape.includes(0))
      throw damaged(`"${tensor.name}" is read before anything writes it`);
    const constant = this.reading.draft.constant(this.graph, tensor);
    this.operands.set(tensor, constant);
    return constant;
  }

  /** Reads another subgraph into the graph of this one. */
  inline(index: number, given: readonly (Operand | undefined)[], role = this.role): Operand[] {
    return this.inner(index, this.graph, role).read(given);
  }

  /** With `areFresh`, the operands say only what the graph's own inputs are like. */
  nest(index: number, given: readonly (Operand | undefined)[], areFresh: boolean): Branch {
    const graph: Graph = { inputs: [], outputs: [], nodes: [] };
    const like = (operand: Operand | undefined) =>
      operand && operand.type !== 'resource'
        ? { ...this.reading.draft.fresh(operand.type), quantized: operand.quantized }
        : operand;
    const inputs = areFresh ? given.map(like) : given;
    const outputs = this.inner(index, graph, 'nested').read(inputs);
    if (areFresh) graph.inputs = inputs.map(slotOf);
    graph.outputs = outputs.map(slotOf);
    return { graph, outputs };
  }

  private inner(index: number, graph: Graph, role: Role): Scope {
    const subgraph = itemOf(this.reading.model.subgraphs, index, 'subgraph');
    return new Scope(this.reading, subgraph, graph, role, this.depth + 1);
  }

  private count({ inputs, outputs }: { inputs: unknown[]; outputs: unknown[] }): void {
    if ((this.reading.operands += 1 + inputs.length + outputs.length) > MOST_OPERANDS)
      throw new Error(`The model has more than ${MOST_OPERANDS} operators and operands`);
  }

  private bind(tensor: Tensor, operand: Operand): void {
    if (this.operands.has(tensor)) throw damaged(`"${tensor.name}" is written twice`);
    const type = this.typeOf(tensor);
    const fits = !type || !operand.type || type === operand.type;
    if (!fits)
      this.reading.draft.lacks.add(
        `a way from ${operand.type} to ${tensor.type}`,
        `"${tensor.name}"`,
      );
    this.operands.set(tensor, fits ? operand : { ...operand, type: undefined });
  }

  /** The state of a recurrent op, which starts as zeros. */
  private variable(tensor: Tensor): Operand {
    const { draft, variables, main } = this.reading;
    const name = variables.nameOf(tensor);
    const type = this.typeOf(tensor);
    if (tensor.bytes.length > 0 || type === 'complex64' || type === 'resource')
      throw damaged(`"${tensor.name}" can be no variable`);
    const label = `The tensor "${tensor.name}"`;
    const first = () =>
      draft.derive(main, label, `zeros of ${name}`, [], type, () =>
        zeros(type as DType, tensor.shape),
      );
    return { ...(variables.read(name) ?? variables.declare(name, first())), variable: name };
  }
}

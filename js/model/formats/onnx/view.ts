/** Gives an op the attributes of a node, and notes which it has asked for. */
import type { Graph, Stored } from '../../graph/graph.js';
import type { DType } from '../../lower/dtypes.js';
import type { Branch, NodeView } from './op.js';
import type { Attribute, GraphProto, NodeProto } from './proto.js';
import { dtypeName, dtypeOf, storedOf } from './tensors.js';

/** Of AttributeProto.AttributeType. */
export const TYPES = {
  float: 1,
  int: 2,
  string: 3,
  tensor: 4,
  graph: 5,
  floats: 6,
  ints: 7,
  strings: 8,
};

export class View implements NodeView {
  readonly outputCount: number;
  readonly graphs: Graph[] = [];
  outputTypes: (DType | undefined)[] = [];
  /** All that the op has been told, unless the node is like no other. */
  key: string | undefined;
  private readonly unread: Map<string, Attribute>;

  constructor(
    private readonly node: NodeProto,
    private readonly attributes: Map<string, Attribute>,
    readonly opset: number,
    readonly inputTypes: readonly (DType | undefined)[],
    readonly lack: (what: string) => void,
    private readonly readBranch: (
      graph: GraphProto,
      inputTypes: readonly (DType | undefined)[],
    ) => Branch,
  ) {
    this.outputCount = node.outputs.length;
    this.key = `${node.domain} ${node.opType} ${opset} ${inputTypes.join()}`;
    this.unread = new Map(attributes);
  }

  refuseUnread(): void {
    for (const name of this.unread.keys()) this.lack(`with the attribute ${name}`);
  }

  wants(output: number): boolean {
    return Boolean(this.node.outputs[output]);
  }

  has(name: string): boolean {
    return this.attributes.has(name);
  }

  int(name: string, byDefault?: number): number {
    return this.get(name, 'int', 0) ?? byDefault ?? this.missing(name, 1);
  }

  count(name: string, byDefault?: number): number {
    const count = this.int(name, byDefault);
    if (count < 1) this.lack(`with ${name} = ${count}`);
    return count;
  }

  flag(name: string, byDefault = false): boolean {
    return this.int(name, +byDefault) !== 0;
  }

  float(name: string, byDefault?: number): number {
    return this.get(name, 'float', 0) ?? byDefault ?? this.missing(name, 1);
  }

  string(name: string, byDefault?: string): string {
    return this.get(name, 'string', '') ?? byDefault ?? this.missing(name, '');
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    const choice = this.string(name, choices[0]) as Choice;
    if (choices.includes(choice)) return choice;
    this.lack(`with ${name} = "${choice}"`);
    return choices[0];
  }

  dtype(name: string, byDefault?: DType): DType {
    if (byDefault && !this.has(name)) return byDefault;
    const code = this.int(name);
    if (!dtypeOf(code)) this.lack(`with ${name} = ${dtypeName(code)}`);
    return dtypeOf(code)!;
  }

  ints(name: string): number[] | undefined {
    return this.get(name, 'ints');
  }

  floats(name: string): number[] | undefined {
    return this.get(name, 'floats');
  }

  strings(name: string): string[] | undefined {
    return this.get(name, 'strings');
  }

  tensor(name: string): Stored | undefined {
    const tensor = this.get(name, 'tensor');
    const dtype = tensor && dtypeOf(tensor.dataType);
    if (tensor && !dtype) this.lack(`of ${dtypeName(tensor.dataType)}`);
    const stored = dtype && storedOf(tensor, dtype);
    if (stored) this.note(`${dtype} ${stored.bytes.length} ${stored.bytes.subarray(0, 8).join()}`);
    return stored;
  }

  graph(name: string, inputTypes: readonly (DType | undefined)[]): Branch {
    const graph =
      this.get(name, 'graph') ??
      this.missing(name, {
        nodes: [],
        initializers: [],
        hasSparseInitializers: false,
        inputs: [],
        outputs: [],
      });
    const branch = this.readBranch(graph, inputTypes);
    this.graphs.push(branch.graph);
    this.varies();
    return branch;
  }

  ignore(...names: string[]): void {
    for (const name of names) this.unread.delete(name);
  }

  only(name: string, value: number): void {
    const isFloat = this.attributes.get(name)?.type === TYPES.float;
    const given = isFloat ? this.float(name) : this.int(name, value);
    if (given !== value) this.lack(`with ${name} = ${given}`);
  }

  gives(...dtypes: (DType | undefined)[]): void {
    this.outputTypes = dtypes;
  }

  varies(): void {
    this.key = undefined;
  }

  /** A writer may leave out a field that has its `zero`. */
  private get<Field extends keyof typeof TYPES>(
    name: string,
    field: Field,
    zero?: Attribute[Field],
  ): Attribute[Field] | undefined {
    const attribute = this.attributes.get(name);
    if (!attribute) return undefined;
    this.unread.delete(name);
    const value = attribute[field] ?? zero;
    if (attribute.type !== TYPES[field] || value === undefined)
      this.lack(`with an attribute ${name} that is no ${field}`);
    if (field !== 'tensor' && field !== 'graph')
      this.note(`${name}=${Object.is(value, -0) ? '-' : ''}${value}`);
    return value;
  }

  private note(text: string): void {
    if (this.key !== undefined) this.key += ` ${text}`;
  }

  private missing<Result>(name: string, standIn: Result): Result {
    this.lack(`without the attribute ${name}`);
    return standIn;
  }
}

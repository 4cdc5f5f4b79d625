/** Makes a node of an operator, and notes all that its op is told or asks for. */
import type { Graph } from '../../graph/graph.js';
import type { Lowering } from '../../lower/builder.js';
import type { DType } from '../../lower/dtypes.js';
import type { Unary } from '../../lower/elementwise.js';
import { matchSignature } from '../signature.js';
import { slotOf } from './draft.js';
import type { Branch, NodeView, Op, Operand, Type } from './op.js';
import { BOUNDS, limitedTo } from './ops/activations.js';
import { findOp } from './ops/index.js';
import { type Options, type OptionsName, readOptions } from './options.js';
import { liesWithin } from './quantized.js';
import type { Operator, Tensor } from './schema.js';
import type { Scope } from './scope.js';
import { Table } from './table.js';

class View implements NodeView {
  inputs: (Operand | undefined)[];
  readonly inputTensors: readonly (Tensor | undefined)[];
  readonly outputTensors: readonly Tensor[];
  readonly outputTypes: (Type | undefined)[];

  private readonly where: string;
  private readonly graphs: Graph[] = [];
  private key: string | undefined;
  private updated: string[] = [];
  private areCodes = false;

  constructor(
    private readonly operator: Operator,
    private readonly scope: Scope,
  ) {
    ({ inputs: this.inputTensors, outputs: this.outputTensors } = operator);
    this.inputs = operator.inputs.map((tensor) => tensor && scope.find(tensor));
    this.outputTypes = operator.outputs.map((tensor) => scope.typeOf(tensor));
    this.where = `node "${(operator.outputs[0] ?? operator.inputs[0])?.name ?? ''}"`;
    const quantizations = [...this.inputs, ...operator.outputs].map((each) => each?.quantized?.key);
    this.key = `${operator.name} ${this.outputTypes.join()} ${quantizations.join()}`;
  }

  /** Returns its outputs. */
  read(): Operand[] {
    const { name, isCustom } = this.operator;
    const { draft } = this.scope.reading;
    const op = findOp(name, isCustom);
    if (!op) draft.lacks.add(`the ${isCustom ? 'custom ' : ''}op ${name}`, this.where);
    const types = op && this.checkOperands(op);
    if (!op || !types) return this.outputTypes.map((type) => draft.fresh(type));
    const given = this.inputs.slice();
    const lower = op.read(this);
    if (Array.isArray(lower)) return lower;
    return this.add(op, lower).map((result, i) => {
      if (types[i] !== 'set' && types[i] && result.type && types[i] !== result.type)
        this.lack(`with ${this.outputTensors[i].type} as its output ${i}`);
      return this.asTensor(result, this.outputTensors[i], op.keepsRange ? given : undefined);
    });
  }

  options<Name extends OptionsName>(name: Name): Options<Name> {
    const { optionsType, options } = this.operator;
    // A table of another type counts as none, as in LiteRT.
    const tableOf = (type: number) => (type === optionsType ? options : Table.EMPTY);
    const values = readOptions(name, tableOf, (what) => this.lack(what));
    this.note(Object.values(values).join(';'));
    return values;
  }

  customOptions(): Uint8Array {
    this.varies();
    return this.operator.customOptions;
  }

  activation(name: string): Unary {
    if (!BOUNDS[name]) this.lack(`with the activation ${name}`);
    const { quantized } = this.outputTensors[0];
    const isImplied = !BOUNDS[name] || (quantized && liesWithin(quantized, ...BOUNDS[name]));
    return limitedTo(isImplied ? 'NONE' : name);
  }

  derive(what: string, inputs: (Operand | undefined)[], lower: Lowering): Operand {
    const type = inputs.find(Boolean)?.type;
    return this.scope.reading.draft.derive(this.scope.graph, this.label, what, inputs, type, lower);
  }

  codesOf(input: number): Operand {
    return this.scope.reading.draft.toElements(
      this.scope.graph,
      this.inputTensors[input]!,
      this.inputs[input]!,
    );
  }

  roundInputs(): void {
    const { graph, reading } = this.scope;
    this.inputs = this.inputs.map((input, i) =>
      input?.quantized && !input.codes
        ? reading.draft.fromElements(graph, this.inputTensors[i]!, this.codesOf(i))
        : input,
    );
  }

  givesCodes(): void {
    this.areCodes = true;
    this.outputTypes[0] &&= this.outputTensors[0].type as Type;
  }

  updates(variables: (Operand | undefined)[]): void {
    this.updated = variables.map((operand) => operand?.variable ?? '');
    if (this.updated.includes('')) this.lack('with a state that is no variable');
  }

  branch(subgraph: number, inputs: (Operand | undefined)[]): Branch {
    return this.own(this.scope.nest(subgraph, inputs, false));
  }

  body(subgraph: number): Branch {
    return this.own(this.scope.nest(subgraph, this.inputs, true));
  }

  inline(subgraph: number): Operand[] {
    const outputs = this.scope.inline(subgraph, this.inputs);
    if (outputs.length === this.outputTypes.length) return outputs;
    this.lack('with a subgraph whose outputs do not fit');
    return this.outputTypes.map((type) => this.scope.reading.draft.fresh(type));
  }

  setUp(subgraph: number): void {
    if (this.scope.role === 'main') this.scope.inline(subgraph, [], 'set-up');
    else this.lack('in a subgraph');
  }

  readVariable(name: string): Operand {
    const { draft, variables } = this.scope.reading;
    const value = variables.read(name);
    if (!value) this.lack('of a variable that has no value yet');
    return value ?? draft.fresh(undefined);
  }

  assignVariable(name: string, value: Operand): void {
    const { role, reading } = this.scope;
    const before = reading.variables.read(name)?.type;
    if (before && value.type && before !== value.type)
      this.lack(`of both ${before} and ${value.type}`);
    if (role === 'nested') this.lack('in a branch or a loop');
    else if (role === 'set-up') reading.variables.declare(name, value);
    else reading.variables.assign(name, value);
  }

  lack(what: string): void {
    this.scope.reading.draft.lacks.add(`${this.operator.name} ${what}`, this.where);
  }

  varies(): void {
    // Its nodes are part of every run, so they must give the same each time.
    if (this.scope.role === 'set-up') this.lack("in a variable's first value");
    this.key = undefined;
  }

  private get label(): string {
    return `${this.operator.name} ${this.where}`;
  }

  /** Returns the types that the signature gives its outputs, or undefined if the op cannot be read. */
  private checkOperands({
    signature,
    narrow,
    hasWeights,
  }: Op): (Type | 'set' | undefined)[] | undefined {
    let fits = true;
    const lack = (what: string) => {
      fits = false;
      this.lack(what);
    };
    const given = this.inputs.map((input, i) => {
      const type = input?.type;
      const isMoved = narrow === 'all' || (type === 'complex64' && narrow?.includes(i));
      if ((type === 'complex64' || type === 'resource') && !isMoved && !signature.includes(type))
        lack(`with ${type} as its input ${i}`);
      return { isPresent: input !== undefined, dtype: type as DType };
    });
    const types = matchSignature(
      signature,
      given,
      this.outputTensors.map(() => 'wanted'),
      lack,
    );
    const needed = signature.split('->')[1].match(/\w+(?![\w*?])/g)?.length ?? 0;
    if (types.length < needed) lack(`without its output ${types.length}`);
    // The first converter wrote signed bytes there.
    if (
      hasWeights &&
      this.outputTensors[0]?.type === 'float32' &&
      this.inputTensors.some((each) => each?.type === 'uint8')
    )
      lack('with floats and uint8 weights');
    return fits ? types : undefined;
  }

  private add({ narrow = [] }: Op, lower: Lowering): Operand[] {
    const { draft, variables } = this.scope.reading;
    // A loop hands a resource on as it got it.
    const results = this.outputTypes.map((type, i) =>
      type === 'resource' && this.inputs[i] ? this.inputs[i] : draft.fresh(type),
    );
    const states = this.updated.map((name) => draft.fresh(variables.read(name)?.type));
    const { label, key, graphs } = this;
    const [inputs, outputs] = [this.inputs.map(slotOf), [...results, ...states].map(slotOf)];
    draft.add(this.scope.graph, { label, key, inputs, outputs, lower, narrow, graphs });
    states.forEach((state, i) => this.assignVariable(this.updated[i], state));
    return results;
  }

  /** `bounding` are inputs within whose range the result lies. */
  private asTensor(result: Operand, tensor: Tensor, bounding?: (Operand | undefined)[]): Operand {
    const { graph, reading } = this.scope;
    const { name, quantized } = tensor;
    if (!quantized || this.areCodes) return reading.draft.fromElements(graph, tensor, result);
    const isAlike = (input?: Operand) =>
      input?.type !== 'float32' || input.quantized?.key === quantized.key;
    return bounding?.every(isAlike)
      ? { ...result, quantized }
      : reading.draft.clamped(graph, name, quantized, result);
  }

  private own(branch: Branch): Branch {
    this.graphs.push(branch.graph);
    this.key = undefined;
    return branch;
  }

  private note(text: string): void {
    if (this.key !== undefined) this.key += ` ${text}`;
  }
}

export const readOperator = (operator: Operator, scope: Scope): Operand[] =>
  new View(operator, scope).read();

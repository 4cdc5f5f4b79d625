/** Makes a network of an ONNX file, or refuses it with a list of all that we lack. */
import { ABSENT, type Graph, type Network, type Node, type Stored } from '../../graph/graph.js';
import type { Lowering } from '../../lower/builder.js';
import type { DType } from '../../lower/dtypes.js';
import type { Port } from '../../types.js';
import { Lacks } from '../lacks.js';
import { matchSignature } from '../signature.js';
import type { Branch, NodeView, Op } from './op.js';
import type { Definitions } from './notation/definitions.js';
import { inOneNotation } from './notation/index.js';
import { findOp } from './ops/index.js';
import { inOrder } from './order.js';
import {
  type Attribute,
  damaged,
  decodeModel,
  type FunctionProto,
  type GraphProto,
  type ModelProto,
  type NodeProto,
  type ValueInfo,
} from './proto.js';
import { bytesOf, dtypeName, dtypeOf, readExternals, storedOf } from './tensors.js';
import { View } from './view.js';

export const OLDEST_OPSET = 7;
export const NEWEST_OPSET = 29;

/** Functions that call each other can make a small file stand for any number. */
const MAX_NODES = 200_000;
const MAX_DEPTH = 64;
const MAX_INLINED_BYTES = 2 ** 25;

/** What is known of a value before any shape is. */
interface Slot {
  index: number;
  /** Undefined if we lack it, or the node that writes it. */
  dtype: DType | undefined;
  /** Whether it follows from constants and shapes alone. */
  isStatic: boolean;
}

interface Scope {
  names: Map<string, Slot>;
  outer?: Scope;
  /** Undefined inside a function. */
  definitions?: Definitions;
  /** Where its nodes go. */
  graph: Graph;
  opset: number;
  /** Inside a function, the attributes of its caller. */
  passed?: Map<string, Attribute>;
  depth: number;
}

const NONE: Slot = { index: ABSENT, dtype: undefined, isStatic: true };

const functionKey = ({ domain, opType, overload }: NodeProto): string =>
  `${domain} ${opType} ${overload}`;

const placeOf = ({ name, outputs }: NodeProto): string => `node "${name || outputs[0]}"`;

/** Old exporters list the weights among the inputs. */
function fedInputs({ inputs, initializers }: GraphProto): ValueInfo[] {
  const initialized = new Set(initializers.map(({ name }) => name));
  return inputs.filter(({ name }) => !initialized.has(name));
}

function constantOf(node: NodeView): Stored | undefined {
  const listed = (dtype: DType, numbers: number[], shape = [numbers.length]) => ({
    dtype,
    shape,
    bytes: bytesOf(dtype, numbers),
  });
  if (node.has('value_float')) return listed('float32', [node.float('value_float')], []);
  if (node.has('value_int')) return listed('int64', [node.int('value_int')], []);
  if (node.has('value_floats')) return listed('float32', node.floats('value_floats')!);
  if (node.has('value_ints')) return listed('int64', node.ints('value_ints')!);
  if (!node.has('value')) node.lack('without a dense, numeric value');
  return node.tensor('value');
}

class Reader {
  private readonly constants: Network['constants'] = new Map();
  private readonly lacks = new Lacks();
  private readonly functions: Map<string, FunctionProto>;
  private slotCount = ABSENT + 1;
  private nodeCount = 0;
  private inlinedBytes = 0;

  constructor(private readonly model: ModelProto) {
    this.functions = new Map(model.functions.map((each) => [functionKey(each), each]));
  }

  network(): Network {
    const { graph: proto, opsets } = this.model;
    if (!proto || opsets.size === 0) throw damaged(proto ? 'it names no opset' : 'it has no graph');
    const opset = this.checkedOpset(opsets.get('') ?? NEWEST_OPSET, 'the model');
    const inputs = fedInputs(proto).map((info) => this.inputOf(info));
    const { graph, outputTypes } = this.branch(
      proto,
      inputs.map(({ dtype }) => dtype),
      { opset, depth: 0 },
    );
    const outputs = proto.outputs.map(({ name, dims, isOtherThanTensor }, i) => {
      if (isOtherThanTensor) this.lacks.add('outputs that are no tensors', `"${name}"`);
      return { name, dtype: outputTypes[i]!, shape: dims };
    });
    this.lacks.refuseIfAny();
    return { graph, slotCount: this.slotCount, constants: this.constants, inputs, outputs };
  }

  private checkedOpset(opset: number, where: string): number {
    if (opset < OLDEST_OPSET || opset > NEWEST_OPSET)
      this.lacks.add(`opset ${opset}, which is outside ${OLDEST_OPSET} to ${NEWEST_OPSET}`, where);
    return opset;
  }

  private inputOf({ name, dataType, dims }: ValueInfo): Port {
    const dtype = dataType === undefined ? undefined : dtypeOf(dataType);
    if (dtype && dtype !== 'float64') return { name, dtype, shape: dims };
    this.lacks.add(
      dataType === undefined ? 'inputs that are no tensors' : `inputs of ${dtypeName(dataType)}`,
      `"${name}"`,
    );
    return { name, dtype: undefined as never, shape: dims };
  }

  private branch(
    given: GraphProto,
    inputTypes: readonly (DType | undefined)[],
    around: Omit<Scope, 'names' | 'graph'>,
  ): Branch {
    const [proto, definitions] = inOneNotation(given, around.opset, around.definitions);
    const graph: Graph = { inputs: [], outputs: [], nodes: [] };
    const scope = { ...around, definitions, names: new Map(), graph };
    const fed = fedInputs(given);
    if (fed.length !== inputTypes.length)
      this.lacks.add(
        `a graph of ${fed.length} inputs that is given ${inputTypes.length}`,
        'the model',
      );
    if (proto.hasSparseInitializers) this.lacks.add('sparse initializers', 'the model');
    graph.inputs = fed.map(({ name }, i) => this.define(scope, name, inputTypes[i], false).index);
    // As in onnxruntime, the last of those with one name counts.
    for (const tensor of new Map(proto.initializers.map((each) => [each.name, each])).values()) {
      const dtype = dtypeOf(tensor.dataType);
      if (!dtype) this.lacks.add(`weights of ${dtypeName(tensor.dataType)}`, `"${tensor.name}"`);
      this.defineConstant(scope, tensor.name, dtype && storedOf(tensor, dtype));
    }
    this.nodes(proto.nodes, scope);
    const outputs = proto.outputs.map(({ name }) => this.find(scope, name));
    if (outputs.includes(NONE)) throw damaged('an output of a graph is absent');
    graph.outputs = outputs.map(({ index }) => index);
    const outputShapes = proto.outputs.map(({ dims = [] }) =>
      dims.map((size) => (typeof size === 'number' ? size : 0)),
    );
    return { graph, outputTypes: outputs.map(({ dtype }) => dtype), outputShapes };
  }

  private define(scope: Scope, name: string, dtype: DType | undefined, isStatic: boolean): Slot {
    return this.bind(scope, name, { index: this.slotCount++, dtype, isStatic });
  }

  private bind({ names }: Scope, name: string, slot: Slot): Slot {
    if (names.has(name)) throw damaged(`two values are named "${name}"`);
    if (name) names.set(name, slot);
    return slot;
  }

  private defineConstant(scope: Scope, name: string, stored: Stored | undefined): void {
    const { index } = this.define(scope, name, stored?.dtype, true);
    if (stored) this.constants.set(index, { ...stored, name });
  }

  private find(scope: Scope | undefined, name: string): Slot {
    if (!scope) throw damaged(`nothing writes "${name}"`);
    return scope.names.get(name) ?? this.find(scope.outer, name);
  }

  private nodes(nodes: NodeProto[], scope: Scope): void {
    if ((this.nodeCount += nodes.length) > MAX_NODES)
      throw new Error(`The model has more than ${MAX_NODES} nodes`);
    if (scope.depth > MAX_DEPTH)
      throw new Error(`The model's graphs and functions lie more than ${MAX_DEPTH} deep`);
    for (const node of inOrder(nodes)) {
      const inputs = node.inputs.map((name) => (name ? this.find(scope, name) : NONE));
      const attributes = this.attributesOf(node, scope);
      const defined = this.functions.get(functionKey(node));
      if (defined && !findOp(node.domain, node.opType))
        this.inline(defined, node, inputs, attributes, scope);
      else this.node(node, inputs, attributes, scope);
    }
  }

  private attributesOf(node: NodeProto, { passed }: Scope): Map<string, Attribute> {
    const attributes = new Map<string, Attribute>();
    for (const attribute of node.attributes) {
      const actual = attribute.reference ? passed?.get(attribute.reference) : attribute;
      if (!actual) continue;
      if (actual !== attribute) this.countInlined(actual.byteLength);
      // Its names would be looked up in the function, and not where it was written.
      if (actual !== attribute && actual.graph)
        this.lacks.add('graphs that are passed to a function', placeOf(node));
      else attributes.set(attribute.name, actual);
    }
    return attributes;
  }

  private countInlined(bytes: number): void {
    if ((this.inlinedBytes += bytes) > this.model.byteLength + MAX_INLINED_BYTES)
      throw new Error(`The model's functions expand by more than ${MAX_INLINED_BYTES} bytes`);
  }

  private inline(
    defined: FunctionProto,
    node: NodeProto,
    inputs: Slot[],
    attributes: Map<string, Attribute>,
    scope: Scope,
  ): void {
    this.countInlined(defined.byteLength);
    const where = `the function ${defined.opType}`;
    if (node.inputs.length > defined.inputs.length || node.outputs.length > defined.outputs.length)
      throw damaged(`${placeOf(node)} has more inputs or outputs than ${where}`);
    const inner = {
      names: new Map(defined.inputs.map((name, i) => [name, inputs[i] ?? NONE])),
      graph: scope.graph,
      opset: this.checkedOpset(defined.opsets.get('') ?? scope.opset, where),
      passed: new Map([
        ...defined.attributes.map((each) => [each.name, each] as const),
        ...attributes,
      ]),
      depth: scope.depth + 1,
    };
    this.nodes(defined.nodes, inner);
    node.outputs.forEach(
      (name, i) => name && this.bind(scope, name, this.find(inner, defined.outputs[i])),
    );
  }

  private node(
    node: NodeProto,
    inputs: Slot[],
    attributes: Map<string, Attribute>,
    scope: Scope,
  ): void {
    const opName = node.domain ? `${node.domain}.${node.opType}` : node.opType;
    const where = placeOf(node);
    const lack = (what: string) => this.lacks.add(`${opName} ${what}`, where);
    const around = { ...scope, outer: scope, depth: scope.depth + 1 };
    const view = new View(
      node,
      attributes,
      scope.opset,
      inputs.map(({ dtype }) => dtype),
      lack,
      (graph, types) => this.branch(graph, types, around),
    );
    if (opName === 'Constant') return this.defineConstant(scope, node.outputs[0], constantOf(view));

    const op = findOp(node.domain, node.opType);
    if (!op) this.lacks.add(`the op ${opName}`, where);
    const given = inputs.map(({ index, dtype }) => ({ isPresent: index !== ABSENT, dtype }));
    const types = op ? matchSignature(op.signature, given, node.outputs, lack) : [];
    const lower = op && this.loweringOf(op, view);
    const isStatic =
      view.key !== undefined && Boolean(op?.isOfShape || inputs.every((slot) => slot.isStatic));
    const outputs = node.outputs.map((name, i) => {
      const dtype = types[i] === 'set' ? view.outputTypes[i] : types[i];
      if (name && !dtype && this.lacks.isEmpty) lack(`with its output ${i}`);
      if (name && dtype === 'float64' && !isStatic) lack('of float64');
      return name ? this.define(scope, name, dtype, isStatic).index : ABSENT;
    });
    if (!op || !lower) return;
    view.refuseUnread();
    const label = `${opName} ${where}`;
    const add = (parts: Partial<Node> & { inputs: number[]; outputs: number[]; lower: Lowering }) =>
      scope.graph.nodes.push({
        label,
        key: view.key,
        narrow: [],
        graphs: [],
        releases: [],
        ...parts,
      });
    const arranged = inputs.map(({ index }, i) => {
      if (!op.arrange?.[i] || index === ABSENT) return index;
      add({
        key: `arrange ${i} ${opName}`,
        inputs: [index],
        outputs: [this.slotCount],
        lower: op.arrange[i],
        narrow: op.narrow === 'all' || op.narrow?.includes(i) ? 'all' : [],
      });
      return this.slotCount++;
    });
    add({ inputs: arranged, outputs, lower, narrow: op.narrow ?? [], graphs: view.graphs });
  }

  /** An op reads on after it has found a lack, and may then trip over what is not there. */
  private loweringOf(op: Op, view: View): Lowering | undefined {
    try {
      return op.read(view);
    } catch (error) {
      if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
      view.lack('with these inputs and attributes');
      return undefined;
    }
  }
}

export async function readOnnx(
  bytes: Uint8Array,
  readExternal: (path: string) => Promise<Uint8Array>,
): Promise<Network> {
  const model = decodeModel(bytes);
  await readExternals(model.tensors, readExternal);
  const network = new Reader(model).network();
  // A lowering may keep its view of a node, and through that the whole file.
  for (const tensor of model.tensors) Object.assign(tensor, { raw: undefined, numbers: [] });
  return network;
}

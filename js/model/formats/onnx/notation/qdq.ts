/**
 * ONNX has no quantised tensors. A file says that an op is quantised by putting DequantizeLinear before
 * it and QuantizeLinear after it. Taken at their word those would widen every weight, so an op is given
 * the codes behind its weights instead, and the scale of its input.
 */
import { axesUpTo, sizeOf } from '../../../lower/shapes.js';
import type { Attribute, GraphProto, NodeProto } from '../proto.js';
import { dtypeName } from '../tensors.js';
import { type Constant, type Definitions, isOp, permOf } from './definitions.js';
import { attribute, Expansion, intOf } from './nodes.js';

const PRODUCTS = ['Conv', 'MatMul', 'Gemm'] as const;

const hasOnly = ({ attributes }: NodeProto, ...names: string[]): boolean =>
  attributes.every(({ name }) => names.includes(name));

/** Of a Gemm. */
const isNeutral = ({ name, float, int }: Attribute): boolean =>
  name === 'transB' || (name === 'transA' ? !int : float === 1);

export class QdqReader {
  /** Undefined stands for the graph's outputs. */
  private readonly readers = new Map<string, (NodeProto | undefined)[]>();

  constructor(
    { nodes, outputs }: GraphProto,
    private readonly definitions: Definitions,
  ) {
    const note = (name: string, reader?: NodeProto) =>
      (this.readers.get(name) ?? this.readers.set(name, []).get(name)!).push(reader);
    for (const node of nodes) for (const name of node.inputs) note(name, node);
    for (const { name } of outputs) note(name);
  }

  /** The nodes that take the place of `node`. */
  read(node: NodeProto): NodeProto[] {
    if (isOp(node, 'DequantizeLinear')) return this.clamp(node) ?? [node];
    if (isOp(node, 'Gather')) return this.gather(node) ?? [node];
    return (isOp(node, ...PRODUCTS) && this.product(node)) || [node];
  }

  private writer(name: string, op: string): NodeProto | undefined {
    const node = this.definitions.writer(name);
    return isOp(node, op) && hasOnly(node, 'axis', 'block_size', 'saturate') ? node : undefined;
  }

  /** The DequantizeLinear of constant bytes that gives a value. */
  private weights(name: string): { source: NodeProto; codes: Constant } | undefined {
    const source = this.writer(name, 'DequantizeLinear');
    const codes = source && this.definitions.constant(source.inputs[0]);
    return codes && /^u?int8$/.test(dtypeName(codes.dataType)) ? { source, codes } : undefined;
  }

  /** Whether it has one scale, or one for each index along `axis`. */
  private goesBy(source: NodeProto, axis: number, rank: number): boolean {
    const scales = this.definitions.constant(source.inputs[1])?.dims;
    if (!scales || intOf(source, 'block_size', 0) !== 0) return false;
    return (
      sizeOf(scales) === 1 ||
      (scales.length === 1 && [axis, axis - rank].includes(intOf(source, 'axis', 1)))
    );
  }

  private product(node: NodeProto): NodeProto[] | undefined {
    const [x, given, bias] = node.inputs;
    const isConv = node.opType === 'Conv';
    const before = this.definitions.writer(given);
    const isTransposed = !isConv && isOp(before, 'Transpose') && permOf(before, 2)?.[0] === 1;
    const weights = this.weights(isTransposed ? before.inputs[0] : given);
    if (!weights || node.inputs.length > (node.opType === 'MatMul' ? 2 : 3)) return undefined;
    const { source, codes } = weights;
    const rank = codes.dims.length;
    const outputAxis = isConv || Boolean(intOf(node, 'transB', 0)) !== isTransposed ? 0 : 1;
    const fits = isConv ? rank > 2 : rank === 2 && node.attributes.every(isNeutral);
    if (!fits || !this.goesBy(source, outputAxis, rank)) return undefined;

    const nodes = new Expansion(node);
    const perm = [outputAxis, ...axesUpTo(rank, 2), 1 - outputAxis].map((axis) => codes.perm[axis]);
    const arranged = nodes.add('Transpose', [codes.name], [attribute('perm', perm)]);
    const [, scale, zeroPoint] = source.inputs;
    const [, xScale, xZeroPoint] = this.writer(x, 'DequantizeLinear')?.inputs ?? [];
    const inputs = [x, arranged, scale, zeroPoint, xScale, xZeroPoint, bias];
    nodes.add(isConv ? 'qdq.Conv' : 'qdq.MatMul', inputs, isConv ? node.attributes : []);
    return nodes.finish();
  }

  private gather(node: NodeProto): NodeProto[] | undefined {
    const source = this.weights(node.inputs[0])?.source;
    if (!source || node.inputs.length !== 2 || !hasOnly(node, 'axis')) return undefined;
    const nodes = new Expansion(node);
    const along = attribute('gather_axis', intOf(node, 'axis', 0));
    nodes.add('qdq.Gather', [node.inputs[1], ...source.inputs], [along, ...source.attributes]);
    return nodes.finish();
  }

  /** A pair that only carries one quantised op's result to others. Any other rounds, as it says. */
  private clamp(node: NodeProto): NodeProto[] | undefined {
    const { definitions } = this;
    const [codes, scale, zeroPoint] = node.inputs;
    // PyTorch casts the codes to the dtype that they have.
    const cast = definitions.writer(codes);
    const isCast =
      isOp(cast, 'Cast') && intOf(cast, 'to', 0) === definitions.constant(zeroPoint)?.dataType;
    const pair = this.writer(isCast ? cast.inputs[0] : codes, 'QuantizeLinear')?.inputs;
    const isPair =
      pair &&
      definitions.areSameScalar(pair[1], scale) &&
      definitions.areSameScalar(pair[2], zeroPoint);
    if (!isPair || !hasOnly(node, 'axis') || !this.followsCodes(pair[0])) return undefined;
    if (!this.allReaders(node, (reader) => this.isQuantized(reader))) return undefined;
    const nodes = new Expansion(node);
    nodes.add('qdq.Clamp', pair);
    return nodes.finish();
  }

  /** Whether it is the result of an op on codes, or of that and an activation. */
  private followsCodes(name: string): boolean {
    const last = this.definitions.writer(name);
    const nodes = [
      last,
      isOp(last, 'Relu', 'Clip') ? this.definitions.writer(last.inputs[0]) : undefined,
    ];
    return nodes.some((node) =>
      node?.inputs.some((input) => this.writer(input, 'DequantizeLinear')),
    );
  }

  /** An op whose result jumps would turn half a step into more. */
  private isQuantized(node: NodeProto): boolean {
    if (isOp(node, ...PRODUCTS, 'Shape')) return true;
    const quantizes = (reader: NodeProto) => isOp(reader, 'QuantizeLinear');
    const ends = (reader: NodeProto): boolean =>
      quantizes(reader) || (isOp(reader, 'Relu', 'Clip') && this.allReaders(reader, quantizes));
    return !isOp(node, 'Floor', 'Ceil', 'Round', 'Sign', 'Mod') && this.allReaders(node, ends);
  }

  private allReaders({ outputs }: NodeProto, holds: (reader: NodeProto) => boolean): boolean {
    return outputs.every((name) =>
      this.readers.get(name)?.every((reader) => reader && holds(reader)),
    );
  }
}

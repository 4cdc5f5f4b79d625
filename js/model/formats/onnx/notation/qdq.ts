/**
 * ONNX has no quantised tensors. A file says that an op is quantised by putting DequantizeLinear before
 * it and QuantizeLinear after it. Taken at their word those would widen every weight, so an op is given
 * the codes behind its weights instead, and the scale of its input.
 */
import { axesUpTo, sizeOf } from '../../../lower/shapes.js';
import type { GraphProto, NodeProto, TensorProto } from '../proto.js';
import { dtypeName } from '../tensors.js';
import { attribute, Expansion, intOf } from './nodes.js';

const isOp = (node: NodeProto | undefined, ...names: string[]): node is NodeProto =>
  names.includes(node?.opType ?? '') && ['', 'com.microsoft'].includes(node!.domain);

const hasOnly = ({ attributes }: NodeProto, ...names: string[]): boolean =>
  attributes.every(({ name }) => names.includes(name));

export class QdqReader {
  private readonly writers = new Map<string, NodeProto>();
  private readonly constants: Map<string, TensorProto>;
  private readonly outputs: Set<string>;

  constructor({ nodes, initializers, outputs }: GraphProto) {
    this.constants = new Map(initializers.map((tensor) => [tensor.name, tensor]));
    this.outputs = new Set(outputs.map(({ name }) => name));
    for (const node of nodes) {
      this.writers.set(node.outputs[0], node);
      const tensor = isOp(node, 'Constant') && node.attributes[0]?.tensor;
      if (tensor) this.constants.set(node.outputs[0], tensor);
    }
  }

  /** The nodes that take the place of `node`. */
  read(node: NodeProto): NodeProto[] {
    if (isOp(node, 'DequantizeLinear')) return this.clamp(node) ?? [node];
    if (isOp(node, 'Gather')) return this.gather(node) ?? [node];
    return (isOp(node, 'Conv', 'MatMul', 'Gemm') && this.product(node)) || [node];
  }

  private writer(name: string, op: string): NodeProto | undefined {
    const node = this.writers.get(name);
    return isOp(node, op) && hasOnly(node, 'axis', 'block_size', 'saturate') ? node : undefined;
  }

  /** Constant bytes, which a file for training writes as the quantisation of constant floats. */
  private weights(name: string): { source: NodeProto; shape: number[] } | undefined {
    const source = this.writer(name, 'DequantizeLinear');
    if (!source) return undefined;
    const [codes, , zeroPoint] = source.inputs;
    const stored = this.constants.get(this.writer(codes, 'QuantizeLinear')?.inputs[0] ?? codes);
    const typed = this.constants.get(codes) ?? this.constants.get(zeroPoint);
    return stored && typed && /^u?int8$/.test(dtypeName(typed.dataType))
      ? { source, shape: stored.dims }
      : undefined;
  }

  private product(node: NodeProto): NodeProto[] | undefined {
    const [x, given, bias] = node.inputs;
    const weights = this.weights(given);
    if (!weights || node.inputs.length > (node.opType === 'MatMul' ? 2 : 3)) return undefined;
    const { source, shape } = weights;
    const [codes, scale, zeroPoint] = source.inputs;
    const isConv = node.opType === 'Conv';
    const outputAxis = isConv || intOf(node, 'transB', 0) ? 0 : 1;
    const scales = this.constants.get(scale)?.dims ?? [];
    const goesByOutput =
      intOf(source, 'block_size', 0) === 0 &&
      ((this.constants.has(scale) && sizeOf(scales) === 1) ||
        (scales.length === 1 &&
          [outputAxis, outputAxis - shape.length].includes(intOf(source, 'axis', 1))));
    const isNeutral = ({ name, float, int }: NodeProto['attributes'][number]) =>
      name === 'transB' || (name === 'transA' ? !int : float === 1);
    const fits = isConv ? shape.length > 2 : shape.length === 2 && node.attributes.every(isNeutral);
    if (!goesByOutput || !fits) return undefined;

    const nodes = new Expansion(node);
    const perm = [outputAxis, ...axesUpTo(shape.length, 2), 1 - outputAxis];
    const arranged = nodes.add('Transpose', [codes], [attribute('perm', perm)]);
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

  /** A pair that only carries one quantised op's result to the next. Any other rounds, as it says. */
  private clamp(node: NodeProto): NodeProto[] | undefined {
    const [codes, scale, zeroPoint] = node.inputs;
    const pair = this.writer(codes, 'QuantizeLinear')?.inputs;
    const parameter = this.constants.get(scale);
    const isPair = pair && zeroPoint && pair[1] === scale && pair[2] === zeroPoint;
    if (!isPair || !parameter || sizeOf(parameter.dims) !== 1 || !hasOnly(node, 'axis'))
      return undefined;
    if (this.outputs.has(node.outputs[0]) || !this.isOfQuantizedOp(pair[0])) return undefined;
    const nodes = new Expansion(node);
    nodes.add('qdq.Clamp', pair);
    return nodes.finish();
  }

  /** Directly, or through an activation. */
  private isOfQuantizedOp(name: string): boolean {
    const readsCodes = (node?: NodeProto) =>
      node?.inputs.some((input) => this.writer(input, 'DequantizeLinear'));
    const node = this.writers.get(name);
    return Boolean(
      readsCodes(node) ||
      (isOp(node, 'Relu', 'Clip') && readsCodes(this.writers.get(node.inputs[0]))),
    );
  }
}

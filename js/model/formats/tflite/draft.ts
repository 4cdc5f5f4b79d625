/** The slots, constants and nodes of a network, while its file is read. */
import { ABSENT, type Graph, type Network, type Node } from '../../graph/graph.js';
import type { Lowering } from '../../lower/builder.js';
import type { DType } from '../../lower/dtypes.js';
import { clampToRange, dequantize, quantize } from '../../lower/quantization.js';
import { show } from '../../lower/shapes.js';
import { checkedSize } from '../../lower/value.js';
import { ARRAYS } from '../../transfer.js';
import { Lacks } from '../lacks.js';
import type { Operand, Type } from './op.js';
import { type Quantized, valuesOf } from './quantized.js';
import type { Tensor } from './schema.js';
import { densify } from './sparse.js';
import { damaged } from './table.js';

/** A sparse tensor takes next to nothing for any number of zeros. */
const MOST_GROWTH = 100;
const SPARE_BYTES = 1 << 24;

const CONVERSIONS = { quantize, dequantize, clampToRange };

export const slotOf = (operand: Operand | undefined): number => operand?.slot ?? ABSENT;

export class Draft {
  readonly lacks = new Lacks();
  readonly constants: Network['constants'] = new Map();
  slotCount = ABSENT + 1;

  /** Converters give equal constants one buffer. */
  private readonly byBuffer = new Map<Uint8Array, Map<string | Tensor, number>>();
  private readonly refused = new Set<Tensor>();
  private bytesLeft: number;

  constructor(fileBytes: number) {
    this.bytesLeft = MOST_GROWTH * fileBytes + SPARE_BYTES;
  }

  /** The type of a tensor's own elements, or undefined if we lack it. */
  typeOf(tensor: Tensor): Type | undefined {
    const { name, type, lack } = tensor;
    const isKnown = type === 'complex64' || type === 'resource' || Object.hasOwn(ARRAYS, type);
    if (isKnown && type !== 'float64' && !lack) return type as Type;
    if (!this.refused.has(tensor)) this.lacks.add(lack ?? `tensors of ${type}`, `"${name}"`);
    this.refused.add(tensor);
    return undefined;
  }

  fresh(type: Type | undefined): Operand {
    return { slot: this.slotCount++, type };
  }

  add(graph: Graph, parts: Omit<Node, 'releases'>): Node {
    const node = { ...parts, releases: [] };
    graph.nodes.push(node);
    return node;
  }

  /** Adds a node of one output, which takes its inputs as the heap holds them. */
  derive(
    graph: Graph,
    label: string,
    key: string,
    inputs: (Operand | undefined)[],
    type: Type | undefined,
    lower: Lowering,
  ): Operand {
    const result = this.fresh(type);
    this.add(graph, {
      label,
      key,
      inputs: inputs.map(slotOf),
      outputs: [result.slot],
      lower,
      narrow: 'all',
      graphs: [],
    });
    return result;
  }

  /** The tensor whose own elements are `elements`. */
  fromElements(graph: Graph, { name, quantized }: Tensor, elements: Operand): Operand {
    if (!quantized) return elements;
    const values = this.convert(graph, name, 'dequantize', quantized, elements, 'float32');
    return { ...values, quantized, codes: elements };
  }

  toElements(graph: Graph, { name, quantized }: Tensor, values: Operand): Operand {
    if (!quantized) return values;
    if (values.codes && values.quantized?.key === quantized.key) return values.codes;
    return this.convert(graph, name, 'quantize', quantized, values, quantized.dtype);
  }

  clamped(graph: Graph, name: string, quantized: Quantized, values: Operand): Operand {
    return {
      ...this.convert(graph, name, 'clampToRange', quantized, values, 'float32'),
      quantized,
    };
  }

  constant(graph: Graph, tensor: Tensor): Operand {
    const type = this.typeOf(tensor);
    if (type === 'complex64' || type === 'resource')
      this.lacks.add(`constants of ${type}`, `"${tensor.name}"`);
    if (!type || type === 'complex64' || type === 'resource') return this.fresh(undefined);
    const size = this.sizeOf(tensor);
    const slots = this.byBuffer.get(tensor.bytes) ?? new Map();
    const form = tensor.sparsity ? tensor : `${type} ${tensor.shape.join()}`;
    if (!slots.has(form))
      this.byBuffer.set(tensor.bytes, slots.set(form, this.store(tensor, type, size)));
    return this.fromElements(graph, tensor, { slot: slots.get(form), type, isConstant: true });
  }

  private sizeOf({ name, shape }: Tensor): number {
    try {
      return checkedSize(shape);
    } catch (cause) {
      throw damaged(`"${name}": ${(cause as Error).message}`);
    }
  }

  private store(tensor: Tensor, dtype: DType, size: number): number {
    const { name, shape, sparsity } = tensor;
    const width = ARRAYS[dtype].BYTES_PER_ELEMENT;
    if ((this.bytesLeft -= size * width) < 0)
      throw new Error(
        `The model's weights are more than ${MOST_GROWTH} times as large as its file`,
      );
    // LiteRT lets a buffer be longer than its tensor.
    const bytes = sparsity ? densify(tensor, width) : tensor.bytes.subarray(0, size * width);
    if (bytes.length !== size * width)
      throw damaged(
        `the tensor "${name}" has the shape ${show(shape)}, but ${bytes.length / width} elements`,
      );
    this.constants.set(this.slotCount, { name, dtype, shape, bytes });
    return this.slotCount++;
  }

  private convert(
    graph: Graph,
    name: string,
    how: keyof typeof CONVERSIONS,
    quantized: Quantized,
    from: Operand,
    type: Type,
  ): Operand {
    const lower: Lowering = ([x]) => CONVERSIONS[how](x, valuesOf(quantized));
    return this.derive(
      graph,
      `The tensor "${name}"`,
      `${how} ${quantized.key}`,
      [from],
      type,
      lower,
    );
  }
}

/** Where each name of a graph comes from, seen through the nodes that exporters put in between. */
import { axesUpTo, sizeOf } from '../../../lower/shapes.js';
import type { GraphProto, NodeProto, TensorProto } from '../proto.js';
import { intOf } from './nodes.js';

/** A constant, or a transpose of one. */
export interface Constant {
  /** That of the constant itself, and its shape. */
  name: string;
  dims: number[];
  dataType: number;
  perm: number[];
  /** Undefined for the codes of constant floats, as a file for training has its weights. */
  tensor?: TensorProto;
}

const UINT8 = 2;

/** No exporter makes a longer chain, and a damaged file may have a cycle. */
const MOST_HOPS = 8;

export const isOp = <Name extends string>(
  node: NodeProto | undefined,
  ...names: Name[]
): node is NodeProto & { opType: Name } =>
  names.includes(node?.opType as Name) && ['', 'com.microsoft'].includes(node!.domain);

/** Undefined unless it is a permutation of so many axes. */
export function permOf({ attributes }: NodeProto, rank: number): number[] | undefined {
  const axes = axesUpTo(rank);
  const perm = attributes.find(({ name }) => name === 'perm')?.ints ?? axes.slice().reverse();
  return perm.length === rank && axes.every((axis) => perm.includes(axis)) ? perm : undefined;
}

export class Definitions {
  private readonly own = new Map<string, NodeProto | TensorProto | undefined>();
  private readonly outer?: Definitions;

  constructor({ nodes, initializers, inputs }: GraphProto, outer?: Definitions) {
    for (const { name } of inputs) this.own.set(name, undefined);
    for (const tensor of initializers) this.own.set(tensor.name, tensor);
    for (const node of nodes) {
      const tensor = isOp(node, 'Constant') ? node.attributes[0]?.tensor : undefined;
      node.outputs.forEach(
        (name, i) => name && this.own.set(name, i > 0 ? undefined : (tensor ?? node)),
      );
    }
    // Where a name hides another, a node from outside would be misread here.
    if (outer && ![...this.own.keys()].some((name) => outer.has(name))) this.outer = outer;
  }

  /** The node that computes a value, however often Identity hands that on. */
  writer(name: string, hops = 0): NodeProto | undefined {
    const found = this.get(name);
    if (!found || !('opType' in found)) return undefined;
    return isOp(found, 'Identity') && hops < MOST_HOPS
      ? this.writer(found.inputs[0], hops + 1)
      : found;
  }

  constant(name: string, hops = 0): Constant | undefined {
    const found = this.get(name);
    if (!found || hops > MOST_HOPS) return undefined;
    if ('dims' in found) {
      const { dims, dataType } = found;
      return { name, dims, dataType, perm: axesUpTo(dims.length), tensor: found };
    }
    const source = this.constant(found.inputs[0], hops + 1);
    if (!source || isOp(found, 'Identity')) return source;
    if (isOp(found, 'Cast')) return intOf(found, 'to', 0) === source.dataType ? source : undefined;
    if (isOp(found, 'Transpose')) {
      const perm = permOf(found, source.dims.length)?.map((axis) => source.perm[axis]);
      return perm && { ...source, perm };
    }
    if (!isOp(found, 'QuantizeLinear')) return undefined;
    const zeroPoint = found.inputs[2];
    const dataType = zeroPoint
      ? this.constant(zeroPoint, hops + 1)?.dataType
      : intOf(found, 'output_dtype', 0) || UINT8;
    const dims = source.perm.map((axis) => source.dims[axis]);
    return dataType ? { name, dims, dataType, perm: axesUpTo(dims.length) } : undefined;
  }

  /** Whether both are one and the same number. */
  areSameScalar(a: string, b: string): boolean {
    const [first, second] = [a, b].map((name) => this.constant(name)?.tensor);
    const contentOf = ({ dataType, raw, numbers }: TensorProto) =>
      `${dataType} ${raw?.join()} ${numbers.join()}`;
    const isScalar = (tensor?: TensorProto) =>
      tensor && sizeOf(tensor.dims) === 1 && (tensor.raw?.length ?? 0) <= 8;
    return Boolean(isScalar(first) && isScalar(second) && contentOf(first!) === contentOf(second!));
  }

  private has(name: string): boolean {
    return this.own.has(name) || Boolean(this.outer?.has(name));
  }

  private get(name: string): NodeProto | TensorProto | undefined {
    return this.own.has(name) ? this.own.get(name) : this.outer?.get(name);
  }
}

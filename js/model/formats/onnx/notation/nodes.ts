/** Makes and reads nodes, for the notations that stand for others. */
import type { Attribute, NodeProto } from '../proto.js';
import { TYPES } from '../view.js';

export const intOf = ({ attributes }: NodeProto, name: string, byDefault: number): number => {
  const attribute = attributes.find((each) => each.name === name);
  return attribute ? (attribute.int ?? 0) : byDefault;
};

export function attribute(name: string, value: number | number[]): Attribute {
  const blank = { name, byteLength: 0, floats: [], ints: [], strings: [] };
  return Array.isArray(value)
    ? { ...blank, type: TYPES.ints, ints: value }
    : { ...blank, type: TYPES.int, int: value };
}

/** Collects the nodes that take the place of one. Errors name that one. */
export class Expansion {
  readonly nodes: NodeProto[] = [];

  constructor(private readonly original: NodeProto) {}

  /** Returns the name of its output. */
  add(op: string, inputs: (string | undefined)[], attributes: Attribute[] = []): string {
    const [, domain = '', opType] = /^(?:(.*)\.)?(\w+)$/.exec(op)!;
    const { name, outputs } = this.original;
    const output = `${outputs[0]} (${this.original.opType} ${this.nodes.length})`;
    this.nodes.push({
      name: name || outputs[0],
      opType,
      domain,
      overload: '',
      inputs: inputs.map((input) => input ?? ''),
      outputs: [output],
      attributes,
    });
    return output;
  }

  /** The last node writes what the original did. */
  finish(): NodeProto[] {
    this.nodes[this.nodes.length - 1].outputs = this.original.outputs;
    return this.nodes;
  }
}

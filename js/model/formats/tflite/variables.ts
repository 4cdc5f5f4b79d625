/**
 * What a model keeps from run to run. Each assignment gives a variable a new slot. Its last becomes an
 * output of the graph, which the next run gets as an input.
 */
import type { Graph, Node } from '../../graph/graph.js';
import type { Draft } from './draft.js';
import type { Operand } from './op.js';
import type { Tensor } from './schema.js';

interface Variable {
  /** Gives it its value as a run starts. Without one, it can be read only once it has been assigned. */
  start?: Node;
  value: Operand;
  isAssigned: boolean;
}

export class Variables {
  private readonly all = new Map<string, Variable>();
  private readonly names = new Map<Tensor, string>();

  constructor(
    private readonly draft: Draft,
    private readonly graph: Graph,
  ) {}

  /** A resource has a name of its own. A variable tensor's need not be unique. */
  nameOf(tensor: Tensor): string {
    return this.names.get(tensor) ?? this.names.set(tensor, `#${this.names.size}`).get(tensor)!;
  }

  read(name: string): Operand | undefined {
    return this.all.get(name)?.value;
  }

  /** `first` is its value until a run assigns another. */
  declare(name: string, first: Operand): Operand {
    const value = this.draft.derive(
      this.graph,
      '',
      `variable ${name}`,
      [first],
      first.type,
      ([x]) => x,
    );
    this.all.set(name, {
      start: this.graph.nodes[this.graph.nodes.length - 1],
      value,
      isAssigned: false,
    });
    return value;
  }

  assign(name: string, value: Operand): void {
    this.all.set(name, { ...this.all.get(name), value, isAssigned: true });
  }

  /** Adds the inputs and outputs. A variable that no run assigns is a constant, and needs none. */
  close(): void {
    for (const { start, value, isAssigned } of this.all.values()) {
      if (!start || !isAssigned) continue;
      const { slot } = this.draft.fresh(value.type);
      this.graph.inputs.push(slot);
      this.graph.outputs.push(value.slot);
      start.inputs.push(slot);
      start.key = undefined;
      start.lower = ([first, kept]) => kept ?? first;
    }
  }
}

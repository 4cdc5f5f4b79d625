/** Parameters that were attributes in older opsets, and are inputs in newer ones. */
import { read } from '../../../lower/builder.js';
import type { Value } from '../../../lower/value.js';
import type { NodeView } from '../op.js';

/** The function returned takes the input, which may be absent. */
export function movedList(
  node: NodeView,
  name: string,
): (input?: Value) => readonly number[] | undefined {
  const attribute = node.ints(name);
  return (input) => (input ? read(input) : attribute);
}

/** For one that must be there, at `index` among the inputs. */
export function requiredList(
  node: NodeView,
  name: string,
  index: number,
): (input?: Value) => readonly number[] {
  if (!node.has(name) && node.inputTypes.length <= index) node.lack(`without ${name}`);
  const listOf = movedList(node, name);
  return (input) => listOf(input) ?? [];
}

/** ONNX has several notations for a quantised op. The table of ops knows one. */
import type { GraphProto } from '../proto.js';
import { Definitions } from './definitions.js';
import { withNibblesAsBytes } from './nibbles.js';
import { QdqReader } from './qdq.js';
import { expandQLinear } from './qlinear.js';

/** `outer` is what it returned for the graph that this one lies in. */
export function inOneNotation(
  given: GraphProto,
  opset: number,
  outer?: Definitions,
): [GraphProto, Definitions] {
  const withBytes = withNibblesAsBytes(given);
  const graph = {
    ...withBytes,
    nodes: withBytes.nodes.flatMap((node) => expandQLinear(node, opset)),
  };
  const definitions = new Definitions(graph, outer);
  const reader = new QdqReader(graph, definitions);
  return [{ ...graph, nodes: graph.nodes.flatMap((node) => reader.read(node)) }, definitions];
}

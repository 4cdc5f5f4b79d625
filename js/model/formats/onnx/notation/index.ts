/** ONNX has several notations for a quantised op. The table of ops knows one. */
import type { GraphProto } from '../proto.js';
import { withNibblesAsBytes } from './nibbles.js';
import { QdqReader } from './qdq.js';
import { expandQLinear } from './qlinear.js';

export function inOneNotation(given: GraphProto, opset: number): GraphProto {
  const graph = withNibblesAsBytes(given);
  const nodes = graph.nodes.flatMap((node) => expandQLinear(node, opset));
  if (!nodes.some(({ opType }) => opType === 'DequantizeLinear')) return { ...graph, nodes };
  const reader = new QdqReader({ ...graph, nodes });
  return { ...graph, nodes: nodes.flatMap((node) => reader.read(node)) };
}

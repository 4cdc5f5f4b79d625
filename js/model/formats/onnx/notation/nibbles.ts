/** The heap has no dtype of four bits. A table of them for GatherBlockQuantized is read as its bytes. */
import { sizeOf } from '../../../lower/shapes.js';
import type { GraphProto, TensorProto } from '../proto.js';
import { dtypeName } from '../tensors.js';
import { attribute } from './nodes.js';

/** The numbers of uint8 and int8 in TensorProto.DataType. */
const BYTES = new Map([
  ['uint4', 2],
  ['int4', 3],
]);

const bytesOf = (tensor?: TensorProto): number | undefined =>
  tensor && BYTES.get(dtypeName(tensor.dataType));

/** Any other reader of such a tensor would misread it, so it then stays as it is, and is refused. */
export function withNibblesAsBytes(graph: GraphProto): GraphProto {
  if (!graph.initializers.some(bytesOf)) return graph;
  const tensors = new Map(graph.initializers.map((tensor) => [tensor.name, tensor]));
  const added = new Map<string, TensorProto>();
  const asBytes = (name: string, dims: number[]): string => {
    const tensor = tensors.get(name)!;
    const renamed = `${name} (bytes)`;
    // It inherits its elements, so that it lets go of the file when the original does.
    const fields = { name: renamed, dims, dataType: bytesOf(tensor) };
    added.set(name, Object.assign(Object.create(tensor), fields));
    return renamed;
  };
  const nodes = graph.nodes.map((node) => {
    const [table, zeroPoints] = [0, 3].map((i) => tensors.get(node.inputs[i]));
    const length = table?.dims.at(-1) ?? 1;
    if (node.opType !== 'GatherBlockQuantized' || !bytesOf(table) || length % 2 !== 0) return node;
    const inputs = node.inputs.slice();
    inputs[0] = asBytes(inputs[0], [...table!.dims.slice(0, -1), length / 2]);
    if (bytesOf(zeroPoints))
      inputs[3] = asBytes(inputs[3], [Math.ceil(sizeOf(zeroPoints!.dims) / 2)]);
    return {
      ...node,
      inputs,
      attributes: [...node.attributes, attribute('default_zero_point', 0)],
    };
  });
  const stillRead = new Set([
    ...nodes.flatMap(({ inputs }) => inputs),
    ...graph.outputs.map(({ name }) => name),
  ]);
  const kept = graph.initializers.filter(({ name }) => !added.has(name) || stillRead.has(name));
  return { ...graph, nodes, initializers: [...kept, ...added.values()] };
}

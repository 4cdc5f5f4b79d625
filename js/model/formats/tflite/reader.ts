/** Makes a network of a TFLite file, or refuses it with a list of all that we lack. */
import type { Graph, Network } from '../../graph/graph.js';
import { Draft, slotOf } from './draft.js';
import { portsOf } from './ports.js';
import { decodeModel, itemOf, type Model, type Signature } from './schema.js';
import { Scope } from './scope.js';
import { Variables } from './variables.js';

/** By default that of the first subgraph, which may have none. */
function chooseSignature(
  { signatures, subgraphs }: Model,
  key: string | undefined,
): Omit<Signature, 'key'> {
  const first = itemOf(subgraphs, 0, 'subgraph');
  const found = signatures.find((each) =>
    key === undefined ? each.subgraph === first : each.key === key,
  );
  if (found || key === undefined) return found ?? { subgraph: first, inputs: [], outputs: [] };
  const keys = signatures.map((each) => `"${each.key}"`).join(', ');
  throw new Error(`The model has no signature "${key}". It has ${keys || 'none'}`);
}

export function readTflite(bytes: Uint8Array, signatureKey?: string): Network {
  const model = decodeModel(bytes);
  const signature = chooseSignature(model, signatureKey);
  const { subgraph } = signature;
  const draft = new Draft(model.byteLength);
  const graph: Graph = { inputs: [], outputs: [], nodes: [] };
  const variables = new Variables(draft, graph);
  const scope = new Scope(
    { model, draft, variables, main: graph, operands: 0 },
    subgraph,
    graph,
    'main',
  );

  const feeds = subgraph.inputs.map((tensor) => draft.fresh(draft.typeOf(tensor)));
  graph.inputs = feeds.map(slotOf);
  const results = scope.read(
    feeds.map((feed, i) => draft.fromElements(graph, subgraph.inputs[i], feed)),
  );
  graph.outputs = results.map(
    (result, i) => draft.toElements(graph, subgraph.outputs[i], result).slot,
  );
  variables.close();

  const { lacks, slotCount, constants } = draft;
  const inputs = portsOf('input', subgraph.inputs, signature.inputs, model.tellsRanks, lacks);
  const outputs = portsOf('output', subgraph.outputs, signature.outputs, true, lacks);
  lacks.refuseIfAny();
  return { graph, slotCount, constants, inputs, outputs };
}

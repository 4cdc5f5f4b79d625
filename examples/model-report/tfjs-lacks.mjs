// Lists all that TensorFlow.js lacks for a model. By itself it names only the first thing.
import * as tf from '@tensorflow/tfjs-core';

/** Takes `{what, where}` for each use, and words the error as `loadModel` does. */
function refuseIfAny(uses) {
  if (uses.length === 0) return;
  const lines = Array.from(
    Map.groupBy(uses, ({ what }) => what),
    ([what, [{ where }, ...more]]) =>
      `- ${what}, in ${JSON.stringify(where)}${more.length > 0 ? ` and ${more.length} more` : ''}`,
  );
  throw new Error(['TensorFlow.js cannot run this model. It lacks:', ...lines].join('\n'));
}

/** The converter gives each op that it knows a category. Nodes that no output needs never run. */
export function refuseUnknownOps({ executor: { graph } }) {
  const graphs = [graph, ...Object.values(graph.functions)];
  const needed = new Set(graphs.flatMap(({ outputs }) => outputs));
  for (const node of needed) node.inputs.forEach((input) => needed.add(input));
  const unknown = [...needed].reverse().filter(({ category }) => !category);
  refuseIfAny(unknown.map(({ op, name }) => ({ what: `the op ${op}`, where: name })));
}

/** A layer, and those that it holds. The oldest sequential models have a list as their config. */
function withInner(layer) {
  const { config = {} } = layer;
  const inner = Array.isArray(config) ? config : [config.layers, config.layer, config.cell].flat();
  return [layer, ...inner.filter(Boolean).flatMap(withInner)];
}

export function refuseUnknownLayers(topology) {
  const { classNameMap } = tf.serialization.SerializationMap.getMap();
  const unknown = withInner(topology.model_config ?? topology).filter(
    ({ class_name }) => class_name && !Object.hasOwn(classNameMap, class_name),
  );
  refuseIfAny(
    unknown.map(({ class_name, config }) => ({
      what: `the layer ${class_name}`,
      where: config?.name ?? '',
    })),
  );
}

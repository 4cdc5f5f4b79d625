// Builds converted models of a single TensorFlow node.
const { loadGraphModelSync } = require('@tensorflow/tfjs-converter');
const tf = require('@tensorflow/tfjs-core');

function attribute(value) {
  if (value.list) return value;
  const [first] = [value].flat();
  const kind = typeof first === 'string' ? 's' : Number.isInteger(first) ? 'i' : 'f';
  const encode = kind === 's' ? btoa : Number;
  return Array.isArray(value) ? { list: { [kind]: value.map(encode) } } : { [kind]: encode(value) };
}

/**
 * Returns a function of the node's inputs. An attribute is a string, a number, a list, or a `{list}`
 * as model.json has it.
 */
function graphNode(op, inputCount, attributes) {
  const input = Array.from({ length: inputCount }, (_, i) => `input${i}`);
  const attr = Object.fromEntries(
    Object.entries(attributes).map(([name, value]) => [name, attribute(value)]),
  );
  const node = [
    ...input.map((name) => ({ name, op: 'Placeholder' })),
    { name: 'out', op, input, attr },
  ];
  const modelTopology = { node, versions: { producer: 1 } };
  const model = loadGraphModelSync(
    tf.io.fromMemorySync({ modelTopology, weightSpecs: [], weightData: new ArrayBuffer(0) }),
  );
  return Object.assign((...tensors) => model.execute(tensors), { model });
}

module.exports = { graphNode };

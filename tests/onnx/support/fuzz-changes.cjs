// Seeded changes to a model: to its bytes, or to its messages and feeds before they are encoded.
const { DTYPES, encode, modelProto, tensor } = require('./files.cjs');
const MODELS = require('./fuzz-models.cjs');

// Sizes between these would only ask for much honest work.
const SMALL = [-3, -2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 8, 17, 70];
const INTEGERS = [
  ...SMALL,
  ...SMALL,
  2 ** 31 - 1,
  2 ** 31,
  -(2 ** 31),
  2 ** 32 + 1,
  2 ** 62,
  -(2 ** 62),
];
const REALS = [...INTEGERS, 0.5, -0.25, 1e-30, 1e30, NaN, Infinity, -Infinity];
const NAMES = Object.keys(DTYPES);

const graphsIn = (graph) => [
  graph,
  ...graph.node.flatMap(({ attribute }) => attribute.flatMap(({ g }) => (g ? graphsIn(g) : []))),
];

const ALL_NODES = Object.values(MODELS).flatMap(({ nodes }) => nodes);

/** Replaces, drops or adds an item, or drops them all. */
function changeList({ below }, list, item) {
  const [at, way] = [below(list.length), below(10)];
  if (way < 6) list[at] = item;
  else if (way < 8) list.splice(at, 1);
  else if (way < 9) list.splice(below(list.length + 1), 0, item);
  else list.length = 0;
}

/** A tensor that is whole, but has another dtype, shape or element. */
function changedTensor(random, { dtype, shape, data }) {
  const [values, sizes, way] = [Array.from(data, Number), shape.slice(), random.below(5)];
  if (way === 0) dtype = random.pick(NAMES);
  else if (way < 3) changeList(random, sizes, random.pick([0, 1, 1, 2, 3, 5, 9]));
  else values[random.below(values.length)] = random.pick(dtype === 'float32' ? REALS : INTEGERS);
  const fitted = (value) =>
    dtype.includes('int') ? (Number.isFinite(value) ? Math.trunc(value) : 0) : value;
  return tensor(dtype, sizes, (i) => fitted(values[i % values.length] ?? 1));
}

const OF_TENSORS = {
  weight(random, { weights }) {
    const entry = random.pick(weights);
    if (entry) entry[1] = changedTensor(random, entry[1]);
  },
  feed(random, { inputs, feeds }) {
    const entry = random.pick(inputs);
    entry[1] = (feeds[entry[0]] = changedTensor(random, feeds[entry[0]])).dtype;
  },
};

const OF_MESSAGES = {
  attribute(random, { node }) {
    const attribute = random.pick(node.attribute);
    if (attribute?.ints) changeList(random, attribute.ints, random.pick(INTEGERS));
    else if (attribute?.s) attribute.s = changedBytes(random, attribute.s);
    else if (attribute)
      Object.assign(attribute, { i: random.pick(INTEGERS), f: random.pick(REALS) });
  },
  attributes(random, { node }) {
    const alike = ALL_NODES.filter(
      ({ opType }) => opType === node.opType || random.below(40) === 0,
    );
    const other = random.pick(alike.flatMap(({ attribute }) => attribute));
    if (other) changeList(random, node.attribute, structuredClone(other));
  },
  inputs: (random, { node, name }) => changeList(random, node.input, name),
  outputs: (random, { node }) => changeList(random, node.output, random.pick(['', 'new'])),
  op(random, { node }) {
    const { domain, opType, attribute } = structuredClone(random.pick(ALL_NODES));
    Object.assign(node, { domain, opType, attribute });
  },
  ports(random, { graph, name }) {
    const ports = random.pick([graph.input, graph.output]);
    changeList(random, ports, { ...random.pick(ports), name });
  },
  header(random, { graph }) {
    const weight = random.pick(graph.initializer);
    if (weight && random.below(2)) changeList(random, weight.dims, random.pick(INTEGERS));
    else if (weight) weight.dataType = random.below(25);
  },
  opset: (random, { proto }) => (proto.opsetImport[0].version = 6 + random.below(25)),
};

function changedBytes(random, given) {
  const bytes = Array.from(given);
  const at = random.below(bytes.length);
  const way = random.below(8);
  if (way < 4) bytes[at] ^= 1 << random.below(8);
  else if (way < 6) bytes[at] = random.pick([0, 1, 0x7f, 0x80, 0xff]);
  else if (way < 7) bytes.splice(at, 1 + random.below(4));
  else bytes.splice(random.below(bytes.length), 0, ...bytes.slice(at, at + random.below(30)));
  return Uint8Array.from(bytes);
}

function changeMessage(random, proto, change) {
  const graph = random.below(2) ? proto.graph : random.pick(graphsIn(proto.graph));
  const named = [...graph.input, ...graph.initializer, ...graph.output];
  const name = random.pick(['', ...named.map((each) => each.name)]);
  change(random, { proto, graph, name, node: random.pick(graph.node) });
}

const KINDS = [
  'bytes',
  'bytes',
  'weight',
  'weight',
  'weight',
  'feed',
  'attribute',
  'attribute',
  'inputs',
  ...Object.keys({ ...OF_TENSORS, ...OF_MESSAGES }),
];

/** One of the models, with up to three changes. */
function changedModel(random) {
  const name = random.pick(Object.keys(MODELS));
  const model = structuredClone(MODELS[name]);
  const kinds = Array.from({ length: 1 + random.below(3) }, () => random.pick(KINDS));
  // With all its outputs, the first node to refuse would hide what the others do.
  if (random.below(2)) model.outputs = [random.pick(model.outputs), random.pick(model.outputs)];
  for (const kind of kinds) OF_TENSORS[kind]?.(random, model);
  const proto = modelProto(model);
  for (const kind of kinds) if (OF_MESSAGES[kind]) changeMessage(random, proto, OF_MESSAGES[kind]);
  let file = encode(proto);
  for (const kind of kinds) if (kind === 'bytes') file = changedBytes(random, file);
  return { file, feeds: model.feeds, what: `${name} with other ${kinds.join(', ')}` };
}

module.exports = { changedModel };

// A small decoder of many nodes, whose cache grows by a token at each run.
const { ints, node, tensor } = require('./files.cjs');
const { scalar, seeded } = require('./plain.cjs');

const [LAYERS, WIDTH, WORDS] = [6, 8, 16];
const layers = Array.from({ length: LAYERS }, (_, i) => i);
const caches = layers.flatMap((i) => [`${i} keys`, `${i} values`]);

function decoderWeights() {
  const { next } = seeded(1);
  const matrix = (rows) => tensor('float32', [rows, WIDTH], () => next() - 0.5);
  const names = ['query', 'keys', 'values', 0, 1, 2, 3, 4, 5, 6];
  return [
    ['words', matrix(WORDS)],
    ['first', ints(0)],
    ['pace', scalar('float32', 0.125)],
    ...layers.flatMap((i) => names.map((name) => [`${i} weights ${name}`, matrix(WIDTH)])),
  ];
}

/** `prefix` sets the names of one copy apart. With no cache, the past is ignored. */
function decoderGraph(prefix = '', hasCache = true) {
  const nodes = [];
  const apply = (op, inputs, attributes, name = nodes.length) => {
    nodes.push(node(op, inputs, `${prefix}${name}`, attributes));
    return `${prefix}${name}`;
  };
  const length = apply('Gather', [apply('Shape', 'past 0 keys'), 'first']);
  const position = apply('Sin', apply('Mul', [apply('Cast', length, { to: 1 }), 'pace']));
  let x = apply('Add', [apply('Gather', ['words', 'tokens']), position]);
  for (const i of layers) {
    const project = (input, name) => apply('MatMul', [input, `${i} weights ${name}`]);
    const [keys, values] = ['keys', 'values'].map((name) => {
      const pieces = [...(hasCache ? [`past ${i} ${name}`] : []), project(x, name)];
      return apply('Concat', pieces, { axis: 0 }, `${i} ${name}`);
    });
    const scores = apply('MatMul', [project(x, 'query'), apply('Transpose', keys)]);
    // Two names for one tensor, both of which the attention reads.
    const alias = apply('Identity', x);
    x = apply('Add', [
      apply('Add', [apply('MatMul', [apply('Softmax', scores), values]), x]),
      alias,
    ]);
    for (let block = 0; block < 7; block++) {
      const mixed = apply('Add', [x, apply('Tanh', project(x, block))]);
      const size = apply('Sqrt', apply('ReduceMean', apply('Mul', [mixed, mixed])));
      x = apply('Div', [mixed, size]);
    }
  }
  apply('Identity', x, {}, 'state');
  return { nodes, outputs: ['state', ...caches].map((name) => [prefix + name, 'float32']) };
}

const inputs = [['tokens', 'int64'], ...caches.map((name) => [`past ${name}`, 'float32'])];

const decoder = () => ({ inputs, weights: decoderWeights(), ...decoderGraph() });

/** As optimum merges them: one branch for the prompt, and one for the tokens after it. */
function mergedDecoder() {
  const { outputs } = decoderGraph();
  const branches = {
    then_branch: decoderGraph('later '),
    else_branch: decoderGraph('prompt ', false),
  };
  return {
    inputs,
    weights: decoderWeights(),
    nodes: [
      node('Size', 'past 0 keys', 'cached'),
      node('Cast', 'cached', 'hasCache', { to: 9 }),
      node(
        'If',
        'hasCache',
        outputs.map(([name]) => name),
        branches,
      ),
    ],
    outputs,
  };
}

/** The feeds that follow a run's results, or with none those that start a text. */
function feedsAfter(results, ...tokens) {
  const past = (name) => results?.[name] ?? tensor('float32', [0, WIDTH], []);
  return {
    tokens: ints(...tokens.map((token) => token % WORDS)),
    ...Object.fromEntries(caches.map((name) => [`past ${name}`, past(name)])),
  };
}

module.exports = { decoder, feedsAfter, mergedDecoder };

// Random ops draw afresh at each run.
const { modelFile, node, real, tensor } = require('./support/files.cjs');
const { withModel } = require('./support/models.cjs');
const { listed, scalar, SEED } = require('./support/plain.cjs');

const COUNT = 20_000;
const shape = [COUNT];

/** Resolves to the listed results of three runs of a model that has just been loaded. */
const threeRuns = (model) =>
  withModel(modelFile({ outputs: { y: 'float32' }, ...model }), ({ run }) =>
    [1, 2, 3].map(() => listed(run({}))),
  );

const share = (values, holds) => values.filter(holds).length / values.length;

/** Allows five standard deviations. */
function expectShare(actual, chance) {
  expect(Math.abs(actual - chance)).toBeLessThanOrEqual(
    5 * Math.sqrt((chance * (1 - chance)) / COUNT),
  );
}

const weights = {
  chances: tensor('float32', shape, () => 0.3),
  logits: tensor('float32', [1, 3], [0.2, 0.3, 0.5].map(Math.log)),
  ratio: scalar('float32', 0.25),
  training: scalar('bool', 1),
};
const UNIFORM = [
  { low: real(-2), high: real(6) },
  [
    [-2, 0],
    [0, 0.25],
    [4, 0.75],
    [6, 1],
  ],
];
const NORMAL = [
  { mean: real(1), scale: real(2) },
  [
    [-3, 0.02275],
    [1, 0.5],
    [3, 0.84134],
  ],
];

// Each has pairs of a bound, and the chance of a value below it.
const GENERATORS = [
  ['RandomUniform', [], { shape, ...UNIFORM[0] }, UNIFORM[1]],
  ['RandomUniformLike', ['chances'], ...UNIFORM],
  ['RandomNormal', [], { shape, ...NORMAL[0] }, NORMAL[1]],
  ['RandomNormalLike', ['chances'], ...NORMAL],
  [
    'Bernoulli',
    ['chances'],
    {},
    [
      [0, 0],
      [1, 0.7],
      [2, 1],
    ],
  ],
  [
    'Multinomial',
    ['logits'],
    { sample_size: COUNT },
    [
      [1, 0.2],
      [2, 0.5],
      [3, 1],
    ],
  ],
];

describe.each(GENERATORS)('%s', (op, inputs, attributes, quantiles) => {
  const drawing = (more) =>
    threeRuns({ weights, nodes: [node(op, inputs, 'y', { ...attributes, ...more })] });
  const seeding = (seed) => ({ seed: real(seed) });

  test('has its distribution at each run, whatever the last drew', async () => {
    const runs = (await drawing(seeding(SEED))).map(({ y }) => y);
    for (const [bound, chance] of quantiles) {
      for (const values of runs)
        expectShare(
          share(values, (value) => value < bound),
          chance,
        );
      expectShare(
        share(runs[1], (value, i) => value < bound && runs[2][i] < bound),
        chance ** 2,
      );
    }
  });

  test('repeats its series with a seed, and only then', async () => {
    const seriesOf = async (more) =>
      JSON.stringify((await drawing(more)).map(({ y }) => y.slice(0, 200)));
    const series = [];
    for (const more of [seeding(5), seeding(5), seeding(6), {}, {}])
      series.push(await seriesOf(more));
    expect(series[1]).toBe(series[0]);
    expect(new Set(series).size).toBe(4);
  });
});

test('Dropout drops its share afresh, when it trains', async () => {
  const runs = await threeRuns({
    weights,
    nodes: [node('Dropout', ['chances', 'ratio', 'training'], 'y')],
  });
  expectShare(
    share(runs[0].y, (value) => value === 0),
    0.25,
  );
  expectShare(
    share(runs[1].y, (value, i) => value === 0 && runs[2].y[i] === 0),
    0.25 ** 2,
  );
});

test('two nodes that are alike, and the turns of a loop, draw apart', async () => {
  const draw = (name) => node('RandomUniform', [], name, { shape: [2], seed: real(1) });
  const body = {
    inputs: { turn: 'int64', going: 'bool' },
    nodes: [draw('drawn')],
    outputs: { going: 'bool', drawn: 'float32' },
  };
  const runs = await threeRuns({
    weights: { turns: scalar('int64', 3) },
    nodes: [draw('a'), draw('b'), node('Loop', ['turns', ''], 'c', { body })],
    outputs: { a: 'float32', b: 'float32', c: 'float32' },
  });
  expect(new Set(runs.flatMap(Object.values).flat()).size).toBe(30);
});

// Runs whose cuts depend on data. Each model meets many feeds, so it takes old stages, new ones, and both.
const { ints, modelFile, node, tensor } = require('./support/files.cjs');
const { floats, listed, scalar, SEED, seeded } = require('./support/plain.cjs');
const { bytesInUse, tensorsPlanned, withSession } = require('./support/shared-instance.cjs');

const sum = (values) => values.reduce((a, b) => a + b, 0);
const digits = (random, length) => Array.from({ length }, () => random.below(7) - 3);
const total = (from, to) => node('ReduceSum', from, to, { keepdims: 0 });
const giving = (name, ...nodes) => ({ nodes, outputs: { [name]: 'float32' } });
const zero = scalar('float32', 0);

/** `draw(random)` gives feeds, and what plain JavaScript makes of them. */
const expectRuns = (model, runs, draw) =>
  withSession(modelFile(model), async (run) => {
    const random = seeded(SEED);
    for (let i = 0; i < runs; i++) {
      const [feeds, expected] = draw(random);
      if (expected instanceof RegExp) await expect(run(feeds)).rejects.toThrow(expected);
      else expect(listed(await run(feeds))).toEqual(expected);
    }
  });

/** The nodes that keep the elements of `from` that are above `bound`. */
const above = (from, bound, to) => [
  node('Greater', [from, bound], `${to} mask`),
  node('NonZero', `${to} mask`, `${to} places`),
  node('Gather', [from, `${to} places`], `${to} row`),
  node('Squeeze', [`${to} row`, 'first'], to),
];

const FILTERS = {
  inputs: { x: 'float32' },
  weights: { zero, one: scalar('float32', 1), first: ints(0) },
  nodes: [
    node('Add', ['x', 'one'], 'early'),
    ...above('x', 'zero', 'positive'),
    ...above('positive', 'one', 'large'),
    node('Concat', ['large', 'early', 'positive'], 'y', { axis: 0 }),
  ],
  outputs: { y: 'float32' },
};

function filtered(x) {
  const y = [...x.filter((a) => a > 1), ...x.map((a) => a + 1), ...x.filter((a) => a > 0)];
  return [{ x: floats(...x) }, { y }];
}

test('two NonZeros, with a value that outlasts both', () =>
  expectRuns(FILTERS, 200, (random) => filtered(digits(random, random.below(6)))));

test('traces are dropped and made again, while others share their first stages', async () => {
  const sizes = [];
  await expectRuns(FILTERS, 2500, (random) => {
    sizes.push(bytesInUse());
    return filtered(digits(random, random.pick([5, 60, 1 + random.below(150)])));
  });
  expect(Math.max(...sizes.slice(1800))).toBeLessThan(1.1 * Math.max(...sizes.slice(0, 1800)));
});

test('branches within branches', () => {
  const inner = node('If', 'isLong', 'inner', {
    then_branch: giving('kept', ...above('x', 'zero', 'kept')),
    else_branch: giving('doubled', node('Add', ['x', 'x'], 'doubled')),
  });
  const model = {
    inputs: { x: 'float32', isLong: 'bool' },
    weights: { zero, first: ints(0), fixed: floats(7, 8) },
    nodes: [
      total('x', 'sum'),
      node('Greater', ['sum', 'zero'], 'isPositive'),
      node('If', 'isPositive', 'chosen', {
        then_branch: giving('inner', inner),
        else_branch: giving('constant', node('Neg', 'fixed', 'constant')),
      }),
      node('Add', ['chosen', 'sum'], 'y'),
    ],
    outputs: { y: 'float32' },
  };
  return expectRuns(model, 100, (random) => {
    const [x, isLong] = [digits(random, 4), random.below(2)];
    const chosen = sum(x) <= 0 ? [-7, -8] : isLong ? x.filter((a) => a > 0) : x.map((a) => 2 * a);
    return [
      { x: floats(...x), isLong: scalar('bool', isLong) },
      { y: chosen.map((a) => a + sum(x)) },
    ];
  });
});

const looping = (nodes, { condition = 'going', collects = [] } = {}) => ({
  body: {
    inputs: { turn: 'int64', going: 'bool', state: 'float32' },
    nodes,
    outputs: [[condition, 'bool'], ...['next', ...collects].map((name) => [name, 'float32'])],
  },
});

test('a loop that ends by its count or by its data', () => {
  const body = [
    node('Add', ['state', 'step'], 'next'),
    total('next', 'sum'),
    node('Less', ['sum', 'bound'], 'goesOn'),
  ];
  const model = {
    inputs: { step: 'float32', turns: 'int64' },
    weights: { bound: scalar('float32', 12), yes: scalar('bool', 1), start: floats(0, 1) },
    nodes: [
      node(
        'Loop',
        ['turns', 'yes', 'start'],
        ['last', 'sums'],
        looping(body, { condition: 'goesOn', collects: ['sum'] }),
      ),
    ],
    outputs: { last: 'float32', sums: 'float32' },
  };
  return expectRuns(model, 100, (random) => {
    const [step, turns, sums] = [digits(random, 2), random.below(9), []];
    let last = [0, 1];
    while (sums.length < turns && sum(last) < 12)
      sums.push(sum((last = last.map((a, i) => a + step[i]))));
    return [
      { step: floats(...step), turns: scalar('int64', turns) },
      { last, sums },
    ];
  });
});

test('a loop that is too long for one stage', async () => {
  const body = [
    node('Add', ['state', 'x'], 'more'),
    node('Mod', ['more', 'prime'], 'next', { fmod: 1 }),
    total('next', 'sum'),
  ];
  const model = {
    inputs: { x: 'float32' },
    weights: { turns: scalar('int64', 4000), prime: floats(101) },
    nodes: [
      node('Loop', ['turns', '', 'x'], ['last', 'sums'], looping(body, { collects: ['sum'] })),
    ],
    outputs: { last: 'float32', sums: 'float32' },
  };
  const before = tensorsPlanned();
  await expectRuns(model, 2, (random) => {
    const x = [1 + random.below(50), 1 + random.below(50)];
    const after = (turn) => x.map((a) => (a * (turn + 2)) % 101);
    const sums = Array.from({ length: 4000 }, (_, turn) => sum(after(turn)));
    return [{ x: floats(...x) }, { last: after(3999), sums }];
  });
  expect(tensorsPlanned() - before).toBeGreaterThan(25_000);
});

test('a scan whose body is cut', () => {
  const body = {
    inputs: { state: 'float32', row: 'float32' },
    nodes: [
      ...above('row', 'zero', 'kept'),
      total('kept', 'sum'),
      node('Add', ['state', 'sum'], 'next'),
    ],
    outputs: { next: 'float32', sum: 'float32' },
  };
  const model = {
    inputs: { rows: 'float32' },
    weights: { zero, first: ints(0) },
    nodes: [node('Scan', ['zero', 'rows'], ['all', 'sums'], { body, num_scan_inputs: 1 })],
    outputs: { all: 'float32', sums: 'float32' },
  };
  return expectRuns(model, 100, (random) => {
    const rows = Array.from({ length: 1 + random.below(3) }, () => digits(random, 2));
    const sums = rows.map((row) => sum(row.filter((a) => a > 0)));
    return [{ rows: tensor('float32', [rows.length, 2], rows.flat()) }, { all: [sum(sums)], sums }];
  });
});

test('a sequence whose pieces, and whose changes, are fed', () => {
  const model = {
    inputs: { x: 'float32', size: 'int64', at: 'int64' },
    nodes: [
      node('SplitToSequence', ['x', 'size'], 'pieces'),
      node('SequenceAt', ['pieces', 'at'], 'piece'),
      node('SequenceErase', ['pieces', 'at'], 'rest'),
      node('Abs', 'piece', 'changed'),
      node('SequenceInsert', ['rest', 'changed'], 'all'),
      node('ConcatFromSequence', 'all', 'y', { axis: 0 }),
    ],
    outputs: { y: 'float32' },
  };
  return expectRuns(model, 100, (random) => {
    const [x, size, at] = [digits(random, 6), 1 + random.below(3), random.below(3)];
    const feeds = { x: floats(...x), size: scalar('int64', size), at: scalar('int64', at) };
    if (at * size >= 6) return [feeds, /the position is 2, but the sequence has 2/];
    const piece = x.splice(at * size, size);
    return [feeds, { y: [...x, ...piece.map(Math.abs)] }];
  });
});

test('non-max suppression, and a gather by what it picks', () => {
  const model = {
    inputs: { boxes: 'float32', scores: 'float32', most: 'int64' },
    weights: { overlap: floats(0.5), last: scalar('int64', 2) },
    nodes: [
      node('NonMaxSuppression', ['boxes', 'scores', 'most', 'overlap'], 'rows'),
      node('Gather', ['rows', 'last'], 'picked', { axis: 1 }),
      node('Gather', ['scores', 'picked'], 'y', { axis: 2 }),
    ],
    outputs: { y: 'float32' },
  };
  // Boxes are the same or apart, so the best of each place is kept.
  return expectRuns(model, 100, (random) => {
    const places = Array.from({ length: 6 }, () => random.below(4));
    const [scores, most] = [places.map((_, i) => 8 * random.below(9) + i), random.below(5)];
    const isBest = (score, i) =>
      scores.every((other, k) => places[k] !== places[i] || other <= score);
    const feeds = {
      boxes: tensor(
        'float32',
        [1, 6, 4],
        places.flatMap((at) => [0, 2 * at, 1, 2 * at + 1]),
      ),
      scores: tensor('float32', [1, 1, 6], scores),
      most: ints(most),
    };
    return [
      feeds,
      {
        y: scores
          .filter(isBest)
          .sort((a, b) => b - a)
          .slice(0, most),
      },
    ];
  });
});

test('a constant that is too long for the host is read again by each lowering', () => {
  const model = {
    inputs: { x: 'float32' },
    weights: { sizes: tensor('int64', [70], (i) => (i === 0 ? 4 : 1)), zero, first: ints(0) },
    nodes: [
      node('SplitToSequence', ['x', 'sizes'], 'pieces'),
      node('SequenceAt', ['pieces', 'first'], 'piece'),
      ...above('piece', 'zero', 'y'),
    ],
    outputs: { y: 'float32' },
  };
  return expectRuns(model, 30, (random) => {
    const x = digits(random, 73);
    return [{ x: floats(...x) }, { y: x.slice(0, 4).filter((a) => a > 0) }];
  });
});

test('an error between cuts blames no other node, and leaves nothing behind', async () => {
  const model = {
    inputs: { x: 'float32', at: 'int64' },
    weights: { zero, first: ints(0) },
    nodes: [
      ...above('x', 'zero', 'kept'),
      node('Gather', ['kept', 'at'], 'bound'),
      ...above('x', 'bound', 'y'),
    ],
    outputs: { y: 'float32' },
  };
  const draw = (random) => {
    const [x, at] = [digits(random, 5), random.below(3)];
    const bound = x.filter((a) => a > 0)[at];
    const expected = bound ? { y: x.filter((a) => a > bound) } : /^Gather/;
    return [{ x: floats(...x), at: ints(at) }, expected];
  };
  await expectRuns(model, 1, draw);
  const idle = bytesInUse();
  await expectRuns(model, 100, draw);
  expect(bytesInUse()).toBe(idle);
});

const { floats, listed } = require('./support/plain.cjs');
const { ints, modelFile, node, tensor } = require('./support/files.cjs');
const { load } = require('./support/models.cjs');

const rows = tensor('float32', [2, 3], [1, 2, 3, 4, 5, 6]);
const good = { rows, picks: ints(1) };
const shaped = (shape) => ({ ...good, rows: { data: rows.data, shape } });

let model, earlier;
beforeAll(async () => {
  model = await load(
    modelFile({
      inputs: {
        rows: { dtype: 'float32', shape: ['n', 3] },
        picks: { dtype: 'int64', shape: [1] },
      },
      nodes: [node('Gather', ['rows', 'picks'], 'y')],
      outputs: { y: 'float32' },
    }),
  );
  earlier = model.run({ rows, picks: ints(0) });
});
afterAll(() => model.dispose());

test.each([
  ['none at all', undefined, 'The feeds lack "rows", "picks". The model takes "rows", "picks"'],
  ['one that is missing', { rows }, 'The feeds lack "picks"'],
  ['one that is misspelt', { rows, pics: ints(1) }, 'lack "picks", and have the unknown "pics"'],
  ['one too many', { ...good, mask: rows }, 'The feeds have the unknown "mask"'],
  ['one that is inherited', Object.create(good), 'The feeds lack "rows", "picks"'],
  ['null', { ...good, rows: null }, 'Input "rows" takes { data, shape }, but got null'],
  ['a bare typed array', { ...good, rows: rows.data }, '{ data, shape }, but got Float32Array'],
  [
    'an object of other keys',
    { ...good, rows: Object.assign(Object.create(null), { values: rows.data }) },
    'but got an object with the keys [values]',
  ],
  [
    'a plain array',
    { ...good, rows: { data: [1, 2, 3], shape: [1, 3] } },
    'Input "rows" takes float32 data in a Float32Array, but got Array',
  ],
  [
    'the wrong dtype',
    { rows, picks: tensor('int32', [1], [1]) },
    'Input "picks" takes int64 data in a BigInt64Array, but got Int32Array',
  ],
  ['the wrong size', shaped([3, 2]), 'Input "rows" takes the shape [n, 3], but got [3, 2]'],
  ['the wrong rank', shaped([1, 2, 3]), 'takes the shape [n, 3], but got [1, 2, 3]'],
  ['no shape, where one is open', shaped(undefined), 'takes the shape [n, 3], but got undefined'],
  ['a negative size', shaped([-1, 3]), 'takes the shape [n, 3], but got [-1, 3]'],
  ['sizes that are no numbers', shaped([2n, '3']), "but got [2n, '3']"],
  ['too few values', shaped([4, 3]), 'has the shape [4, 3], which takes 12 values, but got 6'],
  ['an int64 beyond 32 bits', { rows, picks: ints(2n ** 32n) }, '"picks": element 0 is 4294967296'],
  ['an index out of range', { rows, picks: ints(2) }, /Gather.*\b2\b/],
])('refuses %s, and goes on working', (_, feeds, message) => {
  expect(() => model.run(feeds)).toThrow(message);
  expect(listed(model.run(good))).toEqual({ y: [4, 5, 6] });
  expect(listed(earlier)).toEqual({ y: [1, 2, 3] });
});

test('a shape may be left out where none of it is open', () => {
  expect(listed(model.run({ rows, picks: { data: ints(1).data } }))).toEqual({ y: [4, 5, 6] });
});

test('a feed may be a view into a larger buffer', () => {
  const feeds = {
    rows: { data: floats(9, 1, 2, 3, 9).data.subarray(1, 4), shape: [1, 3] },
    picks: { data: ints(9, 0).data.subarray(1) },
  };
  expect(listed(model.run(feeds))).toEqual({ y: [1, 2, 3] });
});

test("a result is the caller's own, and outlasts the growth of the heap", () => {
  const { y } = model.run(good);
  model.run({ ...good, rows: { data: new Float32Array(3 << 22), shape: [1 << 22, 3] } });
  expect(Array.from(y.data)).toEqual([4, 5, 6]);
  y.data.fill(0);
  y.shape.fill(7);
  expect(model.run(good).y).toEqual({ data: Float32Array.of(4, 5, 6), shape: [1, 3] });
});

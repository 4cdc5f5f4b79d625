// What module.morphology takes and gives. tests/kernels checks its values.
const { box, cross, disc, load } = require('tfjs-wasm-kernels/module');
const { build } = require('../support/index.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: 1 })));
afterAll(() => bare.dispose());

const row = (data) => ({ data, width: data.length, height: 1 });
const dot = row(Uint8Array.of(0, 0, 7, 0, 0));

test.each([
  [box(2, 3), '11 11 11'],
  [cross(3), '010 111 010'],
  [cross(4, 2), '0010 1111'],
  [disc(1), '1'],
  [disc(3), '010 111 010'],
  [disc(4), '0110 1111 1111 0110'],
  [disc(5), '00100 01110 11111 01110 00100'],
  [disc(5, 1), '11111'],
  [disc(7, 3), '0001000 1111111 0001000'],
])('helper %# draws its shape', (element, picture) => {
  const rows = picture.split(' ');
  const data = Uint8Array.from(rows.join(''));
  expect(element).toEqual({ data, width: rows[0].length, height: rows.length });
});

test('a helper refuses a size that is no positive integer', () => {
  expect(() => disc(0)).toThrow('disc: width is 0');
  expect(() => box(3, 1.5)).toThrow('box: width is 3 and height is 1.5');
});

test.each([
  ['Uint8Array', Uint8Array.from(dot.data), Uint8Array],
  ['Uint8ClampedArray', Uint8ClampedArray.from(dot.data), Uint8ClampedArray],
  ['Buffer', Buffer.from([9, ...dot.data]).subarray(1), Uint8Array],
  ['plain array', [...dot.data], Uint8Array],
])('takes a %s, and leaves it alone', (_, data, Kind) => {
  expect(bare.morphology(row(data), 'dilate', box(3))).toEqual(row(Kind.of(0, 7, 7, 7, 0)));
  expect([...data]).toEqual([...dot.data]);
});

test('a dot dilates to the element, whose cells are whatever is not 0', () => {
  const { data } = bare.morphology(dot, 'dilate', row([0.5, 0, 256, 0, false]));
  expect([...data]).toEqual([7, 0, 7, 0, 0]);
});

test('an opening by an even element moves nothing', () => {
  const image = row(Uint8Array.of(0, 5, 0, 9, 9, 0, 0));
  expect([...bare.morphology(image, 'open', box(2, 1)).data]).toEqual([0, 0, 0, 9, 9, 0, 0]);
});

test('a large image needs a small heap, and leaves nothing there', () => {
  const { wasm } = bare;
  const image = { data: new Uint8Array(2000 * 1500 * 4), width: 2000, height: 1500 };
  const inUse = wasm._memory_in_use();
  wasm._memory_peak();
  bare.morphology(image, 'tophat', disc(7));
  expect(wasm._memory_peak() - inUse).toBeLessThan(image.data.length / 4);
  expect(wasm._memory_in_use()).toBe(inUse);
});

test.each([
  [[dot.data, 'open', box(3)], 'the image has no array named data'],
  [[{ ...dot, width: 2 }, 'open', box(3)], '5 values for 2×1 pixels'],
  [[{ ...dot, width: 1 }, 'open', box(3)], '5 values for 1×1 pixels'],
  [[{ ...dot, height: 0 }, 'open', box(3)], 'width is 5 and height is 0'],
  [[row(Float32Array.of(1, 0.5)), 'open', box(3)], 'the image is not of bytes. Value 1 is 0.5'],
  [[dot, 'opening', box(3)], 'the operation is opening, but must be one of dilate, erode, open'],
  [[dot, 'open'], 'the element has no array named data'],
  [[dot, 'open', row([])], 'the element is empty'],
  [[dot, 'open', row([0, 0])], 'the element is empty'],
  [[dot, 'open', { ...box(3), width: 2 }], 'the element has 9 cells, but its size is 2×3'],
  [[dot, 'open', { ...box(3), width: -3, height: -3 }], 'the element has 9 cells'],
])('refusal %# names its cause', (args, message) => {
  expect(() => bare.morphology(...args)).toThrow(`morphology: ${message}`);
});

test('it is refused while a plan is built, since nothing runs then', () => {
  const open = () => bare.morphology(dot, 'open', box(3));
  expect(() => bare.buildPlan({ inputs: [], outputs: [] }, open)).toThrow('has not been computed');
});

describe('the entry point', () => {
  const geometry = {
    height: 3,
    width: 1,
    channels: 1,
    elementH: 3,
    elementW: 1,
    firstRow: 1,
    rows: 2,
  };
  const tensors = () => [[5, 0, 0], [1, 1, 1], 2].map((from) => bare.createTensor('uint8', from));

  test('gives the rows that it is asked for, in a plan too', () => {
    const [x, element, out] = tensors();
    const ids = { inputs: [x], outputs: [out] };
    const plan = bare.recordPlan(ids, () =>
      bare.kernels.Morphology(x, element, out, 'dilate', geometry),
    );
    expect([...bare.readTensor(out)]).toEqual([5, 0]);
    bare.writeTensor(x, [9, 1, 2]);
    bare.runPlan(plan, ids);
    expect([...bare.readTensor(out)]).toEqual([9, 2]);
  });

  test('refuses rows beyond the image', () => {
    const beyond = { ...geometry, firstRow: 2 };
    expect(() => bare.kernels.Morphology(...tensors(), 'erode', beyond)).toThrow(
      'height is only 3',
    );
  });
});

// In /module, an id that the caller did not make reaches nothing.
const { load } = require('tfjs-wasm-kernels/module');
const { build } = require('../support/index.cjs');

const UNKNOWN_TENSOR = 2;

let instance;
beforeEach(async () => (instance = await load({ build, threads: 1 })));
afterEach(() => instance.dispose());

/** Ids count up from 1, so these include every one that has been handed out so far. */
const idsBesides = (own) =>
  Array.from({ length: Math.max(...own) + 20 }, (_, i) => i + 1).filter((id) => !own.includes(id));

test('no such id can be read, written or freed, and the bindings still work', () => {
  const { createTensor, cwrap, disposeTensor, kernels, readTensor, writeTensor, wasm } = instance;
  const own = [createTensor('int32', [1, 2, 3, 4, 5, 6]), createTensor('int32', 6)];
  const [x, out] = own;
  const neg = cwrap('Neg', 'number', ['number', 'number']);
  for (const id of idsBesides(own)) {
    expect([neg(id, out), neg(x, id)]).toEqual([UNKNOWN_TENSOR, UNKNOWN_TENSOR]);
    expect([wasm._tensor_data(id), wasm._dispose_tensor(id)]).toEqual([0, UNKNOWN_TENSOR]);
    for (const use of [readTensor, disposeTensor, (each) => writeTensor(each, [0])]) {
      expect(() => use(id)).toThrow("no tensor's id");
    }
    expect(() => kernels.Neg(x, id)).toThrow("no tensor's id");
  }
  kernels.Transpose(x, out, [2, 3], [1, 0]);
  expect(Array.from(readTensor(out))).toEqual([1, 4, 2, 5, 3, 6]);
});

test('nor can the block of a long list, while its call runs', () => {
  const { createTensor, kernels, readTensor } = instance;
  const own = [createTensor('int32', [1]), createTensor('int32', 1)];
  const ones = Array(1000).fill(1);
  for (const offset of [1, 2]) {
    // The ids that a tensor made during the next call would get.
    const next = createTensor('int32', 0) + offset;
    expect(() => kernels.Tile(next, own[1], ones, ones)).toThrow("no tensor's id");
  }
  kernels.Tile(...own, ones, ones);
  expect(Array.from(readTensor(own[1]))).toEqual([1]);
});

// Tensors of the dtypes that tfjs-wasm-kernels/module has, and TensorFlow.js lacks.
const { load } = require('tfjs-wasm-kernels/module');
const { build, tf, useBackend } = require('../support/index.cjs');

useBackend();

let bare;
beforeAll(async () => (bare = await load({ build, threads: 1 })));
afterAll(() => bare.dispose());

describe.each([
  ['int8', 5, Int8Array.of(-128, 127, 1)],
  ['uint8', 6, Uint8Array.of(0, 255, 1)],
  ['float16', 7, Uint16Array.of(0x3c00, 0xffff, 1)],
  ['int64', 8, BigInt64Array.of(-(2n ** 63n), 2n ** 63n - 1n, 1n)],
])('%s', (dtype, code, values) => {
  test('is made, read and written', () => {
    const [made, zeros] = [values, 3].map((from) => bare.createTensor(dtype, from));
    expect(bare.wasm._tensor_dtype(made)).toBe(code);
    expect(bare.readTensor(made)).toEqual(values);
    expect(bare.readTensor(zeros)).toEqual(new values.constructor(3));
    bare.writeTensor(zeros, values);
    expect(bare.readTensor(zeros)).toEqual(values);
  });

  test('is adopted', () => {
    const { wasm } = bare;
    const block = wasm._malloc(values.byteLength);
    wasm.HEAPU8.set(new Uint8Array(values.buffer), block);
    expect(bare.readTensor(wasm._adopt_tensor(code, 3, block))).toEqual(values);
  });

  test('is refused by the backend', () => {
    expect(() => tf.fill([2], 1, dtype)).toThrow(`dtype is ${dtype}`);
  });
});

test.each([
  ['int8', [-128, 127], Int8Array.of(-128, 127)],
  ['uint8', Float32Array.of(0, 255), Uint8Array.of(0, 255)],
  ['int64', [1 - 2 ** 53, 2n ** 62n], BigInt64Array.of(1n - 2n ** 53n, 2n ** 62n)],
])('%s takes any array whose values fit', (dtype, values, expected) => {
  expect(bare.readTensor(bare.createTensor(dtype, values))).toEqual(expected);
});

test.each([
  ['int8', [1, 128], 'Value 1 is 128, but int8 takes whole numbers from -128 to 127'],
  ['int8', Uint8Array.of(1, 200), 'Value 1 is 200'],
  ['int8', [1, 0.5], 'Value 1 is 0.5'],
  ['uint8', [1, -1], 'Value 1 is -1'],
  ['uint8', [1, NaN], 'Value 1 is NaN'],
  ['int64', [1, 2 ** 53], 'Value 1 is 9007199254740992'],
  ['int64', BigUint64Array.of(1n, 2n ** 63n), 'Value 1 is 9223372036854775808'],
  ['int64', [1, '2'], 'Value 1 is 2'],
  ['float16', [1, 2], 'its bits in a Uint16Array'],
  ['int32', BigInt64Array.of(1n, 2n), 'int32 takes numbers, but got bigints'],
])('%s refuses %p, and nothing changes', (dtype, values, message) => {
  const id = bare.createTensor(dtype, 2);
  const inUse = bare.wasm._memory_in_use();
  expect(() => bare.createTensor(dtype, values)).toThrow(message);
  expect(() => bare.writeTensor(id, values)).toThrow(message);
  expect(Array.from(bare.readTensor(id), Number)).toEqual([0, 0]);
  expect(bare.wasm._memory_in_use()).toBe(inUse);
});

test.each([-1, 3, 9])('no tensor has the dtype %i', (code) => {
  expect(bare.wasm._create_tensor(code, 1)).toBe(0);
  expect(bare.lastError()).toContain(`dtype is ${code}`);
});

test('pixels may be uint8', () => {
  const [image, rgba] = [bare.createTensor('float32', 3), bare.createTensor('uint8', 4)];
  bare.kernels.FromPixels(bare.createTensor('uint8', [1, 128, 255]), image, 1, 3, 3);
  bare.kernels.ToPixels(image, rgba, bare.createTensor('bool', 1), 1, 3, false, 7);
  expect(bare.readTensor(rgba)).toEqual(Uint8Array.of(1, 128, 255, 7));
});

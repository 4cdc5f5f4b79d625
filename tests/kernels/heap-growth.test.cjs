// Growth empties every JavaScript view of an unshared heap, and leaves those of a shared one short.
const { SIZES, fingerprints } = require('../safety/programs/index.cjs');
const { expectValues, sample, tf } = require('../support/index.cjs');

test('every program gives the same bits when the heap grows inside each call into the module', () => {
  const { wasm } = tf.backend();
  const expected = fingerprints(SIZES.tiny);
  const allocating = Object.entries(wasm).filter(([name]) => /^_([A-Z_]|create_tensor)/.test(name));
  let calls = 0;
  for (const [name, original] of allocating) {
    wasm[name] = (...args) => (calls++, wasm.wasmMemory.grow(1), original(...args));
  }
  try {
    expect(fingerprints(SIZES.tiny)).toEqual(expected);
  } finally {
    Object.assign(wasm, Object.fromEntries(allocating));
  }
  expect(calls).toBeGreaterThan(1000);
});

test('data that has been read outlives its tensor, and the growth of the heap', async () => {
  const { wasm } = tf.backend();
  const data = sample([1000]);
  const x = data.tensor();
  const reads = [x.dataSync(), await x.data()];
  x.dispose();
  const size = wasm.HEAPU8.length;
  tf.fill([1000], 7);
  tf.fill([wasm.wasmMemory.buffer.byteLength], true);
  expect(wasm.HEAPU8.length).toBeGreaterThan(size);
  for (const values of reads) expectValues(values, data.values);
});

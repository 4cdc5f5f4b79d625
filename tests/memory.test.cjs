const { tf, useBackend } = require('./support/index.cjs');

useBackend();

test('tf.memory gives the bytes in use in the heap, and its size', () => {
  const before = tf.memory();
  const count = before.numBytesInHeapAllocated / 4;
  const tensor = tf.fill([count], 1);
  const during = tf.memory();
  // The allocator rounds a block up a little.
  expect(during.numBytesInHeap - before.numBytesInHeap - 4 * count).toBeGreaterThanOrEqual(0);
  expect(during.numBytesInHeap - before.numBytesInHeap - 4 * count).toBeLessThan(1024);
  expect(during.numBytesInHeapAllocated).toBeGreaterThan(during.numBytesInHeap);
  expect(during.numBytesInHeapAllocated).toBe(tf.backend().wasm.HEAPU8.length);

  tensor.dispose();
  expect(tf.memory()).toEqual({
    ...before,
    numBytesInHeapAllocated: during.numBytesInHeapAllocated,
  });
});

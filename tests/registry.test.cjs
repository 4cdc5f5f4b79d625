const { tf } = require('./support/index.cjs');

const kernelsOf = (backend) => tf.getKernelsForBackend(backend).map(({ kernelName }) => kernelName);

test('all 172 kernels of the cpu backend are registered, and LogicalXor', () => {
  expect(kernelsOf('cpu')).toHaveLength(172);
  const ours = new Set(kernelsOf('wasm'));
  expect([...kernelsOf('cpu'), 'LogicalXor'].filter((name) => !ours.has(name))).toEqual([]);
});

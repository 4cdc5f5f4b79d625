// Two instances of the module in one process share nothing.
const { tf, useBackend } = require('../support/index.cjs');
const { SIZES } = require('./programs/index.cjs');
const { attempt } = require('./raw/attempt.cjs');
const { recordCalls } = require('./raw/record.cjs');
const { sameOutputs, withStaged } = require('./raw/staged-call.cjs');
const { negated } = require('./raw/tensors.cjs');

useBackend();

let first, second;
beforeEach(async () => {
  const makeBackend = tf.findBackendFactory('wasm');
  [first, second] = [await makeBackend(), await makeBackend()];
});
afterEach(() => [first, second].forEach((backend) => backend.dispose()));

const lastError = ({ wasm }) => wasm.cwrap('last_error', 'string')();

test('each has its own tensors, count of bytes and last error', () => {
  const inUse = second.wasm._memory_in_use();
  const id = first.wasm._create_tensor(0, 1000);
  expect(second.wasm._memory_in_use()).toBe(inUse);
  expect(second.wasm._dispose_tensor(id)).toBeGreaterThan(0);
  expect([lastError(first), lastError(second)]).toEqual(['', expect.stringContaining(`${id}`)]);
  expect(first.wasm._tensor_count(id)).toBe(1000);
});

test('each packs its own weights, though their ids are the same, and outlives the other', () => {
  const calls = recordCalls(SIZES.deep).get('Conv2D');
  const expected = (call) => attempt(tf.backend().wasm, call).result;
  for (const call of calls) {
    const other = { ...call, args: call.args.with(1, negated(call.args[1])) };
    withStaged(first.wasm, call, (a) =>
      withStaged(second.wasm, other, (b) => {
        expect(a.tensors).toEqual(b.tensors);
        expect(sameOutputs(a.run(), expected(call))).toBe(true);
        expect(sameOutputs(b.run(), expected(other))).toBe(true);
      }),
    );
  }
  first.dispose();
  expect(sameOutputs(attempt(second.wasm, calls[0]).result, expected(calls[0]))).toBe(true);
});

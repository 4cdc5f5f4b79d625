// Fails each allocation of each call in turn, through a hook that only the sanitized build has.
const { tf, useBackend } = require('../support/index.cjs');
const { SIZES } = require('./programs/index.cjs');
const { attempt, describeCall } = require('./raw/attempt.cjs');
const { recordCalls } = require('./raw/record.cjs');
const { entryPoints } = require('./raw/signatures.cjs');
const { sameOutputs } = require('./raw/staged-call.cjs');

useBackend();

let wasm, recorded;
beforeAll(() => {
  ({ wasm } = tf.backend());
  recorded = [SIZES.tiny, SIZES.deep].map(recordCalls);
});

/** Calls `run` while `count` allocations fail, after `skipped` have succeeded. */
function withFailures(skipped, count, run) {
  wasm._internal_fail_allocations(skipped, count);
  try {
    return { ...run(), reached: wasm._internal_fail_allocations(0, 0) < count };
  } finally {
    wasm._internal_fail_allocations(0, 0);
  }
}

/** Returns the number of allocations that the call makes. */
function failEachInTurn(call, count) {
  const expected = attempt(wasm, call).result;
  for (let skipped = 0; ; skipped++) {
    const around = (run) => withFailures(skipped, count, run);
    const { result, fault } = attempt(wasm, call, { around });
    if (fault) throw new Error(`Allocation ${skipped} of ${describeCall(call)}: ${fault}`);
    if (result.status === 0) expect(sameOutputs(result, expected)).toBe(true);
    else expect(result.message).toMatch('out of memory');
    if (!result.reached) return skipped;
  }
}

const callsOf = (name) => recorded.flatMap((calls) => calls.get(name));

test.each(entryPoints.map(({ name }) => name))('%s survives each failure', (name) => {
  for (const call of callsOf(name)) {
    // One failure alone, and a heap that stays full.
    if (failEachInTurn(call, 1) > 0) failEachInTurn(call, 1000);
  }
});

test('a tensor that cannot be made leaves nothing behind, even as the table grows', () => {
  const ids = [];
  while (ids.length < 3000) {
    const inUse = wasm._memory_in_use();
    expect(withFailures(0, 1000, () => ({ id: wasm._create_tensor(0, 4) })).id).toBe(0);
    expect(wasm._memory_in_use()).toBe(inUse);
    ids.push(wasm._create_tensor(0, 4));
  }
  expect(ids.map((id) => wasm._dispose_tensor(id))).toEqual(ids.map(() => 0));
});

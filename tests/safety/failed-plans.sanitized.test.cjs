// Fails each allocation of recording, preparing and running a plan in turn.
const { loadPlanExample } = require('./raw/plans.cjs');

const OUT_OF_MEMORY = /out of memory/;

test.each([1, 1000])('a plan survives %i failures from any point on', async (failures) => {
  const { instance, wasm, calls, ids, lists, outputs, clearOutputs } = await loadPlanExample();
  /** Leaves no packed copy behind, so that each round starts alike. */
  const bytesInUse = () => (wasm._tensor_written(ids[1][0]), wasm._memory_in_use());
  function record() {
    try {
      if (wasm._begin_recording() !== 0) return 0;
      calls();
      return wasm._end_recording(...lists);
    } catch {
      wasm._cancel_recording();
      return 0;
    }
  }
  const first = record();
  expect(wasm._run_plan(first, ...lists)).toBe(0);
  wasm._dispose_plan(first);
  const [expected, inUse] = [outputs(), bytesInUse()];

  const refusals = { recordings: 0, runs: 0 };
  for (let skipped = 0, reached = true; reached; skipped++) {
    wasm._internal_fail_allocations(skipped, failures);
    const plan = record();
    clearOutputs();
    const status = plan && wasm._run_plan(plan, ...lists);
    reached = wasm._internal_fail_allocations(0, 0) < failures;
    if (plan === 0 || status !== 0) {
      refusals[plan === 0 ? 'recordings' : 'runs']++;
      expect(instance.lastError()).toMatch(OUT_OF_MEMORY);
      expect(outputs().flat().some(Boolean)).toBe(false);
    }
    if (plan !== 0) {
      expect(wasm._run_plan(plan, ...lists)).toBe(0);
      expect(outputs()).toEqual(expected);
      wasm._dispose_plan(plan);
    }
    expect(bytesInUse()).toBe(inUse);
  }
  expect(Math.min(refusals.recordings, refusals.runs)).toBeGreaterThan(20);
  instance.dispose();
});

// The exports of plans, with their arguments spoiled. A refused call changes and leaks nothing.
const { loadPlanExample } = require('./raw/plans.cjs');

let example, wasm, plan, expected;
beforeAll(async () => {
  example = await loadPlanExample();
  ({ wasm } = example);
  wasm._begin_recording();
  example.calls();
  plan = wasm._end_recording(...example.lists);
  expect(wasm._run_plan(plan, ...example.lists)).toBe(0);
  expected = example.outputs();
});
afterAll(() => example.instance.dispose());

/** Lists that neither export takes: unknown ids, and addresses or lengths beyond the heap. */
function brokenLists() {
  const { ids, list, lists } = example;
  return ids.flatMap((_, i) => [
    ...[0, -1, 9999].map((id) => lists.toSpliced(2 * i, 2, ...list(ids[i].with(0, id)))),
    ...[0, 3, -16].map((address) => lists.with(2 * i, address)),
    ...[-1, 2 ** 30].map((length) => lists.with(2 * i + 1, length)),
  ]);
}

function expectRefusal(name, call) {
  example.clearOutputs();
  const [inUse, before] = [wasm._memory_in_use(), example.outputs()];
  expect(call()).toBeGreaterThan(0);
  expect(example.instance.lastError()).toMatch(new RegExp(`^${name}: .*(_ids|plan|index)`));
  expect([wasm._memory_in_use(), example.outputs()]).toEqual([inUse, before]);
  expect(wasm._run_plan(plan, ...example.lists)).toBe(0);
  expect(example.outputs()).toEqual(expected);
}

test('run_plan refuses tensors that do not fit', () => {
  const { ids, instance, list, lists } = example;
  const others = [instance.createTensor('float32', 3), instance.createTensor('bool', 64)];
  const unfitting = ids.flatMap((own, i) =>
    [own.slice(1), [...own, others[0]], ...others.map((id) => own.with(0, id))].map((spoiled) =>
      lists.toSpliced(2 * i, 2, ...list(spoiled)),
    ),
  );
  const aliased = lists.toSpliced(4, 2, ...list([ids[0][0], ids[2][1]]));
  for (const spoiled of [...brokenLists(), ...unfitting, aliased]) {
    expectRefusal('run_plan', () => wasm._run_plan(plan, ...spoiled));
  }
});

test('a step that refuses its values leaves even the earlier results alone', () => {
  const { ids, instance, list, lists } = example;
  const beyond = lists.toSpliced(
    0,
    2,
    ...list([ids[0][0], instance.createTensor('int32', [0, 64])]),
  );
  expectRefusal('GatherV2', () => wasm._run_plan(plan, ...beyond));
});

test.each([0, -1, 9999])('the plan %i is refused', (id) => {
  expectRefusal('run_plan', () => wasm._run_plan(id, ...example.lists));
  expectRefusal('dispose_plan', () => wasm._dispose_plan(id));
  expect([wasm._plan_steps(id), wasm._plan_bytes(id), wasm._describe_plan(id)]).toEqual([
    -1, -1, 0,
  ]);
});

test('end_recording refuses bad lists, and ends the recording all the same', () => {
  const { ids, list, lists } = example;
  const twice = lists.toSpliced(2, 2, ...list(ids[0]));
  // Eager calls cache the packed filter.
  example.calls();
  for (const spoiled of [...brokenLists(), twice]) {
    const inUse = wasm._memory_in_use();
    expect(wasm._begin_recording()).toBe(0);
    example.calls();
    expect(wasm._end_recording(...spoiled)).toBe(0);
    expect(example.instance.lastError()).toMatch(/^end_recording: \w+_ids/);
    expect(wasm._memory_in_use()).toBe(inUse);
  }
  expect(wasm._end_recording(...lists)).toBe(0);
  expect(example.instance.lastError()).toBe('end_recording: no recording is under way');
});

// Recording and replaying in tfjs-wasm-kernels/module.
const { load } = require('tfjs-wasm-kernels/module');
const { build } = require('../support/builds.cjs');

let instance, x, weights, offset, sum, out;
beforeEach(async () => {
  instance = await load({ build, threads: 1 });
  [x, weights, offset, sum, out] = [[1, -2], [3, 3], [1, 1], 2, 2].map((values) =>
    instance.createTensor('float32', values),
  );
});
afterEach(() => instance.dispose());

function calls() {
  instance.kernels.Multiply(x, weights, out, [2], [2], [2]);
  instance.kernels.Add(out, offset, sum, [2], [2], [2]);
  instance.kernels.Relu(sum, out);
}
const read = (id) => [...instance.readTensor(id)];

test('a plan does what the calls did, on the same tensors or on others', () => {
  const plan = instance.recordPlan({ inputs: [x], outputs: [out] }, calls);
  expect(read(out)).toEqual([4, 0]);
  instance.writeTensor(x, [-1, 5]);
  instance.runPlan(plan, { inputs: [x], outputs: [out] });
  expect(read(out)).toEqual([0, 16]);
  instance.runPlan(plan, { inputs: [out], outputs: [x] });
  expect(read(x)).toEqual([1, 49]);
  expect(instance.describePlan(plan)).toMatch(
    /^out\d+\[2\] = Multiply.* \| Add.* \| Relu\(%1\)\n$/,
  );
});

test('it follows its weights, and goes with a constant', () => {
  const tensors = { inputs: [x], weights: [weights], outputs: [out] };
  const plan = instance.recordPlan(tensors, calls);
  instance.runPlan(plan, tensors);
  instance.writeTensor(weights, [7, -1]);
  instance.runPlan(plan, tensors);
  expect(read(out)).toEqual([8, 3]);
  instance.kernels.Neg(x, offset);
  expect(() => instance.runPlan(plan, tensors)).toThrow(/^run_plan: plan is 1, which is no plan's/);
  instance.disposePlan(plan);
  expect(() => instance.disposePlan(plan)).toThrow(/^dispose_plan: plan is 1/);
});

test('a refused call leaves the plans alone whose constant it would have written', () => {
  const tensors = { inputs: [x], outputs: [out] };
  const plan = instance.recordPlan(tensors, calls);
  const beyond = instance.createTensor('int32', [0, 2]);
  const refused = [
    () => instance.kernels.Add(x, x, offset, [2], [2], [3]),
    () => instance.kernels.GatherV2(x, beyond, offset, 1, 1, 2, 2, 1),
    () => instance.kernels.Unique(x, offset, beyond, 1, 3, 1),
    () => instance.runPlan(plan, { inputs: [beyond], outputs: [offset] }),
    () => instance.runPlan(plan, { inputs: [x], outputs: [offset] }),
  ];
  for (const call of refused) {
    expect(call).toThrow();
    instance.writeTensor(out, [0, 0]);
    instance.runPlan(plan, tensors);
    expect(read(out)).toEqual([4, 0]);
  }
});

test.each(['recordPlan', 'buildPlan'])('%s refuses what would make a wrong plan', (method) => {
  const tensors = { inputs: [x], outputs: [out] };
  const unwritten = instance.createTensor('float32', 2);
  expect(() => instance[method](tensors, async () => calls())).toThrow('must not be async');
  expect(() => instance[method]({ ...tensors, weight: [weights] }, calls)).toThrow(
    'unknown weight',
  );
  expect(() => instance[method]({ inputs: [x] }, calls)).toThrow('{inputs, weights, outputs}');
  for (const id of [unwritten, offset, x]) {
    expect(() => instance[method]({ inputs: [x], outputs: [out, id] }, calls)).toThrow(
      `outputs_ids has ${id}, which no call wrote`,
    );
  }
  const plan = instance[method](tensors, calls);
  expect(() => instance.runPlan(plan, { ...tensors, weigths: [] })).toThrow('unknown weigths');
});

test('a plan outlasts a change of the settings', () => {
  const tensors = { inputs: [x], outputs: [out] };
  const plan = instance.recordPlan(tensors, calls);
  instance.runPlan(plan, tensors);
  instance.allowWinograd(false);
  instance.writeTensor(x, [1, 1]);
  instance.runPlan(plan, tensors);
  expect(read(out)).toEqual([4, 4]);
});

test.each([
  ['reads a value', () => read(sum)],
  ['writes to a tensor', () => instance.writeTensor(x, [0, 0])],
  ['disposes of', () => instance.disposeTensor(offset)],
  ['was refused', () => instance.wasm._Relu(sum, sum)],
])('a recording that %s is refused, and the next works', (reason, spoil) => {
  const spoiled = () => [calls(), spoil()];
  expect(() => instance.recordPlan({ inputs: [x], outputs: [out] }, spoiled)).toThrow(reason);
  const negate = () => instance.kernels.Neg(x, out);
  expect(instance.recordPlan({ inputs: [x], outputs: [out] }, negate)).toBeGreaterThan(0);
});

test('through cwrap, a frame is one call', () => {
  const call = (name, ...args) =>
    instance.cwrap(
      name,
      'number',
      args.map(() => 'number'),
    )(...args);
  const list = (...ids) => [
    instance.wasm._tensor_data(instance.createTensor('int32', ids)),
    ids.length,
  ];
  const tensors = [...list(x), 0, 0, ...list(out)];
  expect(call('begin_recording')).toBe(0);
  calls();
  const plan = call('end_recording', ...tensors);
  instance.writeTensor(x, [2, 3]);
  expect(call('run_plan', plan, ...tensors)).toBe(0);
  expect([read(out), call('plan_steps', plan)]).toEqual([[7, 10], 1]);
  expect([call('dispose_plan', plan), call('run_plan', plan, ...tensors)]).toEqual([0, 5]);
});

test('a range is checked at each run, even if nothing reads its copy', () => {
  const tensors = { inputs: [x], outputs: [out] };
  const plan = instance.recordPlan(tensors, () => {
    instance.kernels.Neg(x, out);
    instance.kernels.CheckRange(x, sum, -2, 2);
  });
  instance.writeTensor(x, [0, 3]);
  expect(() => instance.runPlan(plan, tensors)).toThrow('CheckRange: x_id[1]');
  expect(read(out)).toEqual([-1, 2]);
});

test('random numbers follow the draw of each run', () => {
  const draw = instance.createTensor('int32', [0]);
  const tensors = { inputs: [draw], outputs: [out] };
  const plan = instance.recordPlan(tensors, () => instance.kernels.RandomUniform(draw, out, 1, 2));
  const recorded = read(out);
  instance.writeTensor(draw, [1]);
  instance.runPlan(plan, tensors);
  instance.kernels.RandomUniform(draw, sum, 1, 2);
  expect(read(out)).toEqual(read(sum));
  expect(read(out)).not.toEqual(recorded);
});

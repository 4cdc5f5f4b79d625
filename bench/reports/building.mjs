// How long a plan takes to build, once its weights are packed: the price of a new shape.
import { createRequire } from 'node:module';
import { formatTime } from '../output.mjs';
import { suites } from '../suites.cjs';
import { interleave, median } from '../timing.mjs';

/** Returns the times of the calls, and of what a first run does beyond a later one. */
function buildOnce(module, { tensors, calls }) {
  const start = performance.now();
  const plan = module.buildPlan(tensors, calls);
  const built = performance.now();
  module.runPlan(plan, tensors);
  const prepared = performance.now();
  module.runPlan(plan, tensors);
  const run = performance.now() - prepared;
  module.disposePlan(plan);
  return [built - start, prepared - built - run];
}

export async function building(session, suite, names) {
  const { load } = createRequire(import.meta.url)('tfjs-wasm-kernels/module');
  const module = await load({ build: session.settings.build, threads: 1 });
  const columns = ['calls', 'passes and layout', 'in all', 'for each 1,000 steps'];
  const add = session.output.table(suite, columns, names);
  await session.eachRow(names, add, async (name) => {
    const { steps, make } = suites[suite].rows[name];
    const program = make(module);
    // This one keeps the folded and packed weights.
    module.runPlan(module.buildPlan(program.tensors, program.calls), program.tensors);
    const [samples] = await interleave([() => buildOnce(module, program)], session.effort);
    const parts = [0, 1].map((part) => median(samples.map((sample) => sample[part])));
    const total = parts[0] + parts[1];
    add(name, [...parts, total, (1000 * total) / steps].map(formatTime));
  });
  module.dispose();
}

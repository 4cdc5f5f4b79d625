// Runs an open model on made-up inputs, and reports on it in plain data.
import { makeFeeds } from '../../fixtures/feeds.cjs';
import { median, timeRuns } from '../timing.mjs';

/** The engine optimises WebAssembly in the background, during the first runs. */
const WARM_UP_MS = 500;
const BUDGET_MS = 1000;
const MOST_PROFILES = 5;

/** Takes `NAME=1,3,480,640` for some of the inputs, and returns them all. */
function reshaped(inputs, wishes) {
  const shapes = new Map(
    wishes.map((wish) => {
      const [, name, sizes] = /^(.+)=(\d+(?:,\d+)*)$/.exec(wish) ?? [];
      if (!name) throw new Error(`A shape is written INPUT=1,3,480,640, and not "${wish}"`);
      if (inputs.some((input) => input.name === name)) return [name, sizes.split(',').map(Number)];
      const names = inputs.map((input) => JSON.stringify(input.name));
      throw new Error(`The model has no input "${name}". It has ${names.join(', ') || 'none'}`);
    }),
  );
  return inputs.map((input) => ({ ...input, shape: shapes.get(input.name) ?? input.shape }));
}

/** Adds to each port the shape of its tensor, if there is one. `stated` is the file's. */
const described = (ports, tensors = {}) =>
  ports.map(({ name, dtype, shape }) => ({
    name,
    dtype: dtype ?? tensors[name]?.dtype,
    shape: tensors[name]?.shape,
    stated: shape,
  }));

const totalMs = (steps) => steps.reduce((sum, { ms }) => sum + ms, 0);

/** Resolves to `{op, count, ms}` for each op of a typical run, the slowest first. */
async function timeOps(model, feeds, runMs) {
  const profiles = [];
  do profiles.push(await model.profile(feeds));
  while (profiles.length < Math.min(MOST_PROFILES, BUDGET_MS / runMs));
  return Array.from(
    Map.groupBy(median(profiles, totalMs), ({ op }) => op),
    ([op, steps]) => ({ op, count: steps.length, ms: totalMs(steps) }),
  ).sort((a, b) => b.ms - a.ms);
}

/** For a model that has run once. The demo times the peers so too. */
export async function timeModel({ run, warmUps }, feeds) {
  await timeRuns(() => run(feeds), { budgetMs: WARM_UP_MS, warmUps });
  return timeRuns(() => run(feeds), { budgetMs: BUDGET_MS });
}

/** A model that refuses the inputs still has its ports reported, with a `failure` and no times. */
export async function measure(model, shapes) {
  const { info, isCompiled, inputs, outputs } = model;
  const wanted = reshaped(inputs, shapes);
  let feeds, results, figures;
  try {
    feeds = makeFeeds(wanted);
    const start = performance.now();
    results = await model.run(feeds);
    const firstMs = performance.now() - start;
    const ms = await timeModel(model, feeds);
    figures = { firstMs, ms, ops: await timeOps(model, feeds, ms) };
  } catch (error) {
    figures = { failure: `The model did not run on made-up inputs: ${error.message}` };
  }
  const ports = { inputs: described(inputs, feeds), outputs: described(outputs, results) };
  return { info, isCompiled, feeds, ...ports, ...figures };
}

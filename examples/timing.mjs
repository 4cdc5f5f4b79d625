// Times a piece of work, for `npm start` and the demo.

/** A page's clock is coarse, so quick runs are timed in batches at least this long. */
const BATCH_MS = 2;
/** More would say nothing new. */
const MOST_RUNS = 2000;

/** Two calls of a compiled function are recorded, and a third prepares the plan. */
export const RUNS_TO_COMPILE = 3;

export const median = (items, valueOf = Number) =>
  items.toSorted((a, b) => valueOf(a) - valueOf(b))[(items.length - 1) >> 1];

/** Repeats `run` for about `budgetMs`, at least once, and resolves to its median milliseconds. */
export async function timeRuns(run, { budgetMs, warmUps = 0 }) {
  for (let i = 0; i < warmUps; i++) await run();
  const times = [];
  const end = performance.now() + budgetMs;
  let runs = 0;
  do {
    const [start, runsBefore] = [performance.now(), runs];
    do {
      await run();
      runs++;
    } while (performance.now() - start < BATCH_MS);
    times.push((performance.now() - start) / (runs - runsBefore));
  } while (performance.now() < end && runs < MOST_RUNS);
  return median(times);
}

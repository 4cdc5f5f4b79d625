// How rows are timed: in short slices that alternate between the contenders, so that a change in
// the machine's speed hits each alike.

const SLICE_MS = 20;

/**
 * How long each contender warms up and all are then timed. Slow rows get longer, to reach the counts.
 * A model file is loaded afresh `starts` times.
 */
export const EFFORTS = {
  quick: { warmUpMs: 200, warmUpCalls: 3, timedMs: 600, rounds: 3, starts: 1 },
  full: { warmUpMs: 1000, warmUpCalls: 10, timedMs: 3000, rounds: 7, starts: 3 },
};

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Lets V8 optimise the current row, and returns the number of calls that fill a slice. */
export async function warmUp(contender, { warmUpMs, warmUpCalls }) {
  let count = 1;
  // A call that takes seconds has warmed itself up.
  for (let ms = 0, calls = 0; ms < warmUpMs || (calls < warmUpCalls && ms < 5 * warmUpMs);) {
    const each = await contender.ask('time', count);
    ms += each * count;
    calls += count;
    count = Math.min(10 * count, Math.ceil(SLICE_MS / each));
  }
  return count;
}

/** Calls the samplers in turn, round after round, and returns each one's samples. */
export async function interleave(samplers, { timedMs, rounds }) {
  const samples = samplers.map(() => []);
  const start = performance.now();
  const allowedMs = () => (samples[0].length < rounds ? 10 * timedMs : timedMs);
  while (performance.now() - start < allowedMs()) {
    for (const [i, sample] of samplers.entries()) samples[i].push(await sample());
  }
  return samples;
}

/** Returns the median milliseconds of a call of each contender's current row. */
export async function timeSideBySide(contenders, effort) {
  const samplers = [];
  for (const contender of contenders) {
    const count = await warmUp(contender, effort);
    samplers.push(() => contender.ask('time', count));
  }
  return (await interleave(samplers, effort)).map(median);
}

/** As `timeSideBySide`, but all make the same calls, so that a decoder is timed on the same positions. */
export async function timeInStep(contenders, effort) {
  async function askAll(...request) {
    const times = [];
    for (const contender of contenders) times.push(await contender.ask(...request));
    return Math.max(...times);
  }
  const count = await warmUp({ ask: askAll }, effort);
  const samplers = contenders.map((contender) => () => contender.ask('time', count));
  return (await interleave(samplers, effort)).map(median);
}

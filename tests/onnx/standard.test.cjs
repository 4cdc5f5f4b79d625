// The operator tests of the ONNX standard: each is right or is refused, and none is wrong.
const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { fromHalf } = require('../support/float16.cjs');
const { isOurs } = require('./support/errors.cjs');
const { DTYPES } = require('./support/files.cjs');
const { load } = require('./support/models.cjs');

const LEAST_RIGHT = 1400;

/**
 * A few cases, such as logsoftmax_small_log_probability_*_expanded and geglu_tanh*, ask for more than
 * float32 arithmetic in their order can give. So any element may be off by this much of the largest.
 */
const OF_LARGEST = 2 ** -22;

/** Only a run can refuse what depends on its feeds, such as an int64 beyond 32 bits. */
const MOST_REFUSED_LATE = 25;

function readCases() {
  const path = execFileSync(process.execPath, [join(__dirname, 'support/standard-cases.mjs')], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const lines = readFileSync(path.trim(), 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

const bytesOf = (base64) => new Uint8Array(Buffer.from(base64, 'base64'));
const dataOf = ({ dtype, data }) => new DTYPES[dtype][1](bytesOf(data).buffer);

function differenceOf(actual, expected, { rtol, atol }) {
  const { dtype, shape } = expected;
  if (!(actual.data instanceof DTYPES[dtype][1])) return `is no ${dtype}`;
  if (actual.shape.join() !== shape.join()) return `has [${actual.shape}], not [${shape}]`;
  const [got, wanted] = [actual.data, dataOf(expected)].map((data) =>
    dtype === 'float16' ? Float32Array.from(data, fromHalf) : data,
  );
  if (got.length !== wanted.length) return `has ${got.length} elements`;
  const isReal = (value) => dtype.startsWith('float') && Number.isFinite(value);
  const largest = wanted.reduce((most, x) => (isReal(x) ? Math.max(most, Math.abs(x)) : most), 0);
  const agrees = (x, i) =>
    isReal(x)
      ? Math.abs(got[i] - x) <= Math.max(atol + rtol * Math.abs(x), OF_LARGEST * largest)
      : Object.is(got[i], x);
  const at = wanted.findIndex((x, i) => !agrees(x, i));
  return at < 0 ? undefined : `has ${got[at]} at ${at}, not ${wanted[at]}`;
}

/** Runs twice, since the second run replays the plans of the first. */
function judgeRuns(model, each) {
  const feeds = Object.entries(each.feeds).map(([name, feed]) => [
    name,
    { data: dataOf(feed), shape: feed.shape },
  ]);
  for (const results of [1, 2].map(() => model.run(Object.fromEntries(feeds)))) {
    for (const [name, expected] of Object.entries(each.results)) {
      const difference = differenceOf(results[name], expected, each);
      if (difference) return `${name} ${difference}`;
    }
  }
  return 'right';
}

/** Resolves to 'right', 'refused', 'refused late', or what is wrong. */
async function judge(each) {
  let model;
  try {
    model = await load(bytesOf(each.model));
    return judgeRuns(model, each);
  } catch (error) {
    if (!isOurs(error) || /no whole ONNX|^The feeds/.test(error.message)) return error.stack;
    return model ? 'refused late' : 'refused';
  } finally {
    model?.dispose();
  }
}

let cases;
beforeAll(() => void (cases = readCases()), 900_000);

test(`at least ${LEAST_RIGHT} are right, and every other is refused`, async () => {
  const counts = { right: 0, refused: 0, 'refused late': 0 };
  const wrong = [];
  for (const each of cases) {
    const verdict = await judge(each);
    if (verdict in counts) counts[verdict]++;
    else wrong.push(`${each.name}: ${verdict}`);
  }
  expect(wrong).toEqual([]);
  expect(counts.right).toBeGreaterThanOrEqual(LEAST_RIGHT);
  expect(counts['refused late']).toBeLessThanOrEqual(MOST_REFUSED_LATE);
});

// The benchmark's command line.
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, readJson, root } from '../scripts/lib/shell.mjs';
import { suites } from './suites.cjs';

const builds = readJson('builds.json');
const DEFAULT_SUITES = ['headline', 'general', 'models'];

const USAGE = `Usage: npm run bench -- [FILTER...] [OPTION...]

A filter is the name of a suite, "all", or part of the name of a row.
Suites: ${Object.keys(suites).join(', ')}
Without a filter: ${DEFAULT_SUITES.join(', ')}

  --threads LIST   thread counts, such as 2 or 1,all (default: 1)
  --build NAME     ${Object.keys(builds).join(', ')}
  --quick          about a second for each row
  --profile ROW    a model's time by kernel and by shape
  --markdown FILE  also write the tables to a file`;

function parse() {
  const text = { type: 'string' };
  const options = {
    threads: { ...text, default: '1' },
    build: text,
    profile: text,
    markdown: text,
    quick: { type: 'boolean' },
    help: { type: 'boolean' },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return fail(error.message, USAGE);
  }
}

function threadCounts(list) {
  const counts = list.split(',').map((count) => {
    if (count === 'all') return availableParallelism();
    return /^[1-9]\d*$/.test(count) ? Number(count) : fail(`"${count}" is no thread count.`, USAGE);
  });
  return [...new Set(counts)];
}

/** Returns `{suite, names}` for each suite that has a row which `matches`. */
const select = (matches) =>
  Object.entries(suites)
    .map(([suite, { rows }]) => ({
      suite,
      names: Object.keys(rows).filter((name) => matches(suite, name)),
    }))
    .filter(({ names }) => names.length > 0);

const passes = (filter) => (suite, name) =>
  filter in suites
    ? filter === suite
    : filter === 'all' || name.toLowerCase().includes(filter.toLowerCase());

function selectRows(filters, profiled) {
  if (profiled) {
    const exact = select((_, name) => name === profiled);
    return exact.length > 0 ? exact : selectRows([profiled]);
  }
  const unmatched = filters.find((filter) => select(passes(filter)).length === 0);
  if (unmatched) fail(`No suite or row matches "${unmatched}".`, USAGE);
  const tests = (filters.length > 0 ? filters : DEFAULT_SUITES).map(passes);
  return select((...row) => tests.some((test) => test(...row)));
}

/** Those of builds.json that are in dist/, the best first. */
export const builtVariants = () =>
  Object.keys(builds).filter((name) => existsSync(join(root, 'dist', `${builds[name].file}.wasm`)));

export function readOptions() {
  const { values, positionals } = parse();
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  if (values.build && !(values.build in builds))
    fail(`There is no build "${values.build}".`, USAGE);
  return {
    ...values,
    threads: threadCounts(values.threads),
    selection: selectRows(positionals, values.profile),
  };
}

// The benchmark's command line.
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { extname } from 'node:path';
import { parseArgs } from 'node:util';
import { fail } from '../../scripts/lib/shell.mjs';
import { buildNames } from '../builds.mjs';
import { givenPath } from '../locations.mjs';
import { suites } from '../suites.cjs';

const DEFAULT_SUITES = ['headline', 'general', 'models', 'steps'];
const HOSTS = ['node', 'chromium'];
const SUITES_OF_FILES = new Map(
  Object.entries(suites).flatMap(([suite, { extension }]) =>
    extension ? [[extension, suite]] : [],
  ),
);

const USAGE = `Usage: npm run bench -- [FILTER...] [FILE...] [OPTION...]

A filter is a suite, "all", part of the name of a kernel or model, or SUITE/PART.
Suites: ${Object.keys(suites).join(', ')}
Without a filter: ${DEFAULT_SUITES.join(', ')}
A model's file (${[...SUITES_OF_FILES.keys()].join(', ')}) is run on made-up inputs, beside its format's own runtime.

  --host LIST      ${HOSTS.join(', ')}, or both as ${HOSTS} (default: node)
  --threads LIST   thread counts, such as 2 or 1,all (default: 1)
  --build NAME     ${buildNames.join(', ')}
  --quick          about a second for each row, and at most three rounds of a slow one
  --size NAME=N    an open size of a file's inputs; may be repeated
  --seed N         the number of the sweep's first draw (default: 1)
  --draws N        the sweep's draws for each kernel (default: 10)
  --path PART      only the paths with this in their names, for the paths suite; may be repeated
  --profile MODEL  a model's time by kernel and by shape
  --install-peers  install what the opencv and litert suites need
  --markdown FILE  also write the tables as Markdown
  --chart FILE     also draw the models, headline, litert and onnxruntime suites as SVG`;

function parse() {
  const text = { type: 'string' };
  const flag = { type: 'boolean' };
  const options = {
    host: { ...text, default: 'node' },
    threads: { ...text, default: '1' },
    build: text,
    quick: flag,
    seed: { ...text, default: '1' },
    draws: { ...text, default: '10' },
    path: { ...text, multiple: true, default: [''] },
    size: { ...text, multiple: true, default: [] },
    profile: text,
    'install-peers': flag,
    markdown: text,
    chart: text,
    help: flag,
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return fail(error.message, USAGE);
  }
}

const oneOf = (choices, what) => (value) =>
  choices.includes(value) ? value : fail(`There is no ${what} "${value}".`, USAGE);

const positive = (text, what) =>
  /^[1-9]\d*$/.test(text) ? Number(text) : fail(`"${text}" is no ${what}.`, USAGE);

const threadCount = (text) =>
  text === 'all' ? availableParallelism() : positive(text, 'thread count');

function seeds({ seed, draws }) {
  const first = positive(seed, 'seed');
  return Array.from({ length: positive(draws, 'number of draws') }, (_, i) => first + i);
}

function namedSize(text) {
  const [, name, size] = /^(.+)=(\d+)$/.exec(text) ?? fail(`"${text}" is not NAME=N.`, USAGE);
  return [name, Number(size)];
}

const list = (text, read) => [...new Set(text.split(',').map(read))];

/** Returns `{suite, names}` for each suite that has a row which `matches`. */
const select = (matches) =>
  Object.entries(suites)
    .map(([suite, { rows }]) => ({
      suite,
      names: Object.keys(rows).filter((name) => matches(suite, name)),
    }))
    .filter(({ names }) => names.length > 0);

const comparesBackends = (suite) => suites[suite].report === 'compare' && !suites[suite].isOptional;

const passes = (filter) => (suite, name) => {
  if (filter === 'all') return true;
  const [first, part = ''] = filter.split('/');
  const contains = (text) => name.toLowerCase().includes(text.toLowerCase());
  return Object.hasOwn(suites, first)
    ? first === suite && contains(part)
    : comparesBackends(suite) && contains(filter);
};

function selectRows(filters) {
  const unmatched = filters.find((filter) => select(passes(filter)).length === 0);
  if (unmatched) fail(`No suite or row matches "${unmatched}".`, USAGE);
  return select((suite, name) => filters.some((filter) => passes(filter)(suite, name)));
}

const suiteOfFile = (path) => SUITES_OF_FILES.get(extname(path));

function selectFiles(paths) {
  const absent = paths.find((path) => !existsSync(givenPath(path)));
  if (absent) fail(`There is no file "${absent}".`);
  return [...new Set(paths.map(suiteOfFile))].map((suite) => ({
    suite,
    names: paths.filter((path) => suiteOfFile(path) === suite),
  }));
}

const selectGiven = (words) => [
  ...selectRows(words.filter((word) => !suiteOfFile(word))),
  ...selectFiles(words.filter(suiteOfFile)),
];

function selectProfiled(model) {
  const exact = select((suite, name) => comparesBackends(suite) && name === model);
  const selection =
    exact.length > 0 ? exact : selectRows([model]).filter(({ suite }) => comparesBackends(suite));
  return selection.length > 0 ? selection : fail(`"${model}" cannot be profiled.`, USAGE);
}

export function readOptions() {
  const { values, positionals } = parse();
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const filters = positionals.length > 0 ? positionals : DEFAULT_SUITES;
  const hosts = list(values.host, oneOf(HOSTS, 'host'));
  const selection = values.profile ? selectProfiled(values.profile) : selectGiven(filters);
  const runsHere = ({ suite }) => hosts.includes(suites[suite].host ?? hosts[0]);
  if (!selection.some(runsHere)) {
    const [{ suite }] = selection;
    fail(`${suite} needs --host ${suites[suite].host}.`);
  }
  return {
    ...values,
    hosts,
    threads: list(values.threads, threadCount),
    seeds: seeds(values),
    sizes: Object.fromEntries(values.size.map(namedSize)),
    build: values.build && oneOf(buildNames, 'build')(values.build),
    selection,
  };
}

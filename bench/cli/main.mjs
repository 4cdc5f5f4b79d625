// Runs the benchmark on what is in dist/. `npm run bench` builds first; `--help` lists the options.
import { writeFileSync } from 'node:fs';
import { fail } from '../../scripts/lib/shell.mjs';
import { bestBuilt } from '../builds.mjs';
import { chart } from './chart.mjs';
import { readOptions } from './options.mjs';
import { peersFolder } from '../locations.mjs';
import { Output } from '../output.mjs';
import { building } from '../reports/building.mjs';
import { compare } from '../reports/comparison.mjs';
import { compareFiles } from '../reports/files.mjs';
import { growth } from '../reports/growth.mjs';
import { paths } from '../reports/paths.mjs';
import { comparePeer, installPeers } from '../reports/peers.mjs';
import { profile } from '../reports/profile.mjs';
import { sizes } from '../reports/sizes.mjs';
import { startup } from '../reports/startup.mjs';
import { sweep } from '../reports/sweep.mjs';
import { Session } from './session.mjs';
import { suites } from '../suites.cjs';
import { EFFORTS } from '../timing.mjs';

const REPORTS = {
  building,
  compare,
  compareFiles,
  comparePeer,
  growth,
  paths,
  sizes,
  startup,
  sweep,
};

const options = readOptions();
const build = options.build ?? bestBuilt() ?? fail('dist/ holds no build.', 'Run `npm run bench`.');
const effort = options.quick ? EFFORTS.quick : EFFORTS.full;
const output = new Output();
const comparisons = [];

async function runSuite(session, { suite, names }) {
  const report = options.profile ? profile : REPORTS[suites[suite].report];
  try {
    const comparison = await report(session, suite, names);
    if (comparison) comparisons.push(comparison);
  } catch (error) {
    console.error(`error: ${suite}: ${error.message}`);
    process.exitCode = 1;
  } finally {
    await session.restart();
  }
}

if (options['install-peers']) installPeers(options.selection.map(({ suite }) => suite));
for (const hostName of options.hosts) {
  const host = await (await import(`../hosts/${hostName}.mjs`)).createHost({ peersFolder });
  for (const threads of options.threads) {
    const session = new Session({
      host,
      settings: { build, threads, peersFolder },
      effort,
      seeds: options.seeds,
      sizes: options.sizes,
      pathFilters: options.path,
      output,
    });
    const first = hostName === options.hosts[0] && threads === options.threads[0];
    for (const selected of options.selection) {
      const { once, host: itsHost = hostName } = suites[selected.suite];
      if ((first || !once) && itsHost === hostName) await runSuite(session, selected);
    }
  }
  await host.close();
}
if (options.markdown) writeFileSync(options.markdown, output.markdown);
if (options.chart) {
  writeFileSync(
    options.chart,
    chart(comparisons) ?? fail('A chart needs rows of models, headline, litert or onnxruntime.'),
  );
}

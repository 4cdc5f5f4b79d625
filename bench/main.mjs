// Runs the benchmark on what is in dist/. `npm run bench` builds first; `--help` lists the options.
import { writeFileSync } from 'node:fs';
import { fail } from '../scripts/lib/shell.mjs';
import { Contenders } from './contenders.mjs';
import { createHost } from './hosts/node.mjs';
import { builtVariants, readOptions } from './options.mjs';
import { Output } from './output.mjs';
import { compare } from './reports/comparison.mjs';
import { profile } from './reports/profile.mjs';
import { EFFORTS } from './timing.mjs';

const options = readOptions();
const build =
  options.build ?? builtVariants()[0] ?? fail('dist/ holds no build.', 'Run `npm run bench`.');
const effort = options.quick ? EFFORTS.quick : EFFORTS.full;
const output = new Output();

async function runSelection(host, threads) {
  const session = { contenders: new Contenders(host, { build, threads }), effort, output };
  try {
    for (const { suite, names } of options.selection) {
      if (!options.profile) await compare(session, suite, names);
      else for (const name of names) await profile(session, suite, name);
    }
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  } finally {
    await session.contenders.close();
  }
}

const host = createHost();
for (const threads of options.threads) await runSelection(host, threads);
if (options.markdown) writeFileSync(options.markdown, output.markdown);

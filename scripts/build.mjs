// npm run build [-- --quick] [build names…]
import { parseArgs } from 'node:util';
import { build } from './lib/build.mjs';
import { setUp } from './lib/environments.mjs';

setUp();
const { values, positionals } = parseArgs({
  options: { quick: { type: 'boolean' } },
  allowPositionals: true,
});
await build({ builds: positionals.length > 0 ? positionals : undefined, quick: values.quick });

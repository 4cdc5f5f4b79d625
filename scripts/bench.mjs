// npm run bench [-- filters and options]; --help lists them.
import { buildNames } from '../bench/builds.mjs';
import { readOptions } from '../bench/options.mjs';
import { build } from './lib/build.mjs';
import { setUp } from './lib/environments.mjs';

setUp();
const options = readOptions();
const measuresEveryBuild = options.selection.some(({ suite }) => suite === 'sizes');
await build({ builds: measuresEveryBuild ? buildNames : [options.build ?? buildNames[0]] });
await import('../bench/main.mjs');

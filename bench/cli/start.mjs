// npm run bench [-- filters and options]; --help lists them.
import { build } from '../../scripts/lib/build.mjs';
import { setUp } from '../../scripts/lib/environments.mjs';
import { buildNames } from '../builds.mjs';
import { readOptions } from './options.mjs';

setUp();
const options = readOptions();
const measuresEveryBuild = options.selection.some(
  ({ suite, names }) => suite === 'sizes' && names.some((name) => buildNames.includes(name)),
);
await build({ builds: measuresEveryBuild ? buildNames : [options.build ?? buildNames[0]] });
await import('./main.mjs');

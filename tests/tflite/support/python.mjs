// Prints the path of a Python that has LiteRT, which it installs on first use.
import { join } from 'node:path';
import { environment } from '../../../scripts/lib/environments.mjs';

console.log(join(environment('litert'), 'bin', 'python'));

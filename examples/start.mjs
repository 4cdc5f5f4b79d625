// npm start [-- PHOTO | MODEL]
import { build, BUILDS } from '../scripts/lib/build.mjs';
import { setUp } from '../scripts/lib/environments.mjs';
import { main } from './main.mjs';

setUp();
const [best] = Object.keys(BUILDS);
await main(() => build({ builds: [best] }));

// npm start [-- photo.jpg] [--out contact-sheet.png]
import { build, BUILDS } from '../../scripts/lib/build.mjs';
import { setUp } from '../../scripts/lib/environments.mjs';

setUp();
// Imported late, because set-up has only just installed sharp.
const { main } = await import('./main.mjs');
const [best] = Object.keys(BUILDS);
await main(() => build({ builds: [best] }));

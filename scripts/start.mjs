// npm start [-- photo.jpg] [--out contact-sheet.png]
import { build, BUILDS } from './lib/build.mjs';
import { setUp } from './lib/environments.mjs';

setUp();
// Imported late, because set-up has only just installed sharp.
const { main } = await import('../examples/contact-sheet/main.mjs');
const [best] = Object.keys(BUILDS);
await main(() => build({ builds: [best] }));

// npm run demo
import { build } from '../../scripts/lib/build.mjs';
import { setUp } from '../../scripts/lib/environments.mjs';

setUp();
await build(); // Which build runs is up to the visitor's browser.
await import('./serve.mjs');

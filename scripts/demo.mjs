// npm run demo
import { build } from './lib/build.mjs';
import { setUp } from './lib/environments.mjs';

setUp();
await build(); // Which build runs is up to the visitor's browser.
await import('../examples/demo/serve.mjs');

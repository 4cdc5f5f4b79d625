// Serves the demo on what is in dist/. `npm run demo` builds first.
import { serveSite } from '../../scripts/lib/site.mjs';

const { url } = await serveSite(import.meta.dirname, { port: Number(process.env.PORT ?? 8080) });
process.on('SIGINT', () => process.exit());
console.log(`The demo is at ${url} (Ctrl+C ends it)`);

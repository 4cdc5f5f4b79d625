// Runs each contender in an isolated Chromium page, which has a process of its own.
import { fileURLToPath } from 'node:url';
import { launchChromium } from '../../scripts/lib/chromium.cjs';
import { serveSite } from '../../scripts/lib/site.mjs';
import { readModel } from '../model-files.cjs';
import { models, otherModels } from '../models.cjs';

const inBrowserFolder = (name) => fileURLToPath(new URL(`../browser/${name}`, import.meta.url));

function serveModel(request, response, next) {
  const query = new URLSearchParams(request.url.split('?')[1]);
  const model = Object.values({ ...models, ...otherModels }).find(
    ({ path }) => path === query.get('path'),
  );
  if (!model) return next();
  const { json, weightData } = readModel(model.path);
  response.end(query.get('part') === 'json' ? JSON.stringify(json) : Buffer.from(weightData));
}

const browserPlatform = {
  name: 'browser-platform',
  enforce: 'pre',
  resolveId: (id) =>
    ['./platform.cjs', './model-files.cjs'].includes(id) ? inBrowserFolder('platform.mjs') : null,
  configurePreviewServer: (server) => void server.middlewares.use('/models', serveModel),
};

export async function createHost() {
  const site = await serveSite(inBrowserFolder(''), { plugins: [browserPlatform] });
  const browser = await launchChromium();
  return {
    name: `Chromium ${browser.version().split('.')[0]}`,
    async open() {
      const page = await browser.newPage();
      await page.goto(site.url);
      return {
        ask: (...request) =>
          page.evaluate(([command, ...args]) => globalThis.commands[command](...args), request),
        close: () => page.close(),
      };
    },
    close: () => Promise.all([browser.close(), site.close()]),
  };
}

// Runs each contender in an isolated Chromium page, which has a process of its own.
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launchChromium } from '../../scripts/lib/chromium.cjs';
import { ISOLATION, serveSite } from '../../scripts/lib/site.mjs';
import { readModel } from '../../fixtures/model-files.cjs';
import { models, otherModels } from '../../fixtures/models.cjs';

const inBrowserFolder = (name) => fileURLToPath(new URL(`../browser/${name}`, import.meta.url));

function serveModel(request, response, next) {
  const query = new URLSearchParams(request.url.split('?')[1]);
  const model = [models, otherModels]
    .flatMap(Object.values)
    .find(({ path }) => path === query.get('path'));
  if (!model) return next();
  const { json, weightData } = readModel(model.path);
  response.end(query.get('part') === 'json' ? JSON.stringify(json) : Buffer.from(weightData));
}

const TYPES = { '.js': 'text/javascript', '.wasm': 'application/wasm' };

const servePeersFrom = (folder) => async (request, response, next) => {
  const { pathname } = new URL(request.url, 'file://');
  const body = await readFile(join(folder, 'node_modules', pathname)).catch(() => undefined);
  if (!body) return next();
  const type = TYPES[extname(pathname)] ?? 'application/octet-stream';
  response.writeHead(200, { ...ISOLATION, 'Content-Type': type }).end(body);
};

const serveShared = (paths) => (request, response, next) => {
  const path = paths[Number(request.url.slice(1))];
  return path ? createReadStream(path).on('error', next).pipe(response) : next();
};

const browserPlatform = (peersFolder, shared) => ({
  name: 'browser-platform',
  enforce: 'pre',
  resolveId: (id) =>
    ['./platform.cjs', './model-files.cjs'].includes(id) ? inBrowserFolder('platform.mjs') : null,
  configurePreviewServer({ middlewares }) {
    middlewares
      .use('/models', serveModel)
      .use('/peers', servePeersFrom(peersFolder))
      .use('/shared', serveShared(shared));
  },
});

export async function createHost({ peersFolder }) {
  const shared = [];
  const plugins = [browserPlatform(peersFolder, shared)];
  const site = await serveSite(inBrowserFolder(''), { plugins });
  const browsers = new Map();
  function browserWith(flags) {
    if (!browsers.has(flags))
      browsers.set(flags, launchChromium({ args: [`--js-flags=${flags}`] }));
    return browsers.get(flags);
  }
  return {
    name: `Chromium ${(await browserWith('')).version().split('.')[0]}`,
    async open(runner, revectorises) {
      const page = await (await browserWith(revectorises ? '--wasm-revectorize' : '')).newPage();
      await page.goto(site.url);
      return {
        ask: (...request) =>
          page.evaluate(
            ([name, command, ...args]) => globalThis.runners[name][command](...args),
            [runner, ...request],
          ),
        close: () => page.close(),
      };
    },
    /** Returns where a contender can read that file. */
    share: (path) => `/shared/${shared.push(path) - 1}`,
    close: () =>
      Promise.all([...browsers.values(), site].map(async (each) => (await each).close())),
  };
}

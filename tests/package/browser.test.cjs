// The installed package in a browser with no bundler, on pages that help it or hinder it.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { inFirefox, ISOLATED, STRICT, TYPES, useBrowser } = require('./support/browser.cjs');
const { BEST, working } = require('./support/outcomes.cjs');
const { app, checkout } = require('./support/project.cjs');

const { serve, visit } = useBrowser();

const CORE = '/node_modules/@tensorflow/tfjs-core/dist';
const DIST = '/node_modules/tfjs-wasm-kernels/dist';
const SCRIPT = `${DIST}/tf-backend-wasm.min.js`;
const WORKER = `${DIST}/tfjs-backend-wasm.worker.js`;
const BEST_FILE = 'tfjs-backend-wasm-threaded-relaxed-simd.wasm';
const THREE_FILES = ['', '-simd', '-threaded-simd'].map((name) => `tfjs-backend-wasm${name}.wasm`);

const PROBE = 'return probe(tf, tf.wasm);';

/** Visits a page of script tags that ends by running `code`. */
async function visitScripts({ code = PROBE, scripts, files, before, ...site } = {}) {
  const sources = [
    ...(scripts ?? [`${CORE}/tf-core.es2017.min.js`, SCRIPT]),
    '/probe.js',
    '/code.js',
  ];
  const page = {
    '/': `<!doctype html>${sources.map((src) => `<script src="${src}"></script>`).join('')}`,
    '/code.js': `globalThis.outcome = (async () => { ${code} })();`,
  };
  return visit(await serve({ ...site, files: { ...page, ...files } }), before);
}

const threeFilesFrom = (folder) =>
  Object.fromEntries(
    THREE_FILES.map((file) => [`/three/${file}`, readFileSync(join(folder, file))]),
  );

describe('ways in', () => {
  const flawless = { outcome: BEST, binaries: [BEST_FILE], complaints: [] };

  test('a script tag has threads under a strict policy', async () => {
    expect(await visitScripts({ headers: STRICT })).toMatchObject(flawless);
  });

  test('a script tag works beside the all-in-one script, and adds no global', async () => {
    const { outcome } = await visitScripts({
      scripts: [
        '/node_modules/@tensorflow/tfjs/dist/tf.min.js',
        '/note.js',
        `${DIST}/tf-backend-wasm.js`,
      ],
      files: { '/note.js': 'const known = Object.keys(globalThis);' },
      code: `const result = await probe(tf, tf.wasm);
        return { result, added: Object.keys(globalThis).filter((name) => !known.includes(name)) };`,
    });
    expect(outcome).toEqual({ result: BEST, added: ['probe', 'countKernels', 'outcome'] });
  });

  test('a bare module script needs only an import map', async () => {
    const imports = {
      '@tensorflow/tfjs-core': `${CORE}/tf-core.fesm.min.js`,
      'tfjs-wasm-kernels': `${DIST}/index.mjs`,
    };
    const page = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>
      <script type="module" src="/main.mjs"></script>`;
    expect(await visit(await serve({ files: { '/': page } }))).toMatchObject(flawless);
  });

  const scripts = [`${CORE}/tf-core.es2017.min.js`, SCRIPT, '/probe.js'];
  test.each([
    ['classic', `importScripts(...${JSON.stringify(scripts)});`],
    ['module', scripts.map((script) => `import '${script}';`).join('')],
  ])('a %s worker needs only setWasmPaths', async (type, imports) => {
    const visited = await visitScripts({
      headers: STRICT,
      scripts: [],
      code: `const worker = new Worker('/own-worker.js', { type: '${type}' });
        return new Promise((resolve) => (worker.onmessage = worker.onerror = (event) => resolve(event.data)));`,
      files: {
        '/own-worker.js': `${imports}
          tf.wasm.setWasmPaths('${DIST}/');
          probe(tf, tf.wasm).then((outcome) => postMessage(outcome));`,
      },
    });
    expect(visited).toMatchObject(flawless);
  });

  // Firefox's driver does not report the end of a worker.
  (inFirefox ? test.skip : test)('removing the backend ends its workers', async () => {
    const { page } = await visitScripts();
    expect(page.workers()).toHaveLength(1);
    const closed = page.workers()[0].waitForEvent('close');
    await page.evaluate(() => globalThis.tf.removeBackend('wasm'));
    await closed;
  });
});

describe('hosts that lack something', () => {
  test('without isolation there is one thread, even if the flag says otherwise', async () => {
    const code = `tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', true); ${PROBE}`;
    expect(await visitScripts({ headers: {}, code })).toMatchObject({
      outcome: working('relaxed-simd', 1, /Cross-Origin-Embedder-Policy/),
      binaries: ['tfjs-backend-wasm-relaxed-simd.wasm'],
      complaints: [],
    });
  });

  test('a script from another origin has threads', async () => {
    const headers = {
      'Access-Control-Allow-Origin': '*',
      'Cross-Origin-Resource-Policy': 'cross-origin',
    };
    const scripts = [`${CORE}/tf-core.es2017.min.js`, (await serve({ headers })) + SCRIPT];
    expect(await visitScripts({ scripts })).toMatchObject({
      outcome: BEST,
      complaints: [],
    });
  });

  test("a worker's blob outlives its start, since WebKit reads it late", async () => {
    const before = () => {
      globalThis.revoked = 0;
      URL.revokeObjectURL = () => globalThis.revoked++;
    };
    const code = 'return [await probe(tf, tf.wasm), revoked];';
    const { outcome } = await visitScripts({ before, code, files: { [WORKER]: null } });
    expect(outcome).toEqual([BEST, 0]);
  });

  const withoutThreads = working('relaxed-simd', 1, /Safari/);
  const mac = (rest) => `(Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 ${rest}`;
  const phone = (system, rest) =>
    `(iPhone; CPU iPhone OS ${system} like Mac OS X) AppleWebKit/605.1.15 ${rest}`;
  const FIREFOX = phone('18_7', 'FxiOS/148.1 Mobile/15E148 Safari/604.1');
  test.each([
    ['Safari', 26.2, { userAgent: mac('Version/26.2 Safari/605.1.15') }, withoutThreads],
    ['Chrome', 26.3, { userAgent: phone('26_3_0', 'CriOS/143.0 Safari/604.1') }, withoutThreads],
    ['Firefox', 26.2, { userAgent: FIREFOX }, withoutThreads],
    ['a web view', 26.2, { userAgent: phone('18_7', 'Mobile/15E148') }, withoutThreads],
    ["a Mac's web view", 26.2, { userAgent: mac('') }, withoutThreads],
    ['an old disguise', 26.2, { userAgent: mac('Version/18.6 Safari/605.1.15') }, withoutThreads],
    ['an app', 26.2, { userAgent: 'App/1.0', vendor: 'Apple Computer, Inc.' }, withoutThreads],
    ['Firefox', 26.1, { userAgent: FIREFOX }, BEST],
    ['Safari', 26.1, { userAgent: mac('Version/26.1 Safari/605.1.15') }, BEST],
    ['Safari', 26.4, { userAgent: phone('18_7', 'Version/26.4 Safari/604.1') }, BEST],
    ['Chrome', 27, { userAgent: phone('27_0_0', 'CriOS/153.0 Safari/604.1') }, BEST],
  ])(
    'threads are kept from a WebKit that may break: %s on %d',
    async (_, engine, says, expected) => {
      const code = `
      for (const [key, value] of Object.entries(${JSON.stringify(says)})) {
        Object.defineProperty(navigator, key, { value });
      }
      if (${engine} < 26.2) delete WebAssembly.Memory.prototype.toResizableBuffer;
      else WebAssembly.Memory.prototype.toResizableBuffer ??= () => {};
      ${PROBE}`;
      expect((await visitScripts({ code })).outcome).toEqual(expected);
    },
  );

  test('a policy that forbids workers leaves one thread', async () => {
    const headers = { ...ISOLATED, 'Content-Security-Policy': "worker-src 'none'" };
    const { outcome } = await visitScripts({ headers });
    expect(outcome).toEqual(working('relaxed-simd-threads', 1, /Workers could not start/));
  });

  test('a worker that never answers leaves one thread', async () => {
    const { outcome } = await visitScripts({ files: { [WORKER]: '' } });
    expect(outcome).toEqual(working('relaxed-simd-threads', 1, /no answer/));
  });

  test('a refused shared memory leaves one thread, and costs no download', async () => {
    const before = () => {
      WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
        construct(Memory, [limits]) {
          if (limits.shared && limits.maximum > 4096) throw new RangeError('Out of memory');
          return new Memory(limits);
        },
      });
    };
    expect(await visitScripts({ before })).toMatchObject({
      outcome: working('relaxed-simd', 1, /refused a shared memory/),
      binaries: ['tfjs-backend-wasm-relaxed-simd.wasm'],
    });
  });

  test('without SIMD the scalar build runs', async () => {
    const before = () => {
      const { validate } = WebAssembly;
      const SIMD_PREFIX = 0xfd;
      WebAssembly.validate = (bytes) => !bytes.includes(SIMD_PREFIX) && validate(bytes);
    };
    expect(await visitScripts({ before })).toMatchObject({
      outcome: working('scalar', 1, /no WebAssembly SIMD/),
      binaries: ['tfjs-backend-wasm.wasm'],
    });
  });

  test('without WebAssembly setBackend resolves to false', async () => {
    const { outcome, complaints } = await visitScripts({
      before: () => delete globalThis.WebAssembly,
    });
    expect(outcome).toEqual({ started: false });
    expect(complaints.join()).toMatch(/no WebAssembly/);
  });
});

describe('sites that serve the files their own way', () => {
  test("the incumbent's three file names alone give SIMD and threads", async () => {
    const { outcome } = await visitScripts({
      code: `tf.wasm.setWasmPaths('/three/'); ${PROBE}`,
      files: { ...threeFilesFrom(app(DIST)), [WORKER]: null },
    });
    expect(outcome).toEqual(working('simd-threads', 2, /relaxed-simd\.wasm.*404/));
  });

  test('a wrong MIME type still loads, from one download', async () => {
    const types = { ...TYPES, '.wasm': 'application/octet-stream' };
    expect(await visitScripts({ types })).toMatchObject({
      outcome: BEST,
      binaries: [BEST_FILE],
      complaints: [],
    });
  });

  const incumbent = join(checkout, 'node_modules/@tensorflow/tfjs-backend-wasm/dist');
  const wrongPlaces = [
    ['a wrong path', {}, /status 404/],
    ['an HTML page', { [`/three/${THREE_FILES[0]}`]: '<!doctype html>' }, /HTML page/],
    ["the incumbent's binaries", threeFilesFrom(incumbent), /another package's binary/],
  ];
  function expectLogged(complaints, heading, cause) {
    const message = complaints.find((text) => text.includes(heading));
    const lines = message.split('\n');
    expect(lines.find((line) => line.includes(`/three/${THREE_FILES[0]}`))).toMatch(cause);
    expect(message).toMatch(/setWasmPaths/);
  }

  test.each(wrongPlaces)(
    "%s gives a warning, and the package's own binary",
    async (_, files, cause) => {
      const code = `tf.wasm.setWasmPaths('/three/'); ${PROBE}`;
      const { outcome, complaints } = await visitScripts({ files, code });
      expect(outcome).toEqual(BEST);
      expectLogged(complaints, 'its own is used', cause);
    },
  );

  test.each(wrongPlaces)(
    '%s is an error if that is missing too, until it is corrected',
    async (_, files, cause) => {
      const { outcome, complaints } = await visitScripts({
        scripts: [`${CORE}/tf-core.es2017.min.js`, '/alone.js'],
        files: { ...files, '/alone.js': readFileSync(app(SCRIPT)) },
        code: `tf.wasm.setWasmPaths('/three/');
        const first = await probe(tf, tf.wasm);
        tf.wasm.setWasmPaths('${DIST}/');
        return [first, await probe(tf, tf.wasm)];`,
      });
      expect(outcome).toEqual([{ started: false }, BEST]);
      expectLogged(complaints, 'could not load', cause);
    },
  );
});

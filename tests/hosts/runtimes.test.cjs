// Servers that are not Node.
const { join } = require('node:path');
const { call } = require('../scripts/call.cjs');
const { doorFiles, transpose, WORKING } = require('../package/support/doors.cjs');
const { BEST, working } = require('../package/support/outcomes.cjs');
const { run, userEnvironment } = require('../package/support/project.cjs');
const { withServer } = require('../package/support/server.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);

describe('Deno', () => {
  let cwd, deno;
  beforeAll(async () => {
    deno = join(await call('lib/environments.mjs', 'environment', ['deno']), 'bin/deno');
    cwd = await projectWith('deno', {
      ...doorFiles,
      'print.mjs': `await import('./' + Deno.args[0]);
        console.log(JSON.stringify(await globalThis.outcome));`,
    });
  });

  test.each([
    ['main.mjs', BEST],
    ['main-with-module.mjs', BEST],
    ['model.mjs', WORKING],
    ['onnx.mjs', WORKING],
    ['proxy.mjs', WORKING],
  ])('%s has threads, and ends', async (entry, expected) => {
    const env = { ...userEnvironment(), DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(cwd, 'cache') };
    const args = ['run', '--allow-read', '--allow-env', 'print.mjs', entry];
    const { stdout, stderr } = await run(deno, args, { cwd, env });
    expect([JSON.parse(stdout), stderr]).toEqual([expected, '']);
  });
});

describe('Cloudflare Workers', () => {
  let cwd;
  beforeAll(async () => {
    cwd = await projectWith('cloudflare', {
      ...doorFiles,
      'transpose.bin': transpose,
      'handler.mjs': `import * as tf from '@tensorflow/tfjs-core';
        import * as wasm from 'tfjs-wasm-kernels';
        import { load } from 'tfjs-wasm-kernels/module';
        import { loadModel } from 'tfjs-wasm-kernels/model';
        import * as ort from 'tfjs-wasm-kernels/onnx';
        import './probe.js';
        import { probeModel, probeOnnx } from './probe.mjs';
        import source from './transpose.bin';
        export default {
          fetch: async () => Response.json([
            await probe(tf, wasm),
            (await load()).info.build,
            await probeModel(loadModel, source),
            await probeOnnx(ort, { source }),
          ]),
        };`,
    });
  });

  test.each([[[]], [['--compatibility-flag=nodejs_compat']]])(
    'need nothing, with flags %j',
    (flags) => {
      const args = [
        ...['dev', 'handler.mjs', '--compatibility-date=2026-01-01', ...flags],
        ...['--local', '--ip=127.0.0.1', '--port=0', '--inspector-port=0'],
      ];
      // Keeps Wrangler to this machine and this project.
      const env = {
        CLOUDFLARE_CF_FETCH_ENABLED: 'false',
        WRANGLER_HIDE_BANNER: 'true',
        WRANGLER_SEND_ERROR_REPORTS: 'false',
        WRANGLER_SEND_METRICS: 'false',
        XDG_CONFIG_HOME: join(cwd, 'config'),
      };
      const wrangler = join(cwd, 'node_modules/.bin/wrangler');
      return withServer(wrangler, args, { cwd, env }, async ({ origin }) => {
        const answer = await (await fetch(origin)).json();
        const door = { ...WORKING, threads: 1 };
        expect(answer).toEqual([working('relaxed-simd', 1), 'relaxed-simd', door, door]);
      });
    },
  );
});

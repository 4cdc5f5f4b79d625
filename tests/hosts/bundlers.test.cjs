// Bundlers that copy no assets. Each site serves nothing but what its bundler wrote.
const { cpSync } = require('node:fs');
const { join } = require('node:path');
const { pageOf, useBrowser } = require('../package/support/browser.cjs');
const { BEST } = require('../package/support/outcomes.cjs');
const { run, userEnvironment } = require('../package/support/project.cjs');
const { projectWith, SLOW } = require('./support/projects.cjs');

jest.setTimeout(SLOW);
const { serve, visit } = useBrowser();

const runIn = (cwd, tool, args, env) =>
  run(join(cwd, 'node_modules/.bin', tool), args, {
    cwd,
    env: { ...userEnvironment(), ...env },
    timeout: SLOW,
  });

async function expectBestBuild(root, binaries = []) {
  const origin = await serve({ root, files: { '/': pageOf('/main.js') } });
  expect(await visit(origin)).toMatchObject({ outcome: BEST, binaries, complaints: [] });
}

test('Rollup needs only the inline entry', async () => {
  const cwd = await projectWith('rollup', {
    // Of tfjs-core's files, this one needs no plug-in for CommonJS.
    'rollup.config.mjs': `import { nodeResolve } from '@rollup/plugin-node-resolve';
      const core = {
        resolveId: (id) => id === '@tensorflow/tfjs-core' ? 'node_modules/' + id + '/dist/tf-core.fesm.js' : null,
      };
      export default {
        input: 'main-inline.mjs',
        output: { file: 'out/main.js' },
        plugins: [core, nodeResolve({ browser: true })],
      };`,
  });
  expect((await runIn(cwd, 'rollup', ['--config'])).stderr).not.toMatch(/tfjs-wasm-kernels/);
  await expectBestBuild(join(cwd, 'out'));
});

test('Angular needs only the inline entry', async () => {
  const options = {
    browser: 'main.ts',
    tsConfig: 'tsconfig.json',
    index: false,
    outputPath: 'out',
  };
  const build = { builder: '@angular/build:application', options };
  const cwd = await projectWith('angular', {
    'angular.json': JSON.stringify({
      version: 1,
      projects: { app: { root: '', projectType: 'application', architect: { build } } },
    }),
    'tsconfig.json': JSON.stringify({
      compilerOptions: { module: 'preserve', target: 'es2022', strict: true, skipLibCheck: true },
      files: ['main.ts'],
    }),
    'main.ts': `import * as tf from '@tensorflow/tfjs-core';
      import * as wasm from 'tfjs-wasm-kernels/inline';
      import './probe.js';
      const page = globalThis as any;
      page.outcome = page.probe(tf, wasm);`,
  });
  const { stdout, stderr } = await runIn(cwd, 'ng', ['build'], { NG_CLI_ANALYTICS: 'false' });
  expect(stdout + stderr).not.toMatch(/tfjs-wasm-kernels/);
  await expectBestBuild(join(cwd, 'out/browser'));
});

test('webpack 4 takes the browser field, and needs only the files beside its bundle', async () => {
  const cwd = await projectWith('webpack-4', {
    'main.js': `import * as tf from '@tensorflow/tfjs-core';
      import * as wasm from 'tfjs-wasm-kernels';
      import './probe.js';
      globalThis.outcome = probe(tf, wasm);`,
    'build.js': `const config = { mode: 'none', entry: './main.js', output: { path: __dirname + '/out' } };
      require('webpack')(config, (error, stats) => console.log(error || stats.toString('errors-warnings')));`,
  });
  // webpack 4 hashes with MD4.
  const { stdout } = await run(process.execPath, ['--openssl-legacy-provider', 'build.js'], {
    cwd,
  });
  expect(stdout.trim()).toBe('');
  cpSync(join(cwd, 'node_modules/tfjs-wasm-kernels/dist'), join(cwd, 'out'), { recursive: true });
  await expectBestBuild(join(cwd, 'out'), [expect.any(String)]);
});

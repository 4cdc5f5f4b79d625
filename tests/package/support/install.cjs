// Jest's global set-up: packs dist/ as it is, and installs the tarball in a project of its own.
const { cpSync, mkdtempSync, realpathSync, renameSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { ensureChromium } = require('../../../scripts/lib/chromium.cjs');
const { app, checkout, createProject, run, scratch, tarball } = require('./project.cjs');

const TENSORFLOW = ['tfjs', 'tfjs-core', 'tfjs-backend-cpu', 'tfjs-backend-wasm'].map(
  (name) => `@tensorflow/${name}`,
);

module.exports = async () => {
  const { environment } = await import('../../../scripts/lib/environments.mjs');
  process.env.TEST_NODE_20 = join(environment('node20'), 'bin', 'node');
  ensureChromium();

  process.env.TEST_PACKAGE_FOLDER = realpathSync(mkdtempSync(join(tmpdir(), 'package-tests-')));
  const pack = ['pack', '--ignore-scripts', '--json', '--pack-destination', scratch()];
  const [{ filename }] = JSON.parse((await run('npm', pack, { cwd: checkout })).stdout);
  renameSync(scratch(filename), tarball());

  await createProject(app(), tarball(), TENSORFLOW);
  cpSync(join(__dirname, '../app'), app(), { recursive: true });
};

// Jest's global set-up for the specs: bundles core-with-specs.mjs into one CommonJS file.
const { join } = require('node:path');
const esbuild = require('esbuild');
const { CORE_WITH_SPECS } = require('./paths.cjs');

module.exports = async () => {
  await esbuild.build({
    entryPoints: [join(__dirname, 'core-with-specs.mjs')],
    outfile: CORE_WITH_SPECS,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    // Or the package's "sideEffects" list drops the specs.
    ignoreAnnotations: true,
    alias: { 'jasmine-core/lib/jasmine-core/jasmine.js': join(__dirname, 'jasmine-core.cjs') },
    external: ['node-fetch'],
    logLevel: 'error',
  });
};

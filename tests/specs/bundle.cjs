// Jest's global set-up for the specs: bundles core-with-specs.mjs into one CommonJS file.
const { join } = require('node:path');
const esbuild = require('esbuild');
const { CORE_WITH_SPECS } = require('./paths.cjs');

async function bundleSpecs(entryPoint, outfile) {
  await esbuild.build({
    entryPoints: [entryPoint],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    // Or the package's "sideEffects" list drops the specs.
    ignoreAnnotations: true,
    alias: { 'jasmine-core/lib/jasmine-core/jasmine.js': join(__dirname, 'jasmine-core.cjs') },
    external: ['node-fetch'],
    logLevel: 'error',
  });
}

module.exports = () => bundleSpecs(join(__dirname, 'core-with-specs.mjs'), CORE_WITH_SPECS);
module.exports.bundleSpecs = bundleSpecs;

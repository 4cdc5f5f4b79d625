// Users' projects in hosts that are too large to be development dependencies. Each host is
// installed into the cache when a test first asks for it.
const { createHash } = require('node:crypto');
const { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { MEDIAPIPE_PACKAGES } = require('../../../fixtures/mediapipe.cjs');
const { run, scratch, tarball, writeFiles } = require('../../package/support/project.cjs');

/** Milliseconds for a step that may install a host or build a site. */
const SLOW = 600_000;

const CORE = { '@tensorflow/tfjs-core': '4.22.0' };

const HOSTS = {
  'vite-5': { ...CORE, vite: '5.4.21' },
  'vite-7': { ...CORE, vite: '7.3.8' },
  next: { ...CORE, next: '16.5.3', react: '19.3.1', 'react-dom': '19.3.1' },
  rollup: { ...CORE, rollup: '5.2.1', '@rollup/plugin-node-resolve': '16.1.0' },
  'webpack-4': { ...CORE, webpack: '4.47.0' },
  angular: {
    ...CORE,
    '@angular/build': '22.3.1',
    '@angular/cli': '22.3.1',
    '@angular/core': '22.3.4',
    '@angular/compiler': '22.3.4',
    '@angular/compiler-cli': '22.3.4',
  },
  cloudflare: { ...CORE, wrangler: '4.173.1' },
  deno: CORE,
  puppeteer: { 'puppeteer-core': '24.43.1' },
  'face-libraries': {
    '@tensorflow/tfjs': '4.22.0',
    '@vladmandic/face-api': '1.7.15',
    '@vladmandic/human': '3.3.6',
  },
  'onnx-libraries': { '@huggingface/transformers': '4.3.2', '@ricky0123/vad-web': '0.0.31' },
  mediapipe: MEDIAPIPE_PACKAGES,
  'tfjs-3.21': { '@spotify/basic-pitch': '1.0.1', '@tensorflow/tfjs': '3.21.0' },
  'tfjs-4.11': { '@tensorflow/tfjs': '4.11.0', upscaler: '1.0.0' },
};

const npmInstall = (cwd, ...specs) =>
  run('npm', ['install', '--ignore-scripts', '--no-audit', '--prefer-offline', ...specs], {
    cwd,
    timeout: SLOW,
  });

/** Resolves to the folder in the cache that holds one of HOSTS. */
async function installHost(name) {
  const manifest = JSON.stringify({ private: true, dependencies: HOSTS[name] });
  const digest = createHash('sha256').update(manifest).digest('hex').slice(0, 12);
  const hosts = join(process.env.TEST_CACHE, 'hosts');
  const folder = join(hosts, `${name}-${digest}`);
  if (existsSync(folder)) return folder;
  // The folder gets its name only once it is complete.
  mkdirSync(hosts, { recursive: true });
  const partial = mkdtempSync(`${folder}-partial-`);
  try {
    writeFiles(partial, { 'package.json': manifest });
    await npmInstall(partial);
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

/**
 * Resolves to the folder of a new project with one of HOSTS, the tarball, the files of
 * tests/package/app, and `files`. npm holds the tarball to its peer range here.
 */
async function projectWith(host, files = {}) {
  const folder = mkdtempSync(scratch(`${host}-`));
  cpSync(await installHost(host), folder, { recursive: true, verbatimSymlinks: true });
  cpSync(join(__dirname, '../../package/app'), folder, { recursive: true });
  writeFiles(folder, files);
  await npmInstall(folder, tarball());
  return folder;
}

module.exports = { installHost, projectWith, SLOW };

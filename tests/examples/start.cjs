// Runs what `npm start` runs once it has built, as npm would from a folder of each test's own.
const { spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const MAIN = join(__dirname, '../../examples/main.mjs');

function useStart() {
  let folder;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'start-'))));
  afterEach(() => rmSync(folder, { recursive: true }));
  return {
    inFolder: (...parts) => join(folder, ...parts),
    start: (...args) =>
      spawnSync(process.execPath, [MAIN, ...args], {
        encoding: 'utf8',
        env: { ...process.env, INIT_CWD: folder },
      }),
  };
}

module.exports = { useStart };

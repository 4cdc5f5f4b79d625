// On x86 without VNNI the relaxed dot product saturates. V8 can be told to do without it.
const { execFileSync } = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const { build } = require('../support/builds.cjs');

const script = `
  const { load } = require('tfjs-wasm-kernels/module');
  const { takePathCounts } = require('../../fixtures/paths.cjs');
  const { matMulCase, sumsOf } = require('../kernels/integer-reference.cjs');
  load({ build: process.argv[1], threads: 1 }).then((bare) => {
    const geometry = { batch: 1, rows: 13, depth: 256, columns: 19, transposeB: false };
    const given = matMulCase({ geometry, dtypes: ['uint8', 'int8'], zeros: [1, 0], seed: 1 });
    const wrong = sumsOf(bare, given).filter((sum, i) => sum !== given.sums[i]).length;
    console.log(JSON.stringify({ wrong, paths: Object.keys(takePathCounts(bare.wasm)) }));
    bare.dispose();
  });`;

const outcomeWith = (...flags) =>
  JSON.parse(execFileSync(process.execPath, [...flags, '-e', script, build], { cwd: __dirname }));

const isX86 = process.arch === 'x64';
const hasVnni = () =>
  existsSync('/proc/cpuinfo') && /\bavx_vnni\b/.test(readFileSync('/proc/cpuinfo', 'utf8'));
const pathFor = (isExact) =>
  isExact && build.startsWith('relaxed') ? 'integer/byte dots' : 'integer/short dots';

test('the probe takes it only where it is exact', () => {
  const [usual, without] = [
    outcomeWith(),
    outcomeWith('--no-enable-avx-vnni', '--no-enable-avx-vnni-int8'),
  ];
  expect([usual.wrong, without.wrong]).toEqual([0, 0]);
  expect(usual.paths).toContain(pathFor(!isX86 || hasVnni()));
  expect(without.paths).toContain(pathFor(!isX86));
});

// Takes a photo through our backend and through the incumbent, and writes a contact sheet.
import { fork } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { formatNumber, formatThreads } from '../timing.mjs';
import { readPhoto } from './photo.cjs';
import { drawSheet } from './sheet.mjs';

const OURS = 'tfjs-wasm-kernels';
const INCUMBENT = '@tensorflow/tfjs-backend-wasm';
const DEFAULT_PHOTO = new URL(
  '../../node_modules/@upscalerjs/esrgan-slim/assets/fixture.png',
  import.meta.url,
);

function readArguments() {
  const { values, positionals } = parseArgs({
    options: { out: { type: 'string', default: 'contact-sheet.png' } },
    allowPositionals: true,
  });
  if (positionals.length > 1) throw new Error('give one photo: npm start -- PHOTO [--out FILE]');
  // npm runs scripts in the package's folder, and paths are meant from where it was called.
  const fromCaller = (path) => resolve(process.env.INIT_CWD ?? '', path);
  return {
    path: fromCaller(positionals[0] ?? fileURLToPath(DEFAULT_PHOTO)),
    out: fromCaller(values.out),
  };
}

const compute = (backendPackage, pixels) =>
  new Promise((resolve, reject) => {
    fork(new URL('compute.mjs', import.meta.url), { serialization: 'advanced' })
      .on('message', resolve)
      .on('close', () => reject(new Error(`${backendPackage} failed; its reason is above`)))
      .send({ backendPackage, pixels });
  });

const sizeOf = ({ width, height }) => `${width}×${height}`;

const formatMs = (ms) => (ms === undefined ? '' : `${formatNumber(ms)} ms`);

/** Our eager and compiled times, the incumbent's, and its ratio to our last, as text. */
const comparison = ({ ms, compiledMs }, theirs) => [
  ...[ms, compiledMs, theirs.ms].map(formatMs),
  `${formatNumber(theirs.ms / (compiledMs ?? ms))}×`,
];

function printRow(title, cells, remark = '') {
  console.log(
    `${title.padEnd(34)}${cells.map((cell) => cell.padStart(11)).join('')}  ${remark}`.trimEnd(),
  );
}

async function makeContactSheet(beforeComputing) {
  const { path, out } = readArguments();
  const photo = await readPhoto(path);
  await beforeComputing?.();
  console.log(`Photo: ${path}, ${sizeOf(photo.original)}, working size ${sizeOf(photo)}`);

  const { panels, info } = await compute(OURS, photo);
  const conditions = `${info.build}, ${formatThreads(info.threads)}`;
  console.log(`Build: ${conditions}\nIncumbent: ${INCUMBENT}, which has one thread in Node\n`);
  const theirs = (await compute(INCUMBENT, photo)).panels;

  printRow('', ['eager', 'compiled', 'incumbent', 'speed-up']);
  const captioned = panels.map((panel, i) => {
    if (panel.ms === undefined) return { ...panel, captions: [`${sizeOf(panel.pixels)} pixels`] };
    const [eager, compiled, theirTime, ratio] = comparison(panel, theirs[i]);
    printRow(panel.title, [eager, compiled, theirTime, ratio], panel.remark);
    const times = `${compiled || eager} against ${theirTime}: ${ratio}`;
    return { ...panel, captions: panel.remark ? [times, panel.remark] : [times] };
  });
  const subheading = `${conditions}. Times are against those of ${INCUMBENT}, on one thread.`;
  await writeFile(out, await drawSheet(OURS, subheading, captioned));
  console.log(`\nWrote ${out}`);
}

/** `beforeComputing` runs once the photo has proved readable: `npm start` builds there. */
export async function main(beforeComputing) {
  try {
    await makeContactSheet(beforeComputing);
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}

if (import.meta.main) await main();

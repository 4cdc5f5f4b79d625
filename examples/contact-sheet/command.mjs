// Takes a photo through our backend and through the incumbent, and writes a contact sheet.
import { fork } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { formatMs, formatNumber, formatThreads } from '../text.mjs';
import { readPhoto } from './photo.cjs';
import { drawSheet } from './sheet.mjs';

const OURS = 'tfjs-wasm-kernels';
const INCUMBENT = '@tensorflow/tfjs-backend-wasm';
const DEFAULT_PHOTO = new URL(
  '../../node_modules/@upscalerjs/esrgan-slim/assets/fixture.png',
  import.meta.url,
);

/** A file that can be read, but is no image, may have been meant as a model. */
function mentionModels(error) {
  if (!error.cause.code) error.message += ". A model's name ends in .onnx, .tflite or .json";
  throw error;
}

const compute = (backendPackage, pixels) =>
  new Promise((resolve, reject) => {
    fork(new URL('compute.mjs', import.meta.url), { serialization: 'advanced' })
      .on('message', resolve)
      .on('close', () => reject(new Error(`${backendPackage} failed; its reason is above`)))
      .send({ backendPackage, pixels });
  });

const sizeOf = ({ width, height }) => `${width}×${height}`;

/** Our eager and compiled times, the incumbent's, and its ratio to our last, as text. */
const comparison = ({ ms, compiledMs }, theirs) => [
  ...[ms, compiledMs, theirs.ms].map((each) => (each === undefined ? '' : formatMs(each))),
  `${formatNumber(theirs.ms / (compiledMs ?? ms))}×`,
];

function printRow(title, cells, remark = '') {
  console.log(
    `${title.padEnd(34)}${cells.map((cell) => cell.padStart(11)).join('')}  ${remark}`.trimEnd(),
  );
}

export async function makeContactSheet(
  { path = fileURLToPath(DEFAULT_PHOTO), out },
  beforeComputing,
) {
  const photo = await readPhoto(path).catch(mentionModels);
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

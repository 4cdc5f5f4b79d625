// Face landmarks by MediaPipe's networks: BlazeFace finds the face, and Face Mesh puts 468 points on it.
import * as tf from '@tensorflow/tfjs-core';
import { crop, frameOf, toFrame, transformOf, wholeFrame } from './region.mjs';

const DETECTOR_SIZE = 128;
const MESH_SIZE = 192;
/** Face Mesh was trained on faces with a quarter of their size to spare on each side. */
const MARGIN = 1.5;

/** The detector makes a guess at each of these points: several for each cell of two grids. */
const ANCHORS = [
  { cells: 16, each: 2 },
  { cells: 8, each: 6 },
].flatMap(({ cells, each }) =>
  Array.from({ length: cells * cells * each }, (_, i) => {
    const cell = Math.floor(i / each);
    return [cell % cells, Math.floor(cell / cells)].map((index) => (index + 0.5) / cells);
  }),
);

/** The upright square around the best of the detector's guesses, which `searched` a region. */
function faceRegion(guesses, searched) {
  const length = guesses.length / ANCHORS.length;
  let best = 0;
  for (let i = 1; i < ANCHORS.length; i++)
    if (guesses[i * length] > guesses[best * length]) best = i;
  const [, dx, dy, width, height, rightEyeX, rightEyeY, leftEyeX, leftEyeY] = guesses
    .slice(best * length, (best + 1) * length)
    .map((pixels) => pixels / DETECTOR_SIZE);
  const [x, y] = toFrame(searched, ANCHORS[best][0] + dx, ANCHORS[best][1] + dy);
  const side = MARGIN * Math.max(width, height) * searched.side;
  return { x, y, side, angle: Math.atan2(leftEyeY - rightEyeY, leftEyeX - rightEyeX) };
}

/** Returns a function from ImageData to `{points, lines}`. It does the same work with no face. */
export function faceTracker([detector, mesh], compile) {
  const detect = compile((frame, transform) =>
    detector.execute(tf.sub(tf.div(crop(frame, transform, DETECTOR_SIZE), 127.5), 1)),
  );
  const fitMesh = compile((frame, transform) =>
    mesh.execute(tf.div(crop(frame, transform, MESH_SIZE), 255), ['Identity_1', 'Identity_2']),
  );
  return (pixels) => {
    const frame = frameOf(pixels);
    const searched = wholeFrame(pixels);
    const guesses = detect(frame, transformOf(searched, DETECTOR_SIZE)).dataSync();
    const face = faceRegion(guesses, searched);
    const outputs = fitMesh(frame, transformOf(face, MESH_SIZE));
    const [[confidence], xyz] = outputs.map((output) => output.dataSync());
    const points = Array.from({ length: xyz.length / 3 }, (_, i) =>
      toFrame(face, xyz[3 * i] / MESH_SIZE, xyz[3 * i + 1] / MESH_SIZE),
    );
    return { points: confidence > 0.5 ? points : [], lines: [] };
  };
}

// Face landmarks by MediaPipe's networks: BlazeFace finds faces, and Face Mesh puts 468 points on each.
import * as tf from '@tensorflow/tfjs-core';
import { crop, frameOf, tilesOf, toFrame, transformOf, wholeFrame } from './region.mjs';

const MESH_SIZE = 192;
/** Face Mesh was trained on faces with a quarter of their size to spare on each side. */
const MARGIN = 1.5;
/** As a logit. It is lenient, since Face Mesh has the last word on each guess. */
const LEAST_SCORE = -0.8;
const MOST_FACES = 32;

/** A detector makes `each` guesses at the centre of every cell of a grid. */
const anchorsOf = (cells, each) =>
  Array.from({ length: cells * cells * each }, (_, i) => {
    const cell = Math.floor(i / each);
    return [cell % cells, Math.floor(cell / cells)].map((index) => (index + 0.5) / cells);
  });

const NEAR = { size: 128, anchors: [...anchorsOf(16, 2), ...anchorsOf(8, 6)] };
const FAR = { size: 192, anchors: anchorsOf(48, 1), output: 'Identity' };

/** The upright square around each likely one of a detector's guesses, which `searched` a region. */
function faceRegions(guesses, { size, anchors }, searched) {
  const length = guesses.length / anchors.length;
  return anchors.flatMap(([across, down], i) => {
    const score = guesses[i * length];
    if (score < LEAST_SCORE) return [];
    const [dx, dy, width, height, rightEyeX, rightEyeY, leftEyeX, leftEyeY] = guesses
      .slice(i * length + 1, (i + 1) * length)
      .map((pixels) => pixels / size);
    const [x, y] = toFrame(searched, across + dx, down + dy);
    const side = MARGIN * Math.max(width, height) * searched.side;
    return { score, x, y, side, angle: Math.atan2(leftEyeY - rightEyeY, leftEyeX - rightEyeX) };
  });
}

const isSameFace = (a, b) =>
  Math.hypot(a.x - b.x, a.y - b.y) < Math.max(a.side, b.side) / MARGIN / 2;

function bestOfEachFace(regions) {
  const kept = [];
  for (const region of regions.toSorted((a, b) => b.score - a.score)) {
    if (!kept.some((other) => isSameFace(region, other))) kept.push(region);
  }
  return kept.slice(0, MOST_FACES);
}

function faceFinder(network, kind, compile) {
  const detect = compile((frame, transform) =>
    network.execute(tf.sub(tf.div(crop(frame, transform, kind.size), 127.5), 1), kind.output),
  );
  return (frame, searched) =>
    faceRegions(detect(frame, transformOf(searched, kind.size)).dataSync(), kind, searched);
}

/** Returns a function from ImageData to `{points, lines}` for each face. */
export function faceTracker([near, far, mesh], compile) {
  // One detector misses a face across the room, and the other one that fills the frame.
  const [findNear, findFar] = [faceFinder(near, NEAR, compile), faceFinder(far, FAR, compile)];
  const fitMesh = compile((frame, transform) =>
    mesh.execute(tf.div(crop(frame, transform, MESH_SIZE), 255), ['Identity_1', 'Identity_2']),
  );
  function landmarksIn(frame, face) {
    const outputs = fitMesh(frame, transformOf(face, MESH_SIZE));
    const [[confidence], xyz] = outputs.map((output) => output.dataSync());
    const points = Array.from({ length: xyz.length / 3 }, (_, i) =>
      toFrame(face, xyz[3 * i] / MESH_SIZE, xyz[3 * i + 1] / MESH_SIZE),
    );
    return confidence > 0.5 ? [{ points, lines: [] }] : [];
  }
  return (pixels) => {
    const frame = frameOf(pixels);
    const whole = wholeFrame(pixels);
    const distant = [whole, ...tilesOf(pixels)].flatMap((region) => findFar(frame, region));
    const faces = bestOfEachFace([...findNear(frame, whole), ...distant]);
    return faces.flatMap((face) => landmarksIn(frame, face));
  };
}

// Body pose by MoveNet Lightning, which finds the 17 joints of one person.
import * as tf from '@tensorflow/tfjs-core';
import { crop, frameOf, toFrame, transformOf, wholeFrame } from './region.mjs';

const SIZE = 192;
const LEAST_CONFIDENCE = 0.3;
/** The network finds a stray joint or two in most things. A head with its shoulders has seven. */
const FEWEST_JOINTS = 5;

// Chains of joints, by their indices in the output.
const HEAD = [3, 1, 0, 2, 4];
const ARMS = [9, 7, 5, 6, 8, 10];
const LEGS = [15, 13, 11, 12, 14, 16];
const SIDES = [
  [5, 11],
  [6, 12],
];
const BONES = [HEAD, ARMS, LEGS, ...SIDES].flatMap((chain) =>
  chain.slice(1).map((joint, i) => [chain[i], joint]),
);

/** Returns a function from ImageData to a list of one `{points, lines}`, or of none. */
export function poseTracker([network], compile) {
  const findJoints = compile((frame, transform) =>
    network.execute(tf.cast(crop(frame, transform, SIZE), 'int32')),
  );
  return (pixels) => {
    const region = wholeFrame(pixels);
    const [[found]] = findJoints(frameOf(pixels), transformOf(region, SIZE)).arraySync();
    const joints = found.map(
      ([y, x, confidence]) => confidence >= LEAST_CONFIDENCE && toFrame(region, x, y),
    );
    const points = joints.filter(Boolean);
    const lines = BONES.map((bone) => bone.map((i) => joints[i])).filter((ends) =>
      ends.every(Boolean),
    );
    return points.length < FEWEST_JOINTS ? [] : [{ points, lines }];
  };
}

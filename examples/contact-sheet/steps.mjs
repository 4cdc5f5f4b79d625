// The panels of the contact sheet. `run` is what is timed, and `show` makes a picture of its result.
// Where it takes an `input`, it is timed compiled as well.
import * as tf from '@tensorflow/tfjs-core';
import * as effects from '../effects.mjs';
import { disc, drawElement, ring } from '../elements.mjs';

const DETAIL_SIZE = 96;
const LEARNING_STEPS = 60;

/** The middle of a photo, or the same part of one that was enlarged by `scale`. */
function detail(photo, scale = 1) {
  const sides = photo.shape.slice(1, 3).map((side) => side / scale);
  const sizes = sides.map((side) => Math.min(side, DETAIL_SIZE));
  const starts = sides.map((side, i) => Math.floor((side - sizes[i]) / 2));
  const scaled = (lengths) => lengths.map((length) => length * scale);
  return tf.slice(photo, [0, ...scaled(starts), 0], [1, ...scaled(sizes), -1]);
}

function learning(photo) {
  const hidden = tf.tensor(drawElement(7, ring(3)));
  const example = tf.image.resizeNearestNeighbor(photo, detail(photo).shape.slice(1, 3));
  // In a tiny photo, the ring may cover no pixel at all.
  const dilated = tf.relu(effects.dilate(example, hidden));
  return {
    title: 'Hidden element, and as learnt back',
    run: () => effects.learnElement(example, dilated, 7, LEARNING_STEPS),
    show({ filter }) {
      // A tap that lost a tenth of the range hardly ever wins, so it is drawn black.
      const learnt = tf.add(tf.mul(filter, 10), 1);
      return tf.reshape(tf.concat([hidden, tf.fill([7, 1], 0.3), learnt], 1), [1, 7, 15, 1]);
    },
    describe: ({ errorBefore, errorAfter }) =>
      `error ${errorBefore.toExponential(1)} to ${errorAfter.toExponential(1)} in ${LEARNING_STEPS} steps`,
    pixelated: true,
  };
}

export function steps(photo, network) {
  const radius = Math.max(2, Math.round(Math.max(...photo.shape) / 128));
  const size = 2 * radius + 1;
  const element = tf.tensor(drawElement(size, disc(radius)));
  const crop = detail(photo);
  return [
    { title: 'Photo', show: () => photo },
    {
      title: `Dilation by a ${size}×${size} disc`,
      input: photo,
      run: (x) => effects.dilate(x, element),
    },
    {
      title: `Erosion by a ${size}×${size} disc`,
      input: photo,
      run: (x) => effects.erode(x, element),
    },
    { title: 'Edges by fused depthwise filters', input: photo, run: effects.edges },
    { title: 'Detail of the photo', show: () => crop, pixelated: true },
    {
      title: 'Enlarged 2× through DepthToSpace',
      input: photo,
      run: effects.enlarge,
      show: (enlarged) => detail(enlarged, 2),
      pixelated: true,
    },
    {
      title: 'Detail enlarged 2× by esrgan-slim',
      input: crop,
      run: (x) => effects.upscale(x, network),
      pixelated: true,
    },
    learning(photo),
  ];
}

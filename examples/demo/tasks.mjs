// What a worker can compute. A task takes a job, and returns `run`, which is what gets timed, and
// `present`, which turns its result into `{pixels}` to show or an `{overlay}` to draw on the input.
import * as tf from '@tensorflow/tfjs-core';
import * as effects from '../effects.mjs';
import { faceTracker } from './models/face.mjs';
import { loadGraphs, loadUpscaler } from './models/networks.mjs';
import { poseTracker } from './models/pose.mjs';

/** A whole frame is timed, from its bytes to the points. */
const tracking = (track) => (job) => ({
  run: () => track(job.pixels),
  present: (overlay) => ({ overlay }),
});

const filtering = (effect) => (job) => {
  const photo = effects.fromPixels(job.pixels);
  const element = tf.tensor(job.element);
  return {
    run: () => effect(photo, element),
    present: (result) => ({ pixels: effects.toPixels(result) }),
  };
};

/** Resolves to the task for a choice of the menu. `compile` is given each function of tensors. */
export async function loadTask(name, compile) {
  switch (name) {
    case 'face':
      return tracking(
        faceTracker(await loadGraphs('facemesh-detection-short', 'facemesh'), compile),
      );
    case 'pose':
      return tracking(poseTracker(await loadGraphs('movenet-lightning'), compile));
    case 'upscale': {
      const network = await loadUpscaler();
      return filtering(compile((photo) => effects.upscale(photo, network)));
    }
    default:
      return filtering(compile(effects[name]));
  }
}

// What a worker can compute. A task takes a job, and returns `run`, which is what gets timed, and
// `present`, which turns its result into `{pixels}` to show or an `{overlay}` to draw on the input.
// Its `inputs` are tensors to dispose of after the job.
import * as tf from '@tensorflow/tfjs-core';
import * as effects from '../../effects.mjs';
import { faceTracker } from './networks/face.mjs';
import { loadGraphs, loadUpscaler } from './networks/load.mjs';
import { poseTracker } from './networks/pose.mjs';

/** A whole frame is timed, from its bytes to the points. */
const tracking = (track) => (job) => ({
  run: () => track(job.pixels),
  present: (overlay) => ({ overlay }),
});

const filtering = (effect) => (job) => {
  const photo = tf.tidy(() => effects.fromPixels(job.pixels));
  const element = tf.tensor(job.element);
  return {
    inputs: [photo, element],
    run: () => effect(photo, element),
    present: (result) => ({ pixels: effects.toPixels(result) }),
  };
};

/** Resolves to the task for a choice of the menu. `compile` is given each function of tensors. */
export async function loadTask(name, compile) {
  switch (name) {
    case 'face': {
      const names = ['facemesh-detection-short', 'facemesh-detection-full', 'facemesh'];
      return tracking(faceTracker(await loadGraphs(...names), compile));
    }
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

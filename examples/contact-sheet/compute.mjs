// Runs the steps on one backend, in a process of its own, because both call themselves 'wasm'.
import { once } from 'node:events';
import * as tf from '@tensorflow/tfjs-core';
import { loadLayersModel } from '@tensorflow/tfjs-layers';
import { loadModel } from '../../bench/models.cjs';
import { fromPixels, toPixels } from '../effects.mjs';
import { timeEffect } from '../timing.mjs';
import { steps } from './steps.mjs';

const BUDGET_MS = 250;

function makePanel({ run, show = (result) => result, describe, ...panel }) {
  const result = run?.(); // Also the warm-up.
  const ms = run && timeEffect(run, BUDGET_MS);
  return { ...panel, pixels: toPixels(show(result)), remark: describe?.(result), ms };
}

const [{ backendPackage, pixels }] = await once(process, 'message');
const backend = await import(backendPackage);
if (!(await tf.setBackend('wasm'))) process.exit(1); // tf.js has said why.

const network = await loadModel(
  { loadLayersModel },
  '@upscalerjs/esrgan-slim/models/x2/model.json',
);
const panels = steps(fromPixels(pixels), network).map((step) => tf.tidy(() => makePanel(step)));
process.send({ panels, info: backend.getBuildInfo?.() }, () => process.disconnect());

// Runs the steps on one backend, in a process of its own, because both call themselves 'wasm'.
import { once } from 'node:events';
import * as tf from '@tensorflow/tfjs-core';
import { loadLayersModel } from '@tensorflow/tfjs-layers';
import { loadModel } from '../../fixtures/models.cjs';
import { fromPixels, toPixels } from '../effects.mjs';
import { timeEffect } from '../timing.mjs';
import { steps } from './steps.mjs';

const BUDGET_MS = 250;

/** Two calls record, and a third prepares the plan. */
function timeCompiled(compiled, input) {
  for (let call = 0; call < 3; call++) compiled(input).dispose();
  const ms = timeEffect(() => compiled(input), BUDGET_MS);
  compiled.dispose();
  return ms;
}

function makePanel({ input, run, show = (result) => result, describe, ...panel }, compile) {
  const result = run?.(input); // Also the warm-up.
  const ms = run && timeEffect(() => run(input), BUDGET_MS);
  const compiledMs = input && compile && timeCompiled(compile(run), input);
  return { ...panel, pixels: toPixels(show(result)), remark: describe?.(result), ms, compiledMs };
}

const [{ backendPackage, pixels }] = await once(process, 'message');
const backend = await import(backendPackage);
if (!(await tf.setBackend('wasm'))) process.exit(1); // tf.js has said why.

const network = await loadModel(
  { loadLayersModel },
  '@upscalerjs/esrgan-slim/models/x2/model.json',
);
const panels = steps(fromPixels(pixels), network).map((step) =>
  tf.tidy(() => makePanel(step, backend.compile)),
);
process.send({ panels, info: backend.getBuildInfo?.() }, () => process.disconnect());

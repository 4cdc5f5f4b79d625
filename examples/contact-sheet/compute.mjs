// Runs the steps on one backend, in a process of its own, because both call themselves 'wasm'.
import { once } from 'node:events';
import * as tf from '@tensorflow/tfjs-core';
import { loadLayersModel } from '@tensorflow/tfjs-layers';
import { loadModel } from '../../fixtures/models.cjs';
import { fromPixels, toPixels } from '../effects.mjs';
import { RUNS_TO_COMPILE, timeRuns } from '../timing.mjs';
import { steps } from './steps.mjs';

const BUDGET_MS = 250;

const time = (run, warmUps) =>
  timeRuns(() => tf.tidy(() => void run()), { budgetMs: BUDGET_MS, warmUps });

async function timeCompiled(compiled, input) {
  const ms = await time(() => compiled(input), RUNS_TO_COMPILE);
  compiled.dispose();
  return ms;
}

async function makePanel({ input, run, show = (result) => result, describe, ...panel }, compile) {
  tf.tidy(() => {
    const result = run?.(input); // Also the warm-up.
    Object.assign(panel, { pixels: toPixels(show(result)), remark: describe?.(result) });
  });
  const ms = run && (await time(() => run(input)));
  const compiledMs = input && compile && (await timeCompiled(compile(run), input));
  return { ...panel, ms, compiledMs };
}

const [{ backendPackage, pixels }] = await once(process, 'message');
const backend = await import(backendPackage);
if (!(await tf.setBackend('wasm'))) process.exit(1); // tf.js has said why.

const network = await loadModel(
  { loadLayersModel },
  '@upscalerjs/esrgan-slim/models/x2/model.json',
);
const panels = [];
for (const step of steps(fromPixels(pixels), network)) {
  panels.push(await makePanel(step, backend.compile));
}
process.send({ panels, info: backend.getBuildInfo?.() }, () => process.disconnect());

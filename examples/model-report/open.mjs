// Opens a model of any format as `{info, inputs, outputs, run, profile}`, much as `loadModel` does.
// Its `files` are `{name, source, externalData, read}`: the second and third are for `loadModel`,
// and `read(path)` resolves to the bytes of the file that the model calls so, or of the model itself.
import { RUNS_TO_COMPILE } from '../timing.mjs';
import { formatOf, TFJS } from './formats.mjs';

/** The op that leads each line of a step. A step has several lines if they run in bands. */
function opOf(step) {
  const ops = Array.from(step.matchAll(/^.*? = (\w+)/gm), ([, op]) => op);
  return ops.length > 1 ? `${[...new Set(ops)].sort().join(' + ')}, in bands` : ops[0];
}

async function openFile({ source, externalData }) {
  const { loadModel } = await import('tfjs-wasm-kernels/model');
  const model = await loadModel(source, { externalData });
  const profile = (feeds) => model.profile(feeds).map(({ step, ms }) => ({ op: opOf(step), ms }));
  return { ...model, profile };
}

async function openCompiled(files) {
  const { MODEL_PACKAGES, openTfjs } = await import('./tfjs.mjs');
  const { compileModels, extendOps, getBuildInfo } = await import('tfjs-wasm-kernels');
  extendOps(MODEL_PACKAGES);
  compileModels(MODEL_PACKAGES);
  const model = await openTfjs(files);
  return { ...model, info: getBuildInfo(), isCompiled: true, warmUps: RUNS_TO_COMPILE };
}

export const openModel = (files) =>
  formatOf(files.name) === TFJS ? openCompiled(files) : openFile(files);

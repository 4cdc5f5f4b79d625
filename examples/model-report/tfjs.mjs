// Opens a model.json on whichever backend is called 'wasm'. open.mjs describes the arguments.
import { GraphModel, loadGraphModel, registerOp } from '@tensorflow/tfjs-converter';
import * as tf from '@tensorflow/tfjs-core';
import { LayersModel, loadLayersModel } from '@tensorflow/tfjs-layers';
import { refuseUnknownLayers, refuseUnknownOps } from './tfjs-lacks.mjs';

export const MODEL_PACKAGES = { GraphModel, LayersModel, registerOp };

function parse(bytes) {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (cause) {
    throw new Error(`The file is no model: it is not JSON (${cause.message})`, { cause });
  }
}

async function readArtifacts({ read }) {
  const json = parse(await read());
  if (!json?.modelTopology) throw new Error('The file is no model: it has no modelTopology');
  const readShard = async (path) => new Uint8Array(await read(path)).buffer;
  // Without its optimizer and its loss, which a run does not need and which may be unknown.
  return tf.io.getModelArtifactsForJSON({ ...json, trainingConfig: null }, async (groups) => [
    tf.io.getWeightSpecs(groups),
    await Promise.all(groups.flatMap(({ paths }) => paths).map(readShard)),
  ]);
}

async function load(loader, artifacts) {
  try {
    return await loader(tf.io.fromMemory(artifacts));
  } catch (cause) {
    const message = `TensorFlow.js cannot load this model, or its weights: ${cause.message}`;
    throw new Error(message, { cause });
  }
}

const portsOf = (names, specs) =>
  specs.map(({ dtype, shape }, i) => ({
    name: names[i],
    dtype,
    shape: shape?.map((size) => (size === null || size < 0 ? '' : size)),
  }));

async function openGraph(artifacts) {
  const model = await load(loadGraphModel, artifacts);
  refuseUnknownOps(model);
  let method = 'execute';
  function predict(inputs) {
    try {
      return model[method](inputs);
    } catch (error) {
      // Only by this refusal does a graph say that it has control flow.
      if (method !== 'execute' || !error.message.includes('executeAsync')) throw error;
      method = 'executeAsync';
      return predict(inputs);
    }
  }
  const isFed = ({ name }) => model.modelSignature?.inputs?.[name]?.resourceId == null;
  return {
    inputs: portsOf(model.inputNodes, model.inputs).filter(isFed),
    outputs: model.outputNodes.map((name) => ({ name })),
    predict,
  };
}

async function openLayers(artifacts) {
  refuseUnknownLayers(artifacts.modelTopology);
  const model = await load(loadLayersModel, artifacts);
  if (!model.built) model.build(); // Only then has a sequential model names for its ports.
  return {
    inputs: portsOf(model.inputNames, model.inputs),
    outputs: portsOf(model.outputNames, model.outputs),
    predict: (inputs) => model.predict(inputs),
  };
}

export async function openTfjs(files) {
  const artifacts = await readArtifacts(files);
  if (!(await tf.setBackend('wasm'))) throw new Error('Its WebAssembly did not load.');
  const open = artifacts.modelTopology.node ? openGraph : openLayers;
  const { inputs, outputs, predict } = await open(artifacts);

  /** From typed arrays to typed arrays, like a run of any other format. */
  async function run(feeds) {
    const given = inputs.map(({ name, dtype }) =>
      tf.tensor(feeds[name].data, feeds[name].shape, dtype),
    );
    const result = await predict(given);
    const tensors = result instanceof tf.Tensor ? [result] : Object.values(result);
    const results = tensors.map((tensor, i) => [
      outputs[i].name,
      { dtype: tensor.dtype, shape: tensor.shape, data: tensor.dataSync() },
    ]);
    tf.dispose([given, tensors]);
    return Object.fromEntries(results);
  }

  async function profile(feeds) {
    const { kernels } = await tf.profile(async () => void (await run(feeds)));
    // It also lists a function with a custom gradient, whose time is that of the kernels inside.
    return kernels
      .filter(({ name }) => tf.getKernel(name, 'wasm'))
      .map(({ name, kernelTimeMs }) => ({ op: name, ms: kernelTimeMs }));
  }
  return { inputs, outputs, run, profile };
}

/** Apart from read.ts, so that onnxruntime's interface need not bundle the other format's reader. */
import type { Files } from '../files.js';
import type { Network } from '../graph/graph.js';
import { findImpostor, isTflite, OF_MODELS, OF_WEIGHTS } from './impostors.js';
import { readOnnx } from './onnx/reader.js';

async function readWeights(files: Files, path: string): Promise<Uint8Array> {
  const bytes = await files.readExternal(path);
  const impostor = findImpostor(bytes, OF_WEIGHTS);
  if (impostor) throw new Error(`The file "${path}" holds no weights: it is ${impostor}`);
  return bytes;
}

/** `given` are the bytes of the model's own file, if they have been read. */
export async function readOnnxFile(files: Files, given?: Uint8Array): Promise<Network> {
  const bytes = given ?? (await files.readModel());
  if (isTflite(bytes))
    throw new Error('The file is a TFLite model, which loadModel of tfjs-wasm-kernels/model runs');
  const impostor = findImpostor(bytes, OF_MODELS);
  if (impostor) throw new Error(`The file is no model: it is ${impostor}`);
  return readOnnx(bytes, (path) => readWeights(files, path));
}

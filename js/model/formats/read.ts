/** Tells a file's format from its bytes, and has it read. */
import type { Files } from '../files.js';
import type { Network } from '../graph/graph.js';
import { findImpostor, OF_MODELS, OF_WEIGHTS } from './impostors.js';
import { readOnnx } from './onnx/reader.js';

async function readWeights(files: Files, path: string): Promise<Uint8Array> {
  const bytes = await files.readExternal(path);
  const impostor = findImpostor(bytes, OF_WEIGHTS);
  if (impostor) throw new Error(`The file "${path}" holds no weights: it is ${impostor}`);
  return bytes;
}

export async function readNetwork(files: Files): Promise<Network> {
  const bytes = await files.readModel();
  const impostor = findImpostor(bytes, OF_MODELS);
  if (impostor) throw new Error(`The file is no model: it is ${impostor}`);
  return readOnnx(bytes, (path) => readWeights(files, path));
}

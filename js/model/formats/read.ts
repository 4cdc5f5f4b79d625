/** Tells a file's format from its bytes, and has it read. */
import type { Files } from '../files.js';
import type { Network } from '../graph/graph.js';
import { isTflite } from './impostors.js';
import { readOnnxFile } from './read-onnx.js';
import { readTflite } from './tflite/reader.js';

export async function readNetwork(files: Files, signature?: string): Promise<Network> {
  const bytes = await files.readModel();
  if (isTflite(bytes)) return readTflite(bytes, signature);
  if (signature !== undefined) throw new Error('Only a TFLite model has signatures');
  return readOnnxFile(files, bytes);
}

/** Tells a file's format from its bytes, and has it read. */
import type { Files } from '../files.js';
import type { Network } from '../graph/graph.js';
import { readOnnx } from './onnx/reader.js';

/** What people get in place of a model, by how it starts. */
const IMPOSTORS: [RegExp, string][] = [
  [/^$/, 'it is empty'],
  [/^\s*<[!?a-z]/i, 'it is an HTML or XML page, as a server sends for a wrong address'],
  [/^version https:\/\/git-lfs/, 'it is a Git LFS pointer. Run `git lfs pull` to get the model'],
  [/^\s*\{\s*"/, 'it is JSON'],
  [/^PK/, 'it is a zip archive, such as a PyTorch or Keras checkpoint'],
  [
    /^....ORTM/s,
    "it is in onnxruntime's own .ort format. Use the .onnx file that it was made from",
  ],
];

export async function readNetwork(files: Files): Promise<Network> {
  const bytes = await files.readModel();
  const start = new TextDecoder().decode(bytes.slice(0, 256));
  const impostor = IMPOSTORS.find(([pattern]) => pattern.test(start));
  if (impostor) throw new Error(`The file is no model: ${impostor[1]}`);
  return readOnnx(bytes, (path) => files.readExternal(path));
}

// Sorts out the files that a visitor has dropped.
import { formatOf, TFJS } from '../../model-report/formats.mjs';

/** Other JSON files, such as a tokenizer's, often lie beside a model. */
export function findModel(files) {
  const named = files.filter(({ name }) => formatOf(name));
  const likeliest = [
    named.filter(({ name }) => formatOf(name) !== TFJS),
    named.filter(({ name }) => name === 'model.json'),
    named,
  ].find((models) => models.length > 0);
  if (!likeliest) throw new Error('There is no .onnx, .tflite or model.json among these files.');
  if (likeliest.length > 1) throw new Error('There are several models here. Give one at a time.');
  return likeliest[0];
}

export const askFor = (path) =>
  new Error(`The model's weights are in "${path}". Add that file, or give it with the model.`);

/** As model-report/open.mjs takes them. A page learns no file's folder, so only names must match. */
export function modelFiles(files) {
  const model = findModel(files);
  async function read(path = model.name) {
    const file = files.find(({ name }) => name === path.split('/').at(-1));
    if (!file) throw askFor(path);
    return new Uint8Array(await file.arrayBuffer());
  }
  const others = files.filter((file) => file !== model);
  const externalData = others.map((file) => ({ path: file.name, data: file }));
  return { name: model.name, source: model, externalData, read };
}

/** What people get in place of a model's files, by how it starts. */
type Impostors = readonly (readonly [RegExp, string])[];

/** Weights may be any bytes, so only a long match tells. */
export const OF_WEIGHTS: Impostors = [
  [
    /^\s*<(!doctype |html[\s>]|\?xml )/i,
    'an HTML or XML page, as a server sends for a wrong address',
  ],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer. Run `git lfs pull` to get the file'],
];

export const OF_MODELS: Impostors = [
  ...OF_WEIGHTS,
  [/^$/, 'empty'],
  [/^\s*<[!a-z]/i, 'HTML or XML'],
  [/^\s*\{\s*"/, 'JSON'],
  [/^PK/, 'a zip archive, such as a PyTorch or Keras checkpoint'],
  [/^....ORTM/s, "in onnxruntime's own .ort format. Use the .onnx file that it was made from"],
];

export function findImpostor(bytes: Uint8Array, impostors: Impostors): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 256)).replace(/^\xef\xbb\xbf/, '');
  return impostors.find(([pattern]) => pattern.test(start))?.[1];
}

/** A flatbuffer names its schema after its first word. */
export const isTflite = (bytes: Uint8Array): boolean =>
  String.fromCharCode(...bytes.subarray(4, 8)) === 'TFL3';

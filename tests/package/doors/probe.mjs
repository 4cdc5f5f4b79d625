// Runs transpose.onnx, on an input that is large enough for two threads, through either door.
const FILE = 'transpose.onnx';
const [rows, columns] = [700, 500];
const values = Float32Array.from({ length: rows * columns }, (_, i) => i);

const isTransposed = (result) =>
  result.length === values.length &&
  result.every((value, i) => value === (i % rows) * columns + Math.floor(i / rows));

export async function probeModel(loadModel, source = FILE) {
  const model = await loadModel(source, { threads: 2 });
  const { y } = model.run({ x: { data: values, shape: [rows, columns] } });
  return { computes: isTransposed(y.data), threads: model.info.threads };
}

export async function probeOnnx(
  { env, InferenceSession, Tensor },
  { proxy = false, source = FILE } = {},
) {
  Object.assign(env.wasm, { numThreads: 2, proxy });
  // So that only a worker can compute.
  if (proxy) delete globalThis.WebAssembly;
  const session = await InferenceSession.create(source);
  const { y } = await session.run({ x: new Tensor('float32', values, [rows, columns]) });
  return { computes: isTransposed(y.data), threads: env.wasm.numThreads };
}

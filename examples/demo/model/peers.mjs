// Each format's own runtime for the web. An opener takes the model's files and our `{build, threads}`,
// and resolves to `{info, run}`. A run goes from typed arrays to typed arrays, as ours does.
import ortScript from 'onnxruntime-web/ort-wasm-simd-threaded.mjs?url';
import ortBinary from 'onnxruntime-web/ort-wasm-simd-threaded.wasm?url';
import { ONNX, TFJS, TFLITE } from '../../model-report/formats.mjs';
import { download, downloaded } from '../download.mjs';

const LITERT_FILES = import.meta.glob(
  ['../../../node_modules/@litertjs/core/wasm/*', '!**/*jspi*'],
  { query: '?url', import: 'default', eager: true, exhaustive: true },
);

const downloadBinary = async (url) => (await download(url, 'Its WebAssembly')).arrayBuffer();

async function openOnnxruntime({ read, externalData }, { threads }) {
  const ort = await downloaded(import('onnxruntime-web/wasm'), 'Its script');
  Object.assign(ort.env.wasm, {
    numThreads: threads,
    wasmPaths: { mjs: ortScript },
    wasmBinary: await downloadBinary(ortBinary),
  });
  const options = { externalData, logSeverityLevel: 3 };
  const session = await ort.InferenceSession.create(await read(), options);
  const entryOf = ([name, { dtype, data, shape }]) => [name, new ort.Tensor(dtype, data, shape)];
  return {
    info: { threads: ort.env.wasm.numThreads },
    run: (feeds) => session.run(Object.fromEntries(Object.entries(feeds).map(entryOf))),
  };
}

/** LiteRT.js has threads only together with relaxed SIMD. */
function litertVariant({ build, threads }) {
  if (!build.includes('relaxed')) return { stem: 'litert_wasm_compat_internal', threads: 1 };
  return { stem: threads > 1 ? 'litert_wasm_threaded_internal' : 'litert_wasm_internal', threads };
}

async function startLitert(stem) {
  const urlOf = (file) => Object.entries(LITERT_FILES).find(([path]) => path.endsWith(file))[1];
  const litert = await downloaded(import('@litertjs/core'), 'Its script');
  const scriptUrl = urlOf(`${stem}.js`);
  const script = await (await download(scriptUrl, 'Its script')).text();
  // It loads that script with importScripts, which a module's worker refuses.
  self.importScripts = () => (0, eval)(script);
  const wasmBinary = await downloadBinary(urlOf(`${stem}.wasm`));
  self.Module = { wasmBinary, mainScriptUrlOrBlob: scriptUrl };
  await litert.loadLiteRt(scriptUrl);
  return litert;
}

async function openLitert({ read }, ourInfo) {
  const { stem, threads } = litertVariant(ourInfo);
  const { loadAndCompile, Tensor } = await startLitert(stem);
  const options = { accelerator: 'wasm', cpuOptions: { numThreads: threads } };
  const model = await loadAndCompile(await read(), options);
  const names = model.getInputDetails().map(({ name }) => name);
  async function run(feeds) {
    // Its names are those of a signature, which need not be the tensors' own.
    const isNamedAlike = names.every((name) => Object.hasOwn(feeds, name));
    const ordered = isNamedAlike ? names.map((name) => feeds[name]) : Object.values(feeds);
    const inputs = ordered.map(({ data, shape }) => new Tensor(data, shape));
    const outputs = await model.run(inputs);
    const results = outputs.map((tensor) => tensor.toTypedArray());
    for (const tensor of [...inputs, ...outputs]) tensor.delete();
    return results;
  }
  return { info: { threads }, run };
}

async function openIncumbent(files, { threads }) {
  const { startIncumbent } = await downloaded(import('../incumbent.mjs'), 'Its script');
  const { openTfjs } = await downloaded(import('../../model-report/tfjs.mjs'), 'Its script');
  const info = await startIncumbent(threads);
  return { ...(await openTfjs(files)), info };
}

export const PEER_OPENERS = {
  [ONNX]: openOnnxruntime,
  [TFLITE]: openLitert,
  [TFJS]: openIncumbent,
};

// The libraries that run model files, behind one interface. Each takes `{bytes, externalData}`, the
// settings and, if it is a peer, the `inputs` and `outputs` that our side found. It resolves to
// `{inputs, outputs, threads, run}`, where `run` takes and gives `{dtype, shape, data}` by name.
const platform = require('./platform.cjs');

const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

async function openSession({ env, InferenceSession, Tensor }, { bytes, externalData }, threads) {
  env.wasm.numThreads = threads;
  const session = await InferenceSession.create(bytes, { externalData, logSeverityLevel: 3 });
  const portOf = ({ name, type, shape }) => ({ name, dtype: type, shape });
  const tensorOf = ({ dtype, data, shape }) => new Tensor(dtype, data, shape);
  const resultOf = ({ type, data, dims }) => ({ dtype: type, data, shape: dims });
  return {
    inputs: session.inputMetadata.map(portOf),
    outputs: session.outputMetadata.map(portOf),
    threads: env.wasm.numThreads,
    run: async (feeds) => mapValues(await session.run(mapValues(feeds, tensorOf)), resultOf),
  };
}

/** Our names for LiteRT's inputs or outputs. Those of a signature are not the tensors' own. */
function namesOf(details, ports) {
  const [theirs, ours] = [details, ports].map((list) => list.map(({ name }) => name));
  return theirs.every((name) => ours.includes(name)) ? theirs : ours;
}

const runtimes = {
  '/onnx': (file, { build, threads }) => openSession(platform.loadOnnxDoor(build), file, threads),

  async '/model'({ bytes, externalData }, { build, threads }) {
    const { loadModel } = await platform.loadModelDoor();
    const { inputs, outputs, info, run } = await loadModel(bytes, { build, threads, externalData });
    return { inputs, outputs, threads: info.threads, run };
  },

  onnxruntime: async (file, { threads }, ports) => ({
    ...(await openSession(platform.loadOnnxruntime(), file, threads)),
    ...ports,
  }),

  async litert({ bytes }, { threads }, ports) {
    const { compile, Tensor } = await platform.loadLitert(threads);
    const model = await compile(bytes);
    const inputNames = namesOf(model.getInputDetails(), ports.inputs);
    const outputNames = namesOf(model.getOutputDetails(), ports.outputs);
    const resultOf = (tensor) => ({
      data: tensor.toTypedArray(),
      shape: Array.from(tensor.type.layout.dimensions),
    });
    async function run(feeds) {
      const inputs = inputNames.map((name) => new Tensor(feeds[name].data, feeds[name].shape));
      const outputs = await model.run(inputs);
      const results = outputs.map((tensor, i) => [outputNames[i], resultOf(tensor)]);
      for (const tensor of [...inputs, ...outputs]) tensor.delete();
      return Object.fromEntries(results);
    }
    return { ...ports, threads, run };
  },
};

module.exports = { runtimes };

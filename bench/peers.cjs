// Work that other WebAssembly libraries share with us. `makeForRival(tf, library)` returns the
// same computation on the same values as `make(tf)`, in the library's own layout.
const { builders } = require('./workloads.cjs');

const { flat, dilation, random, workload } = builders;

/** The packages are no dependencies of ours: `--install-peers` fetches them. */
const PEER_PACKAGES = {
  opencv: { name: '@techstark/opencv-js', version: '5.0.0-release.1' },
  onnxruntime: { name: 'onnxruntime-web', version: '1.31.1' },
};

const flatDilation = (size, window) => ({
  ...dilation([1, size, size, 1], flat([window, window, 1])),
  makeForRival(tf, cv) {
    const image = cv.matFromArray(size, size, cv.CV_32F, random(tf, [size, size]).dataSync());
    const element = cv.Mat.ones(window, window, cv.CV_8U);
    const dilated = new cv.Mat();
    const result = { dataSync: () => dilated.data32F };
    return () => {
      cv.dilate(image, dilated, element);
      return result;
    };
  },
});

/** Resolves to a call that runs the ONNX graph y = opType(x, w), where w is constant. */
async function onnxCall({ ort, onnx }, opType, attribute, x, w) {
  const { FLOAT } = onnx.TensorProto.DataType;
  const value = (name) => [{ name, type: { tensorType: { elemType: FLOAT } } }];
  const graph = {
    node: [{ opType, attribute, input: ['x', 'w'], output: ['y'] }],
    initializer: [{ name: 'w', dataType: FLOAT, dims: w.shape, floatData: w.dataSync() }],
    input: value('x'),
    output: value('y'),
  };
  const model = onnx.ModelProto.encode({ irVersion: 8, opsetImport: [{ version: 17 }], graph });
  const session = await ort.InferenceSession.create(model.finish());
  const feeds = { x: new ort.Tensor(x.dataSync(), x.shape) };
  return async () => (await session.run(feeds)).y;
}

const convolution = (shape, filterShape) => ({
  ...workload([shape, filterShape], (tf, x, filter) => tf.conv2d(x, filter, 1, 'same')),
  async makeForRival(tf, library) {
    const x = tf.transpose(random(tf, shape), [0, 3, 1, 2]);
    const filter = tf.transpose(random(tf, filterShape), [3, 2, 0, 1]);
    const pad = (filterShape[0] - 1) / 2;
    const { INTS } = library.onnx.AttributeProto.AttributeType;
    const pads = { name: 'pads', type: INTS, ints: [pad, pad, pad, pad] };
    const run = await onnxCall(library, 'Conv', [pads], x, filter);
    const channelsLast = ({ data, dims }) => tf.transpose(tf.tensor(data, dims), [0, 2, 3, 1]);
    return () => run().then((y) => ({ dataSync: () => channelsLast(y).dataSync() }));
  },
});

const product = (size) => ({
  ...builders.op('matMul', Array(2).fill([size, size])),
  async makeForRival(tf, library) {
    const matrix = random(tf, [size, size]);
    const run = await onnxCall(library, 'MatMul', [], matrix, matrix);
    return () => run().then((y) => ({ dataSync: () => y.data }));
  },
});

const opencv = {
  'dilation 512x512x1, flat 3x3': flatDilation(512, 3),
  'dilation 512x512x1, flat 15x15': flatDilation(512, 15),
};

const onnxruntime = {
  'conv 56x56x64, 3x3 to 64': convolution([1, 56, 56, 64], [3, 3, 64, 64]),
  'matMul 512': product(512),
};

module.exports = { PEER_PACKAGES, opencv, onnxruntime };

// Small models of each format, as records from a file's name to its contents.
const { Builder } = require('flatbuffers');
const { encode, modelFile, modelProto, node, tensor } = require('../onnx/support/files.cjs');

const WEIGHTS = tensor('float32', [4, 3], (i) => i / 10);
const WEIGHT_BYTES = Buffer.from(WEIGHTS.data.buffer);

/** A product whose weights are in a second file. Its input has an open number of rows. */
function onnxProduct(input = 'x') {
  const proto = modelProto({
    nodes: [node('MatMul', [input, 'w'], 'y')],
    inputs: { [input]: { dtype: 'float32', shape: ['rows', 4] } },
    outputs: { y: { dtype: 'float32', shape: ['rows', 3] } },
    weights: { w: WEIGHTS },
  });
  const externalData = [{ key: 'location', value: 'weights.data' }];
  Object.assign(proto.graph.initializer[0], { rawData: null, dataLocation: 1, externalData });
  return { 'model.onnx': encode(proto), 'weights.data': WEIGHT_BYTES };
}

const onnxWith = (first, second) => ({
  'model.onnx': modelFile({
    nodes: [node(first, 'x', 'h'), node(second, 'h', 'y')],
    inputs: { x: { dtype: 'float32', shape: [2] } },
    outputs: { y: 'float32' },
  }),
});

/** The weights are split over two shards. */
const tfjsFiles = (modelTopology, name) => ({
  'model.json': JSON.stringify({
    modelTopology,
    weightsManifest: [
      { paths: ['1.bin', '2.bin'], weights: [{ name, shape: [4, 3], dtype: 'float32' }] },
    ],
  }),
  '1.bin': WEIGHT_BYTES.subarray(0, 20),
  '2.bin': WEIGHT_BYTES.subarray(20),
});

/** A product, and then each of `ops`. */
function graphModel(...ops) {
  const attr = {
    dtype: { type: 'DT_FLOAT' },
    shape: { shape: { dim: [{ size: -1 }, { size: 4 }] } },
  };
  const names = [...ops.map((_, i) => `step${i}`), 'y'];
  const nodes = [
    { name: 'x', op: 'Placeholder', attr },
    { name: 'w', op: 'Const' },
    { name: names[0], op: 'MatMul', input: ['x', 'w'] },
    ...ops.map((op, i) => ({ name: names[i + 1], op, input: [names[i]] })),
  ];
  return tfjsFiles({ node: nodes, versions: {} }, 'w');
}

/** A dense layer, and then a layer of each of `classes`. */
function layersModel(...classes) {
  const dense = { name: 'y', units: 3, use_bias: false, batch_input_shape: [null, 4] };
  const layers = [
    { class_name: 'Dense', config: dense },
    ...classes.map((class_name, i) => ({ class_name, config: { name: `step${i}` } })),
  ];
  return tfjsFiles({ class_name: 'Sequential', config: { name: 'model', layers } }, 'y/kernel');
}

/** A sigmoid of [1, 4] floats. The numbers of the fields are those of TFLite's schema. */
function tfliteSigmoid() {
  const LOGISTIC = 14;
  const builder = new Builder();
  function vector(items, add) {
    builder.startVector(4, items.length, 4);
    for (const item of items.toReversed()) builder[add](item);
    return builder.endVector();
  }
  const ints = (...values) => vector(values, 'addInt32');
  const list = (...tables) => vector(tables, 'addOffset');
  function table(offsets, numbers = {}) {
    builder.startObject(5);
    for (const [field, offset] of Object.entries(offsets)) builder.addFieldOffset(field, offset, 0);
    for (const [field, value] of Object.entries(numbers)) builder.addFieldInt32(field, value, 0);
    return builder.endObject();
  }
  const tensors = ['x', 'y'].map((name) => table({ 0: ints(1, 4), 3: builder.createString(name) }));
  const operator = table({ 1: ints(0), 2: ints(1) });
  const graph = table({ 0: list(...tensors), 1: ints(0), 2: ints(1), 3: list(operator) });
  const code = table({}, { 0: LOGISTIC, 3: LOGISTIC });
  builder.finish(table({ 1: list(code), 2: list(graph), 4: list(table({})) }, { 0: 3 }), 'TFL3');
  return { 'model.tflite': builder.asUint8Array() };
}

module.exports = { graphModel, layersModel, onnxProduct, onnxWith, tfliteSigmoid };

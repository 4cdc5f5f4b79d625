// The models that the tests of /onnx share.
const { encode, modelFile, modelProto, node, tensor } = require('../../support/files.cjs');

const ROWS = { dtype: 'float32', shape: ['batch', 2] };
const WEIGHTS = tensor('float32', [2], [10, 20]);

const SUM_AND_PRODUCT = {
  inputs: { x: ROWS },
  outputs: { sum: ROWS, product: ROWS },
  weights: { w: WEIGHTS },
  nodes: [node('Add', ['x', 'w'], 'sum'), node('Mul', ['x', 'w'], 'product')],
};

/** The same model, with its weights in the file `location`. */
function withExternalWeights(location) {
  const proto = modelProto(SUM_AND_PRODUCT);
  const [weights] = proto.graph.initializer;
  delete weights.rawData;
  Object.assign(weights, { dataLocation: 1, externalData: [{ key: 'location', value: location }] });
  return { model: encode(proto), weights: new Uint8Array(WEIGHTS.data.buffer) };
}

module.exports = { sumAndProduct: modelFile(SUM_AND_PRODUCT), withExternalWeights };

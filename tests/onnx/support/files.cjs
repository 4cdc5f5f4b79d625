// Writes small ONNX files, with an encoder that shares nothing with our reader.
const { dirname, join } = require('node:path');

const peerFolder = join(dirname(require.resolve('onnxruntime-web')), '..');
const { onnx } = require(join(peerFolder, 'lib/onnxjs/ort-schema/protobuf/onnx.js'));

const { AttributeType } = onnx.AttributeProto;

/** Each dtype's number in ONNX, and its typed array. */
const DTYPES = {
  float32: [1, Float32Array],
  uint8: [2, Uint8Array],
  int8: [3, Int8Array],
  uint16: [4, Uint16Array],
  int16: [5, Int16Array],
  int32: [6, Int32Array],
  int64: [7, BigInt64Array],
  bool: [9, Uint8Array],
  float16: [10, Uint16Array],
  float64: [11, Float64Array],
  uint32: [12, Uint32Array],
  uint64: [13, BigUint64Array],
};

/** A feed, a weight or an attribute. `values` is a list, or a function of the index. */
function tensor(dtype, shape, values) {
  const length = shape.reduce((a, b) => a * b, 1);
  const listed =
    typeof values === 'function' ? Array.from({ length }, (_, i) => values(i)) : values;
  return {
    dtype,
    shape,
    data: DTYPES[dtype][1].from(listed, /int64/.test(dtype) ? BigInt : Number),
  };
}

const ints = (...values) => tensor('int64', [values.length], values);

const tensorProto = (name, { dtype, shape, data }) => ({
  name,
  dims: shape,
  dataType: DTYPES[dtype][0],
  rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
});

/** Marks a whole number, or a list of them, as a float attribute. */
const real = (value) => ({ real: value });

function attributeProto([name, given]) {
  const value = given.real ?? given;
  const typed = (type, field, content = value) => ({
    name,
    type: AttributeType[type],
    [field]: content,
  });
  const isReal = 'real' in Object(given) || ![value].flat().every(Number.isInteger);
  if (value.nodes) return typed('GRAPH', 'g', graphProto(value));
  if (value.data) return typed('TENSOR', 't', tensorProto('', value));
  if (typeof value === 'string') return typed('STRING', 's', Buffer.from(value));
  if (!Array.isArray(value)) return isReal ? typed('FLOAT', 'f') : typed('INT', 'i');
  if (typeof value[0] === 'string')
    return typed(
      'STRINGS',
      'strings',
      value.map((each) => Buffer.from(each)),
    );
  return isReal ? typed('FLOATS', 'floats') : typed('INTS', 'ints');
}

/** `op` may start with its domain, as `com.microsoft.Gelu` does. An absent input is ''. */
function node(op, inputs, outputs, attributes = {}) {
  const [, domain = '', opType] = /^(?:(.*)\.)?([^.]*)$/.exec(op);
  return {
    name: `${opType} of ${[outputs].flat()[0]}`,
    domain,
    opType,
    input: [inputs].flat(),
    output: [outputs].flat(),
    attribute: Object.entries(attributes).map(attributeProto),
  };
}

/** Takes a dtype, or `{dtype, shape}`, in which a string is an open size. */
function valueInfoProto([name, given]) {
  const { dtype = given, shape } = given;
  const dim = shape?.map((size) =>
    typeof size === 'string' ? { dimParam: size } : { dimValue: size },
  );
  return { name, type: { tensorType: { elemType: DTYPES[dtype][0], shape: dim && { dim } } } };
}

const entriesOf = (named = {}) => (Array.isArray(named) ? named : Object.entries(named));

const graphProto = ({ nodes, inputs, outputs, weights }) => ({
  name: 'graph',
  node: nodes,
  input: entriesOf(inputs).map(valueInfoProto),
  output: entriesOf(outputs).map(valueInfoProto),
  initializer: entriesOf(weights).map(([name, value]) => tensorProto(name, value)),
});

/** `inputs`, `outputs` and `weights` go by name, in a record or a list of pairs. */
const modelProto = ({ opset = 21, ...graph }) => ({
  irVersion: 10,
  opsetImport: [
    { domain: '', version: opset },
    { domain: 'com.microsoft', version: 1 },
  ],
  graph: graphProto(graph),
});

const encode = (proto) => new Uint8Array(onnx.ModelProto.encode(proto).finish());

const modelFile = (model) => encode(modelProto(model));

module.exports = { DTYPES, encode, ints, modelFile, modelProto, node, real, tensor };

// Describes small models in the terms of LiteRT's schema, for litert.py to write. A model is an
// expression: `op('ADD', [fed(…), held(…)])`.
const { seeded } = require('../../onnx/support/plain.cjs');

const ARRAYS = {
  float32: Float32Array,
  float16: Uint16Array,
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
};

const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const base64Of = ({ buffer, byteOffset, byteLength }) =>
  Buffer.from(buffer, byteOffset, byteLength).toString('base64');

const tensor = (dtype, shape, values) => ({
  dtype,
  shape,
  data: new ARRAYS[dtype](dtype === 'int64' && Array.isArray(values) ? values.map(BigInt) : values),
});

let draws = 0;

/** From `low` up to `high`. Each call of a test file has another seed. */
function random(shape, low = -1, high = 1, dtype = 'float32') {
  const { next } = seeded(++draws);
  const round = dtype === 'float32' ? Number : Math.floor;
  return tensor(
    dtype,
    shape,
    Array.from({ length: sizeOf(shape) }, () => round(low + next() * (high - low))),
  );
}

/** An input, with its feed. `more` may have `open`, a shape with -1 in it. */
const fed = (values, more) => ({ ...values, ...more, isInput: true });
const floats = (...shape) => fed(random(shape));
const weights = (...shape) => random(shape, -0.5, 0.5);
const ints = (...values) => tensor('int32', [values.length], values);
const int = (value) => tensor('int32', [], [value]);
const float = (value) => tensor('float32', [], [value]);
const variable = (...shape) => ({ dtype: 'float32', shape, isVariable: true });

/**
 * `options` is one table by its name, such as `{ Add: { … } }`, or `{ custom }`. `gives` is a dtype or a
 * tensor, by default like the first input, or a list of them. Returns the output, or the list.
 */
function op(name, inputs, options = {}, gives = inputs[0].dtype) {
  const operator = { name, inputs, options };
  operator.outputs = [gives].flat().map((each) => ({
    shape: [],
    ...(typeof each === 'string' ? { dtype: each } : each),
    operator,
  }));
  return Array.isArray(gives) || operator.outputs.length === 0
    ? Object.assign(operator.outputs, { operator })
    : operator.outputs[0];
}

/** `effects` are ops that run first, in order. Inputs that are not listed come as they are first read. */
function subgraph(given) {
  const {
    outputs,
    effects = [],
    inputs: listed = [],
  } = given.outputs ? given : { outputs: [given].flat() };
  const [tensors, operators] = [new Set(listed), new Set()];
  function visit(operator) {
    if (!operator || operators.has(operator)) return;
    operator.inputs.filter(Boolean).forEach(add);
    operator.outputs.forEach((output) => tensors.add(output));
    operators.add(operator);
  }
  function add(each) {
    visit(each.operator);
    tensors.add(each);
  }
  effects.forEach(({ operator }) => visit(operator));
  outputs.forEach(add);
  const inputs = [...tensors].filter((each) => each.isInput || listed.includes(each));
  return { tensors: [...tensors], operators: [...operators], inputs, outputs };
}

const table = ($table, fields) => ({ $table, ...fields });
const named = ($enum, name) => ({ $enum, name });
const bytes = (data) => ({ $bytes: base64Of(data) });

const OLDEST_VERSIONS = { BROADCAST_TO: 2 };
const SECOND_UNION = ['StableHLOComposite'];

function optionsOf({ custom, ...options }) {
  if (custom)
    return { customOptions: ArrayBuffer.isView(custom) ? bytes(custom) : { $map: custom } };
  const [[name, fields] = []] = Object.entries(options);
  if (!name) return {};
  const union = SECOND_UNION.includes(name) ? '2' : '';
  return {
    [`builtinOptions${union}Type`]: named(`BuiltinOptions${union}`, `${name}Options`),
    [`builtinOptions${union}`]: table(`${name}Options`, fields),
  };
}

/** Takes an output, a list of them or a subgraph; or `{ subgraphs, signatures }`. */
function describe(model) {
  const graphs = (model.subgraphs ?? [model]).map(subgraph);
  const buffers = [table('Buffer')];
  const names = [...new Set(graphs.flatMap(({ operators }) => operators.map(({ name }) => name)))];

  const tensorOf = (
    { name, dtype, shape, open, data, isInput, isVariable, scale, zeroPoint = 0, axis, sparsity },
    index,
  ) =>
    table('Tensor', {
      name: name ?? `t${index}`,
      type: named('TensorType', dtype.toUpperCase()),
      shape,
      shapeSignature: open,
      buffer: data && !isInput ? buffers.push(table('Buffer', { data: bytes(data) })) - 1 : 0,
      isVariable,
      sparsity,
      quantization:
        scale &&
        table('QuantizationParameters', {
          scale: [scale].flat(),
          zeroPoint: [scale].flat().map(() => zeroPoint),
          quantizedDimension: axis,
        }),
    });
  const subgraphOf = ({ tensors, operators, inputs, outputs }) => {
    const indices = (list) => list.map((each) => tensors.indexOf(each));
    return table('SubGraph', {
      tensors: tensors.map(tensorOf),
      inputs: indices(inputs),
      outputs: indices(outputs),
      operators: operators.map((each) =>
        table('Operator', {
          opcodeIndex: names.indexOf(each.name),
          inputs: indices(each.inputs),
          outputs: indices(each.outputs),
          ...optionsOf(each.options),
        }),
      ),
    });
  };
  const codeOf = (name) => {
    const isCustom = /[a-z]/.test(name);
    return table('OperatorCode', {
      builtinCode: named('BuiltinOperator', isCustom ? 'CUSTOM' : name),
      customCode: isCustom ? name : undefined,
      version: OLDEST_VERSIONS[name] ?? 1,
    });
  };
  const signatureOf = ([signatureKey, { subgraphIndex = 0, inputs, outputs }]) => {
    const aliases = (record) =>
      Object.entries(record).map(([name, each]) =>
        table('TensorMap', { name, tensorIndex: graphs[subgraphIndex].tensors.indexOf(each) }),
      );
    return table('SignatureDef', {
      signatureKey,
      subgraphIndex,
      inputs: aliases(inputs),
      outputs: aliases(outputs),
    });
  };

  return table('Model', {
    version: 3,
    operatorCodes: names.map(codeOf),
    subgraphs: graphs.map(subgraphOf),
    buffers,
    signatureDefs: Object.entries(model.signatures ?? {}).map(signatureOf),
  });
}

/** The feeds that a model's inputs were given. */
const feedsOf = (model) => subgraph(model.subgraphs?.[0] ?? model).inputs;

const [SAME, VALID] = [0, 1];
const [NONE, RELU, RELU_N1_TO_1, RELU6, TANH] = [0, 1, 2, 3, 4];

module.exports = {
  ...{ base64Of, describe, feedsOf, named, op, sizeOf, table },
  ...{ fed, float, floats, int, ints, random, tensor, variable, weights },
  ...{ NONE, RELU, RELU6, RELU_N1_TO_1, SAME, TANH, VALID },
};

// Every entry point, given the dtypes that TensorFlow.js lacks. It moves or refuses them, and never
// takes them for another.
const { tf, useBackend } = require('../support/index.cjs');
const { SIZES } = require('./programs/index.cjs');
const { attempt } = require('./raw/attempt.cjs');
const { recordCalls } = require('./raw/record.cjs');
const { entryPoints } = require('./raw/signatures.cjs');
const { sameBytes, DTYPES, tensorOf } = require('./raw/tensors.cjs');

const WRONG_DTYPE = 3;
const OTHERS = ['int8', 'uint8', 'float16', 'int64'];

const MOVERS = [
  ...['Transpose', 'DepthToSpace', 'Slice', 'StridedSlice', 'Reverse', 'Tile', 'PadV2'],
  ...['MirrorPad', 'Concat', 'SplitV', 'GatherV2', 'GatherNd', 'TensorScatterUpdate'],
  ...['SparseToDense', 'Diag', 'SparseFillEmptyRows', 'RaggedTensorToTensor'],
];
const CONVERTERS = ['Cast', 'Fill'];

/** The arguments that take one of them. Other files test their results. */
const TAKEN = [
  ...['FromPixels bytes uint8', 'ToPixels rgba uint8', 'Morphology x,element,out uint8'],
  ...['BatchMatMul b float16', '_FusedMatMul b float16'],
  ...['Conv2D filter float16', 'FusedConv2D filter float16', 'Conv3D filter float16'],
  ...[
    'Quantize out',
    ...[
      'IntegerMatMul a,a_zero_point',
      'IntegerMatMul b,b_zero_points',
      'BlockMatMul b,zero_points',
    ],
    ...['IntegerConv2D x,x_zero_point', 'IntegerConv2D filter,filter_zero_points'],
  ].flatMap((group) => [`${group} int8`, `${group} uint8`]),
];

useBackend();

let wasm, tiny, deep;
beforeAll(() => {
  ({ wasm } = tf.backend());
  [tiny, deep] = [SIZES.tiny, SIZES.deep].map(recordCalls);
});

/** Replaces each tensor of a call by what `change(tensor, parameter)` returns. */
function withTensors({ entryPoint, args }, change) {
  const changed = args.map((argument, i) => {
    const each = (value) => (value.bytes ? change(value, entryPoint.parameters[i]) : value);
    return argument.items ? { items: argument.items.map(each) } : each(argument);
  });
  return { entryPoint, args: changed };
}

function tensorsOf(call) {
  const all = [];
  withTensors(call, (tensor, parameter) => all.push({ ...tensor, parameter }));
  return all;
}

const REFUSERS = entryPoints
  .map(({ name }) => name)
  .filter((name) => !MOVERS.includes(name) && !CONVERTERS.includes(name));

test.each(REFUSERS)('%s refuses them', (name) => {
  // Only PReLU reads slopes, and any other activation ignores them.
  const isPrelu = ({ entryPoint, args }) =>
    entryPoint.parameters.some(({ values }, i) => values?.[args[i]] === 'prelu');
  const valid = tiny.get(name).find(isPrelu) ?? tiny.get(name)[0];
  const tensors = tensorsOf(valid).filter(
    ({ parameter }) => parameter.name !== 'slopes' || isPrelu(valid),
  );
  // Each argument alone, and all those that share a dtype.
  const groups = [
    ...Map.groupBy(tensors, ({ parameter }) => parameter).values(),
    ...Map.groupBy(tensors, ({ dtype }) => dtype).values(),
  ].map((group) => group.map(({ parameter }) => parameter));
  for (const dtype of OTHERS) {
    for (const group of groups) {
      const what = `${name} ${group.map((each) => each.name)} ${dtype}`;
      const call = withTensors(valid, (tensor, parameter) =>
        group.includes(parameter) ? tensorOf(DTYPES[dtype], tensor.count, [1]) : tensor,
      );
      const { result, fault } = attempt(wasm, call);
      const isSame = tensors.every(
        (each) => !group.includes(each.parameter) || each.dtype === DTYPES[dtype],
      );
      const status = isSame || TAKEN.includes(what) ? 0 : WRONG_DTYPE;
      expect([what, result.status, fault]).toEqual([what, status, undefined]);
    }
  }
});

/** An element for each label, with all its bytes in use. The label 0 gives zeros. */
function labelled(dtype, labels) {
  const tensor = tensorOf(dtype, labels.length, [0]);
  const size = tensor.bytes.length / labels.length;
  const byteAt = (i) =>
    Math.imul(labels[Math.floor(i / size)], 0x9e3779b1 * (1 + (i % size))) >>> 24;
  return { ...tensor, bytes: tensor.bytes.map((_, i) => byteAt(i)) };
}

test.each(MOVERS)('%s moves them to where it moves float32', (name) => {
  const isData = ({ dtype }) => dtype === DTYPES.float32;
  const calls = [tiny, deep].flatMap((recorded) =>
    recorded
      .get(name)
      .filter((call) => tensorsOf(call).some(isData))
      .slice(0, 4),
  );
  expect(calls).not.toEqual([]);
  for (const { entryPoint, args } of calls) {
    const zeroed = args.map((value, i) => (entryPoint.parameters[i].kind === 'Real' ? 0 : value));
    const outputsFor = (make) => {
      let label = 0;
      const call = withTensors({ entryPoint, args: zeroed }, (tensor) =>
        isData(tensor) ? make(Array.from({ length: tensor.count }, () => ++label)) : tensor,
      );
      const { result, fault } = attempt(wasm, call);
      expect([result.message, fault]).toEqual(['', undefined]);
      return result.outputs;
    };
    const moved = outputsFor((labels) => tensorOf(DTYPES.float32, labels.length, labels));
    const outputs = tensorsOf({ entryPoint, args }).filter(({ parameter }) => parameter.isOutput);
    for (const dtype of OTHERS) {
      const isRight = outputsFor((labels) => labelled(DTYPES[dtype], labels)).map((bytes, i) => {
        if (!isData(outputs[i])) return sameBytes(bytes, moved[i]);
        return sameBytes(bytes, labelled(DTYPES[dtype], new Float32Array(moved[i].buffer)).bytes);
      });
      expect([dtype, isRight]).toEqual([dtype, outputs.map(() => true)]);
    }
  }
});

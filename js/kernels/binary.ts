/** Functions of corresponding elements of two or more tensors. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { asDType, asFloat, asNumber } from './support/dtypes.js';
import { type EntryPoints, kernel, reshaped } from './support/kernel.js';
import { requireShape } from './support/window.js';

type Tensor = tf.TensorInfo;
type Binary = EntryPoints<[Tensor, Tensor, Tensor, number[], number[], number[]]>;

/** Chooses the dtype to compute in from the wider of the inputs'. */
type Promote = (dtype: tf.DataType) => tf.DataType;

const asItIs: Promote = (dtype) => dtype;
const toNumber: Promote = (dtype) => (dtype === 'bool' ? 'int32' : dtype);
const toFloat: Promote = (dtype) => (dtype === 'complex64' ? dtype : 'float32');
const toBool: Promote = () => 'bool';

function broadcastShape(a: number[], b: number[]): number[] {
  if (b.length === 0 || tf.util.arraysEqual(a, b)) return a;
  return tf.backend_util.assertAndGetBroadcastShape(a, b);
}

function apply(
  backend: BackendWasm,
  name: Binary,
  a: Tensor,
  b: Tensor,
  dtype: tf.DataType,
): Tensor {
  const out = backend.makeOutput(broadcastShape(a.shape, b.shape), dtype);
  backend.kernels[name](a, b, out, a.shape, b.shape, out.shape);
  return out;
}

/** Replaces each string by its place in the sorted list of all, which compares in the same way. */
function ranked(backend: BackendWasm, tensors: Tensor[]): Tensor[] {
  const texts = tensors.map(({ dataId }) =>
    tf.backend_util.fromUint8ToStringArray(backend.readSync(dataId) as Uint8Array[]),
  );
  const places = new Map([...new Set(texts.flat())].sort().map((text, place) => [text, place]));
  return tensors.map(({ shape }, i) => {
    const values = Int32Array.from(texts[i], (text) => places.get(text)!);
    return backend.makeOutput(shape, 'int32', undefined, values);
  });
}

/** What arithmetic comes to on two bools, which then need no wider copies. */
const ON_BOOLS: Partial<Record<Binary, Binary>> = {
  Add: 'LogicalOr',
  Maximum: 'LogicalOr',
  Sub: 'LogicalXor',
  SquaredDifference: 'LogicalXor',
  Multiply: 'LogicalAnd',
  Minimum: 'LogicalAnd',
};

/** The result has `resultDType`, or else the dtype of `a` unless it is complex. */
function binary(names: Binary[], promote: Promote, resultDType?: tf.DataType): void {
  for (const name of names) {
    kernel<tf.BinaryInputs>(name, (backend, { a, b }) => {
      const logical = a.dtype === 'bool' && b.dtype === 'bool' && ON_BOOLS[name];
      if (logical) return apply(backend, logical, a, b, 'bool');
      if (a.dtype === 'string' && b.dtype === 'string' && resultDType === 'bool') {
        [a, b] = ranked(backend, [a, b]);
      }
      const dtype = promote(a.dtype === b.dtype ? a.dtype : tf.upcastType(a.dtype, b.dtype));
      const left = asDType(backend, a, dtype);
      const out = apply(backend, name, left, asDType(backend, b, dtype), resultDType ?? dtype);
      return resultDType || dtype === 'complex64' ? out : asDType(backend, out, a.dtype);
    });
  }
}

binary(['Add', 'Sub', 'Multiply', 'SquaredDifference', 'FloorDiv', 'Mod', 'Pow'], toNumber);
binary(['Maximum', 'Minimum', 'BitwiseAnd'], toNumber);
binary(['RealDiv', 'Atan2'], toFloat);
binary(['Equal', 'NotEqual', 'Less', 'LessEqual', 'Greater', 'GreaterEqual'], asItIs, 'bool');
binary(['LogicalAnd', 'LogicalOr', 'LogicalXor'], toBool, 'bool');

kernel<tf.PreluInputs>(tf.Prelu, (backend, { x, alpha }) =>
  apply(backend, 'Prelu', asFloat(backend, x), asFloat(backend, alpha), 'float32'),
);

kernel<tf.EluGradInputs>(tf.EluGrad, (backend, { dy, y }) => {
  requireShape(tf.EluGrad, 'dy', dy, y.shape);
  return apply(backend, 'EluGrad', asFloat(backend, dy), asFloat(backend, y), 'float32');
});

kernel<tf.ComplexInputs>(tf.Complex, (backend, { real, imag }) =>
  apply(backend, 'Complex', asFloat(backend, real), asFloat(backend, imag), 'complex64'),
);

kernel<tf.SelectInputs>(tf.Select, (backend, { condition, t, e }) => {
  // As in TensorFlow, a vector of conditions chooses along the first axis.
  const choosesRows = condition.shape.length === 1 && t.shape.length > 1;
  const conditionShape = choosesRows
    ? t.shape.map((_, axis) => (axis === 0 ? condition.shape[0] : 1))
    : condition.shape;
  const dtype = tf.upcastType(t.dtype, e.dtype);
  const shape = broadcastShape(conditionShape, broadcastShape(t.shape, e.shape));
  const [ifTrue, ifFalse] = [asDType(backend, t, dtype), asDType(backend, e, dtype)];
  const out = backend.makeOutput(shape, dtype);
  backend.kernels.Select(condition, ifTrue, ifFalse, out, conditionShape, t.shape, e.shape, shape);
  return out;
});

kernel<tf.AddNInputs>(tf.AddN, (backend, inputs) => {
  const [first] = inputs;
  if (inputs.length === 1) return reshaped(first, first.shape);
  const addends = inputs.map((input) => asNumber(backend, input));
  const out = backend.makeOutput(first.shape, addends[0].dtype);
  backend.kernels.AddN(addends, out);
  return asDType(backend, out, first.dtype);
});

/** Functions of each element, and casts. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { asBool, asDType, asFloat, asGiven, asNumber, type Widen } from './support/dtypes.js';
import { type EntryPoints, kernel, reshaped } from './support/kernel.js';

type Unary = EntryPoints<[tf.TensorInfo, tf.TensorInfo]>;

/** Computes in the dtype that `widen` chooses. The result has `dtype`, or else that of `x`, for which it is truncated. */
function unary<Attrs>(
  name: string,
  widen: Widen,
  dtype: tf.DataType | undefined,
  run: (backend: BackendWasm, x: tf.TensorInfo, out: tf.TensorInfo, attrs: Attrs) => void,
): void {
  kernel<tf.UnaryInputs, Attrs>(name, (backend, { x }, attrs) => {
    const input = widen(backend, x);
    const out = backend.makeOutput(x.shape, dtype ?? input.dtype);
    run(backend, input, out, attrs);
    if (dtype || x.dtype === input.dtype) return out;
    return asDType(backend, asDType(backend, out, 'int32'), x.dtype);
  });
}

function plain(names: Unary[], widen: Widen, dtype?: tf.DataType): void {
  for (const name of names) {
    unary(name, widen, dtype, (backend, x, out) => backend.kernels[name](x, out));
  }
}

plain(['Abs', 'Neg', 'Square', 'Relu', 'Relu6'], asNumber);
plain(['Sign', 'Reciprocal', 'Sqrt', 'Rsqrt', 'Expm1', 'Log', 'Log1p', 'Erf'], asFloat);
plain(['Elu', 'Selu', 'Sigmoid', 'Softplus'], asFloat);
plain(['Sin', 'Cos', 'Tan', 'Asin', 'Acos', 'Atan'], asFloat);
plain(['Sinh', 'Cosh', 'Tanh', 'Asinh', 'Acosh', 'Atanh'], asFloat);
plain(['Exp'], asFloat, 'float32');
plain(['IsFinite', 'IsInf', 'IsNan'], asFloat, 'bool');
plain(['LogicalNot'], asBool, 'bool');
plain(['ComplexAbs'], asGiven, 'float32');

unary<tf.LeakyReluAttrs>(tf.LeakyRelu, asFloat, 'float32', (backend, x, out, { alpha }) =>
  backend.kernels.LeakyRelu(x, out, alpha),
);
unary<tf.StepAttrs>(tf.Step, asFloat, undefined, (backend, x, out, { alpha }) =>
  backend.kernels.Step(x, out, alpha),
);
unary<tf.ClipByValueAttrs>(tf.ClipByValue, asNumber, undefined, (backend, x, out, attrs) =>
  backend.kernels.ClipByValue(x, out, attrs.clipValueMin, attrs.clipValueMax),
);

for (const name of ['Ceil', 'Floor', 'Round'] as const) {
  kernel<tf.UnaryInputs>(name, (backend, { x }) => {
    if (x.dtype === 'int32' || x.dtype === 'bool') return reshaped(x, x.shape);
    const out = backend.makeOutput(x.shape, 'float32');
    backend.kernels[name](x, out);
    return out;
  });
}

for (const name of ['Real', 'Imag'] as const) {
  kernel<tf.RealInputs>(name, (backend, { input }) => {
    const out = backend.makeOutput(input.shape, 'float32');
    backend.kernels[name](input, out);
    return out;
  });
}

kernel<tf.CastInputs, tf.CastAttrs>(tf.Cast, (backend, { x }, { dtype }) =>
  reshaped(asDType(backend, x, dtype), x.shape),
);

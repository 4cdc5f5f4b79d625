/** Reductions and scans. */
import * as tf from '@tensorflow/tfjs-core';
import { asBool, asFloat, asGiven, asNumber, type Widen } from './support/dtypes.js';
import { type EntryPoints, kernel } from './support/kernel.js';

type Reduction = EntryPoints<[tf.TensorInfo, tf.TensorInfo, number[], number[]]>;

function reduction(name: Reduction, widen: Widen): void {
  kernel<tf.SumInputs, tf.SumAttrs & tf.MaxAttrs>(name, (backend, { x }, attrs) => {
    const axes = tf.util.parseAxisParam(attrs.axis ?? attrs.reductionIndices, x.shape);
    const withOnes = x.shape.map((length, axis) => (axes.includes(axis) ? 1 : length));
    const shape = attrs.keepDims ? withOnes : x.shape.filter((_, axis) => !axes.includes(axis));
    const input = widen(backend, x);
    const out = backend.makeOutput(shape, input.dtype);
    backend.kernels[name](input, out, x.shape, withOnes);
    return out;
  });
}

reduction('Sum', asNumber);
reduction('Prod', asNumber);
reduction('Mean', asFloat);
reduction('Max', asGiven);
reduction('Min', asGiven);
reduction('All', asBool);
reduction('Any', asBool);

/** Sees `shape` as [outer, length, inner], with `length` that of the axis given. */
function linesAlong(
  shape: number[],
  given: number,
): { axis: number; lines: [number, number, number] } {
  const [axis] = tf.util.parseAxisParam(given, shape);
  const size = tf.util.sizeFromShape;
  return { axis, lines: [size(shape.slice(0, axis)), shape[axis], size(shape.slice(axis + 1))] };
}

for (const name of ['ArgMax', 'ArgMin'] as const) {
  kernel<tf.ArgMaxInputs, tf.ArgMaxAttrs>(name, (backend, { x }, attrs) => {
    const { axis, lines } = linesAlong(x.shape, attrs.axis);
    const out = backend.makeOutput(
      x.shape.filter((_, i) => i !== axis),
      'int32',
    );
    backend.kernels[name](asNumber(backend, x), out, ...lines);
    return out;
  });
}

for (const name of ['Cumsum', 'Cumprod'] as const) {
  kernel<tf.CumsumInputs, tf.CumsumAttrs>(name, (backend, { x }, { axis, exclusive, reverse }) => {
    const { lines } = linesAlong(x.shape, axis);
    const input = asNumber(backend, x);
    const out = backend.makeOutput(x.shape, input.dtype);
    backend.kernels[name](input, out, ...lines, exclusive, reverse);
    return out;
  });
}

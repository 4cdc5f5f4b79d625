/** Kernels that join tensors along an axis, or cut one into pieces. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { asDType } from './support/dtypes.js';
import { kernel, reshaped } from './support/kernel.js';
import { moving } from './support/strings.js';

type Tensor = tf.TensorInfo;

const rowsBefore = (shape: number[], axis: number): number =>
  tf.util.sizeFromShape(shape.slice(0, axis));

function join(backend: BackendWasm, tensors: Tensor[], shape: number[], axis: number): Tensor {
  if (tensors.length === 1) return reshaped(tensors[0], shape);
  return moving(backend, tensors, (pieces) => {
    const out = backend.makeOutput(shape, pieces[0].dtype);
    backend.kernels.Concat(pieces, out, rowsBefore(shape, axis));
    return out;
  });
}

function split(backend: BackendWasm, x: Tensor, shapes: number[][], axis: number): Tensor[] {
  if (shapes.length === 1) return [reshaped(x, shapes[0])];
  return moving(backend, [x], ([whole]) => {
    const pieces = shapes.map((shape) => backend.makeOutput(shape, whole.dtype));
    backend.kernels.SplitV(whole, pieces, rowsBefore(x.shape, axis));
    return pieces;
  });
}

kernel<tf.ConcatInputs, tf.ConcatAttrs>(tf.Concat, (backend, tensors, attrs) => {
  const { dtype } = tensors[0];
  const shapes = tensors.map((tensor) => tensor.shape);
  const [axis] = tf.util.parseAxisParam(attrs.axis, shapes[0]);
  tf.backend_util.assertParamsConsistent(shapes, axis);
  const shape = tf.backend_util.computeOutShape(shapes, axis);
  const filled = tensors.filter((tensor) => !tensor.shape.includes(0));
  if (filled.length === 0) return backend.makeOutput(shape, dtype);
  const pieces = filled.length === 1 ? filled : filled.map((x) => asDType(backend, x, dtype));
  return join(backend, pieces, shape, axis);
});

kernel<tf.PackInputs, tf.PackAttrs>(tf.Pack, (backend, tensors, attrs) => {
  const [first] = tensors;
  for (const { shape, dtype } of tensors) {
    if (!tf.util.arraysEqual(shape, first.shape) || dtype !== first.dtype) {
      throw new Error(
        `All tensors passed to stack must have matching shapes and dtypes, but got ` +
          `${first.dtype} [${first.shape.join(', ')}] and ${dtype} [${shape.join(', ')}]`,
      );
    }
  }
  const [axis] = tf.util.parseAxisParam(attrs.axis, [...first.shape, 1]);
  const shape = [...first.shape];
  shape.splice(axis, 0, tensors.length);
  return join(backend, tensors, shape, axis);
});

kernel<tf.SplitVInputs, tf.SplitVAttrs>(tf.SplitV, (backend, { x }, attrs) => {
  const [axis] = tf.util.parseAxisParam(attrs.axis, x.shape);
  const shapes = tf.backend_util
    .prepareSplitSize(x, attrs.numOrSizeSplits, axis)
    .map((size) => x.shape.map((length, i) => (i === axis ? size : length)));
  return split(backend, x, shapes, axis);
});

kernel<tf.UnpackInputs, tf.UnpackAttrs>(tf.Unpack, (backend, { value }, attrs) => {
  const [axis] = tf.util.parseAxisParam(attrs.axis, value.shape);
  const shape = value.shape.filter((_, i) => i !== axis);
  return split(backend, value, new Array<number[]>(value.shape[axis]).fill(shape), axis);
});

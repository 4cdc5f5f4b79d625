/** Kernels on sparse tensors. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { asDType, asNumber } from './support/dtypes.js';
import { kernel } from './support/kernel.js';
import { withBareErrors } from './support/messages.js';

const integersOf = (backend: BackendWasm, { dataId }: tf.TensorInfo): number[] =>
  Array.from(backend.readSync(dataId) as Int32Array);

kernel<tf.SparseFillEmptyRowsInputs>(tf.SparseFillEmptyRows, (backend, inputs) => {
  const { indices, values, denseShape, defaultValue } = inputs;
  const [entries, rank] = indices.shape;
  const [rows] = integersOf(backend, denseShape);
  const outIndices = backend.makeOutput([0], 'int32');
  const outValues = backend.makeOutput([0], values.dtype);
  const emptyRows = backend.makeOutput([rows], 'bool');
  const positions = backend.makeOutput([entries], 'int32');
  const outputs = [outIndices, outValues, emptyRows, positions] as const;
  withBareErrors(() =>
    backend.kernels.SparseFillEmptyRows(indices, values, defaultValue, ...outputs, rank, rows),
  );
  return [
    backend.resized(outIndices, (count) => [count / rank, rank]),
    backend.resized(outValues),
    emptyRows,
    positions,
  ];
});

/** `wanted`, with its -1 worked out so that it has the size of `shape`. */
function resolveShape(shape: number[], wanted: number[]): number[] {
  const [unknown, another] = wanted.flatMap((size, axis) => (size === -1 ? [axis] : []));
  const negative = wanted.findIndex((size) => size < -1);
  if (another !== undefined) {
    throw new Error(
      tf.backend_util.getSparseReshapeMultipleNegativeOneOutputDimErrorMessage(unknown, another),
    );
  }
  if (negative >= 0) {
    throw new Error(
      tf.backend_util.getSparseReshapeNegativeOutputDimErrorMessage(negative, wanted[negative]),
    );
  }
  const resolved = wanted.map(Math.abs);
  const [size, known] = [shape, resolved].map(tf.util.sizeFromShape);
  if (unknown === undefined) {
    if (size === known) return resolved;
    throw new Error(
      tf.backend_util.getSparseReshapeInputOutputMismatchErrorMessage(shape, resolved),
    );
  }
  if (known === 0) {
    throw new Error(tf.backend_util.getSparseReshapeEmptyTensorZeroOutputDimErrorMessage());
  }
  if (size % known !== 0) {
    throw new Error(
      tf.backend_util.getSparseReshapeInputOutputMultipleErrorMessage(shape, resolved),
    );
  }
  resolved[unknown] = size / known;
  return resolved;
}

kernel<tf.SparseReshapeInputs>(tf.SparseReshape, (backend, inputs) => {
  const shape = integersOf(backend, inputs.inputShape);
  const newShape = resolveShape(shape, integersOf(backend, inputs.newShape));
  const [count] = inputs.inputIndices.shape;
  const out = backend.makeOutput([count, newShape.length], 'int32');
  backend.kernels.SparseReshape(inputs.inputIndices, out, count, shape, newShape);
  return [
    out,
    backend.makeOutput([newShape.length], 'int32', undefined, Int32Array.from(newShape)),
  ];
});

for (const name of [tf.SparseSegmentSum, tf.SparseSegmentMean] as const) {
  kernel<tf.SparseSegmentSumInputs>(name, (backend, { data, indices, segmentIds }) => {
    const [rows, ...rest] = data.shape;
    const terms = asNumber(backend, data);
    const out = backend.makeOutput([0], terms.dtype);
    withBareErrors(() =>
      backend.kernels[name](terms, indices, segmentIds, out, rows, tf.util.sizeFromShape(rest)),
    );
    const [lastId = -1] = backend.readSync(segmentIds.dataId, -1) as Int32Array;
    const result = backend.resized(out, () => [lastId + 1, ...rest]);
    return asDType(backend, result, data.dtype);
  });
}

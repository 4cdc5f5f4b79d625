/** Kernels on ragged tensors. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { kernel } from './support/kernel.js';
import { withBareErrors } from './support/messages.js';

type Tensor = tf.TensorInfo;

/** The splits that cut a dense tensor into its rows, for each axis but the first. */
function uniformSplits(backend: BackendWasm, shape: number[]): Tensor[] {
  return shape.slice(1).map((length, axis) => {
    const rows = tf.util.sizeFromShape(shape.slice(0, axis + 1));
    const splits = new Int32Array(rows + 1).map((_, row) => row * length);
    return backend.makeOutput([rows + 1], 'int32', undefined, splits);
  });
}

kernel<tf.RaggedGatherInputs>(tf.RaggedGather, (backend, inputs) => {
  const { paramsDenseValues: values, indices } = inputs;
  const nested = inputs.paramsNestedSplits as unknown as Tensor[];
  if (nested.length === 0) throw new Error('paramsNestedSplits must be non empty');
  if (nested[0].shape.length === 0) throw new Error('Split tensors must not be scalars');
  if (values.shape.length === 0) throw new Error('params.rank must be nonzero');
  const [rows, ...rest] = values.shape;

  let items = indices;
  const outSplits = nested.map((splits, level) => {
    const inner: Tensor | undefined = nested[level + 1];
    const itemCount = inner ? Math.max(tf.util.sizeFromShape(inner.shape) - 1, 0) : rows;
    const gathered = backend.makeOutput([tf.util.sizeFromShape(items.shape) + 1], 'int32');
    const next = backend.makeOutput([0], 'int32');
    withBareErrors(() => backend.kernels.RaggedGather(splits, items, gathered, next, itemCount));
    items = backend.resized(next);
    return gathered;
  });

  const [picks] = items.shape;
  const out = backend.makeOutput([picks, ...rest], values.dtype);
  backend.kernels.GatherV2(values, items, out, 1, 1, rows, picks, tf.util.sizeFromShape(rest));
  // A scalar index removes the outermost dimension.
  if (indices.shape.length === 0) outSplits.shift();
  return [...uniformSplits(backend, indices.shape), ...outSplits, out];
});

kernel<tf.RaggedRangeInputs>('RaggedRange', (backend, { starts, limits, deltas }) => {
  const lengths = Object.entries({ starts, limits, deltas }).flatMap(([name, { shape }]) => {
    if (shape.length > 1) throw new Error(`${name} must be a scalar or vector`);
    return shape;
  });
  const [rows = 1] = lengths;
  if (lengths.some((length) => length !== rows)) {
    throw new Error('starts, limits, and deltas must have the same shape');
  }
  const splits = backend.makeOutput([rows + 1], 'int32');
  const values = backend.makeOutput([0], starts.dtype);
  withBareErrors(() => backend.kernels.RaggedRange(starts, limits, deltas, splits, values, rows));
  return [splits, backend.resized(values)];
});

/** The partition of each ragged dimension, and the number of rows of the outermost. */
function readPartitions(
  backend: BackendWasm,
  tensors: Tensor[],
  types: string[],
): { rows: number; partitions: Tensor[]; byRowIds: number[] } {
  const first = types[0] === 'FIRST_DIM_SIZE' ? 1 : 0;
  const kinds = types.slice(first);
  const known = kinds.every((kind) => kind === 'ROW_SPLITS' || kind === 'VALUE_ROWIDS');
  if (
    !known ||
    kinds.length === 0 ||
    types[0] === 'VALUE_ROWIDS' ||
    types.length !== tensors.length
  ) {
    throw new Error(
      `RaggedTensorToTensor: rowPartitionTypes is [${types.join(', ')}], but must be ROW_SPLITS or ` +
        `VALUE_ROWIDS for each tensor, and start with ROW_SPLITS or FIRST_DIM_SIZE`,
    );
  }
  const [size] = backend.readSync(tensors[0].dataId, 0, 1) as Int32Array;
  if (size === undefined) throw new Error('RaggedTensorToTensor: the first partition is empty');
  return {
    rows: first ? size : tf.util.sizeFromShape(tensors[0].shape) - 1,
    partitions: tensors.slice(first),
    byRowIds: kinds.map((kind) => Number(kind === 'VALUE_ROWIDS')),
  };
}

/** The dimensions that `shape` asks for outside the items, with -1 for those that it leaves open. */
function outerShape(backend: BackendWasm, shape: Tensor, rank: number, item: number[]): number[] {
  const wanted = Array.from(backend.readSync(shape.dataId) as Int32Array);
  if (shape.shape.length === 0 && wanted[0] === -1) return new Array<number>(rank).fill(-1);
  const fits = (size: number, axis: number): boolean => [-1, size].includes(wanted[rank + axis]);
  if (wanted.length === rank + item.length && item.every(fits)) return wanted.slice(0, rank);
  throw new Error(
    `RaggedTensorToTensor: shape [${wanted.join(', ')}] and a ragged tensor of ${rank} ` +
      `dimensions around items of [${item.join(', ')}] are incompatible`,
  );
}

/** `value` itself if it is one element, and otherwise broadcast to `item`. */
function defaultItem(backend: BackendWasm, value: Tensor, item: number[]): Tensor {
  if (tf.util.sizeFromShape(value.shape) === 1) return value;
  const shape = [...new Array<number>(item.length - value.shape.length).fill(1), ...value.shape];
  const reps = item.map((length, axis) => (shape[axis] === 1 ? length : 1));
  const out = backend.makeOutput(item, value.dtype);
  backend.kernels.Tile(value, out, shape, reps);
  return out;
}

kernel<tf.RaggedTensorToTensorInputs, tf.RaggedTensorToTensorAttrs>(
  tf.RaggedTensorToTensor,
  (backend, inputs, { rowPartitionTypes }) => {
    const { values, defaultValue } = inputs;
    const tensors = inputs.rowPartitionTensors as unknown as Tensor[];
    const { rows, partitions, byRowIds } = readPartitions(backend, tensors, rowPartitionTypes);
    tf.backend_util.validateDefaultValueShape(defaultValue.shape, values.shape);
    const item = values.shape.slice(1);
    const shape = outerShape(backend, inputs.shape, partitions.length + 1, item);
    const out = backend.makeOutput([0], values.dtype);
    const outShape = backend.makeOutput([shape.length], 'int32');
    backend.kernels.RaggedTensorToTensor(
      values,
      defaultItem(backend, defaultValue, item),
      partitions,
      out,
      outShape,
      byRowIds,
      shape,
      rows,
      tf.util.sizeFromShape(item),
    );
    return backend.resized(out, () => [
      ...(backend.readSync(outShape.dataId) as Int32Array),
      ...item,
    ]);
  },
);

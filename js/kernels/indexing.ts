/** Kernels that read or write where indices say. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { asDType } from './support/dtypes.js';
import { kernel } from './support/kernel.js';
import { gatherStrings, gatherStringSlices, moving } from './support/strings.js';

type Tensor = tf.TensorInfo;

/** The axes of `shape` that `indices` addresses, the number of slices, and the size of each. */
function slicesOf(
  indices: Tensor,
  shape: number[],
): [shape: number[], count: number, width: number] {
  const isMatrix = indices.shape.length > 1;
  const depth = isMatrix ? indices.shape[indices.shape.length - 1] : 1;
  const count = tf.util.sizeFromShape(isMatrix ? indices.shape.slice(0, -1) : indices.shape);
  return [shape.slice(0, depth), count, tf.util.sizeFromShape(shape.slice(depth))];
}

kernel<tf.GatherV2Inputs, tf.GatherV2Attrs>(tf.GatherV2, (backend, { x, indices }, attrs) => {
  const [axis] = tf.util.parseAxisParam(attrs.axis, x.shape);
  const { outputShape, batchSize, outerSize, dimSize, sliceSize } =
    tf.backend_util.segment_util.collectGatherOpShapeInfo(x, indices, axis, attrs.batchDims ?? 0);
  const picks = batchSize && tf.util.sizeFromShape(indices.shape) / batchSize;
  const geometry = [batchSize, outerSize, dimSize, picks, sliceSize] as const;
  if (x.dtype === 'string') return gatherStrings(backend, { x, indices }, outputShape, geometry);
  const out = backend.makeOutput(outputShape, x.dtype);
  backend.kernels.GatherV2(x, indices, out, ...geometry);
  return out;
});

kernel<tf.GatherNdInputs>(tf.GatherNd, (backend, { params, indices }) => {
  const [shape, count, width] = tf.backend_util.prepareAndValidate(params, indices);
  const indexed = params.shape.slice(0, indices.shape[indices.shape.length - 1]);
  if (params.dtype === 'string') {
    return gatherStringSlices(backend, { params, indices }, shape, [indexed, count, width]);
  }
  const out = backend.makeOutput(shape, params.dtype);
  backend.kernels.GatherNd(params, indices, out, indexed, count, width);
  return out;
});

kernel<tf.ScatterNdInputs, tf.ScatterNdAttrs>(tf.ScatterNd, (backend, inputs, { shape }) => {
  const { indices, updates } = inputs;
  const out = backend.makeOutput(shape, updates.dtype);
  backend.kernels.ScatterNd(indices, updates, out, ...slicesOf(indices, shape));
  return out;
});

kernel<tf.TensorScatterUpdateInputs>('TensorScatterUpdate', (backend, inputs) =>
  moving(backend, [inputs.tensor, inputs.updates], ([x, updates]) => {
    const { indices } = inputs;
    const out = backend.makeOutput(x.shape, x.dtype);
    backend.kernels.TensorScatterUpdate(x, indices, updates, out, ...slicesOf(indices, x.shape));
    return out;
  }),
);

kernel<tf.SparseToDenseInputs, tf.SparseToDenseAttrs>(
  tf.SparseToDense,
  (backend, { sparseIndices, sparseValues, defaultValue }, { outputShape }) =>
    moving(backend, [sparseValues, defaultValue], ([values, fallback]) => {
      const [shape, count] = slicesOf(sparseIndices, outputShape);
      const out = backend.makeOutput(outputShape, values.dtype);
      backend.kernels.SparseToDense(sparseIndices, values, fallback, out, shape, count);
      return out;
    }),
);

kernel<tf.UnsortedSegmentSumInputs, tf.UnsortedSegmentSumAttrs>(
  tf.UnsortedSegmentSum,
  (backend, { x, segmentIds }, { numSegments }) => {
    const idsRank = segmentIds.shape.length;
    if (!tf.util.arraysEqual(x.shape.slice(0, idsRank), segmentIds.shape)) {
      throw new Error(
        `UnsortedSegmentSum: segmentIds has the shape [${segmentIds.shape.join(', ')}], with ` +
          `which that of x, [${x.shape.join(', ')}], must start`,
      );
    }
    const rest = x.shape.slice(idsRank);
    const terms = x.dtype === 'bool' ? asDType(backend, x, 'float32') : x;
    const out = backend.makeOutput([numSegments, ...rest], terms.dtype);
    backend.kernels.UnsortedSegmentSum(
      terms,
      segmentIds,
      out,
      numSegments,
      tf.util.sizeFromShape(rest),
    );
    return out;
  },
);

kernel<tf.OneHotInputs, tf.OneHotAttrs>(tf.OneHot, (backend, { indices }, attrs) => {
  const { depth, onValue, offValue, dtype = 'int32' } = attrs;
  const out = backend.makeOutput([...indices.shape, depth], dtype);
  backend.kernels.OneHot(indices, out, depth, Number(onValue), Number(offValue));
  return out;
});

kernel<tf.DiagInputs>(tf.Diag, (backend, { x }) => {
  const out = backend.makeOutput([...x.shape, ...x.shape], x.dtype);
  backend.kernels.Diag(x, out);
  return out;
});

/** Counts each row of `x` apart where `batch` is [rows], and all of it together where that is []. */
function bincount(
  backend: BackendWasm,
  { x, weights }: Record<'x' | 'weights', Tensor>,
  batch: number[],
  { size, binaryOutput = false }: tf.DenseBincountAttrs,
): Tensor {
  const out = backend.makeOutput([...batch, size], weights.dtype);
  const [rows, columns] = [batch, x.shape.slice(batch.length)].map(tf.util.sizeFromShape);
  backend.kernels.DenseBincount(x, weights, out, rows, columns, size, binaryOutput);
  return out;
}

kernel<tf.BincountInputs, tf.BincountAttrs>(tf.Bincount, (backend, inputs, { size }) =>
  bincount(backend, inputs, [], { size }),
);

kernel<tf.DenseBincountInputs, tf.DenseBincountAttrs>(tf.DenseBincount, (backend, inputs, attrs) =>
  bincount(backend, inputs, inputs.x.shape.slice(0, -1), attrs),
);

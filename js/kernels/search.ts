/** Kernels that rank, look up and pick elements. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { asDType, asFloat, withoutBools } from './support/dtypes.js';
import { kernel } from './support/kernel.js';

type Tensor = tf.TensorInfo;

// The result is sorted whether or not that is asked for.
kernel<tf.TopKInputs, tf.TopKAttrs>(tf.TopK, (backend, inputs, { k }) => {
  const outer = inputs.x.shape.slice(0, -1);
  const size = inputs.x.shape[outer.length];
  if (!Number.isInteger(k)) throw new Error(`TopK: k is ${k}, but must be an integer`);
  const indices = backend.makeOutput([...outer, k], 'int32');
  const values = withoutBools(backend, inputs.x, (x) => {
    const out = backend.makeOutput(indices.shape, x.dtype);
    backend.kernels.TopK(x, out, indices, tf.util.sizeFromShape(outer), size, k);
    return out;
  });
  return [values, indices];
});

/** Calls `select` with a number in place of each string, the same for equal ones, and back. */
function stringsAsInts(backend: BackendWasm, x: Tensor, select: (x: Tensor) => Tensor): Tensor {
  const strings = backend.readSync(x.dataId) as Uint8Array[];
  const firsts = new Map<string, number>();
  const numbers = Int32Array.from(strings, (bytes, i) => {
    const key = bytes.join();
    if (!firsts.has(key)) firsts.set(key, i);
    return firsts.get(key)!;
  });
  const { dataId, shape } = select(backend.makeOutput(x.shape, 'int32', undefined, numbers));
  const selected = Array.from(backend.readSync(dataId) as Int32Array, (i) => strings[i]);
  return backend.makeOutput(shape, 'string', undefined, selected);
}

kernel<tf.UniqueInputs, tf.UniqueAttrs>(tf.Unique, (backend, inputs, attrs) => {
  const { shape, dtype } = inputs.x;
  const [axis] = tf.util.parseAxisParam(attrs.axis, shape);
  const [before, count, after] = [shape.slice(0, axis), shape[axis], shape.slice(axis + 1)];
  const [outer, inner] = [tf.util.sizeFromShape(before), tf.util.sizeFromShape(after)];
  // Slices without elements are all alike.
  const distinct = (size: number): number => (size > 0 ? size / outer / inner : Math.min(count, 1));
  const indices = backend.makeOutput([count], 'int32');
  const values = (dtype === 'string' ? stringsAsInts : withoutBools)(backend, inputs.x, (x) => {
    const out = backend.makeOutput([0], x.dtype);
    backend.kernels.Unique(x, out, indices, outer, count, inner);
    return backend.resized(out, (size) => [...before, distinct(size), ...after]);
  });
  return [values, indices];
});

kernel<tf.SearchSortedInputs, tf.SearchSortedAttrs>(
  tf.SearchSorted,
  (backend, { sortedSequence, values }, { side }) => {
    const dtype = tf.upcastType(tf.upcastType(sortedSequence.dtype, values.dtype), 'int32');
    const [sorted, queries] = [sortedSequence, values].map((x) => asDType(backend, x, dtype));
    const [rows, size] = sorted.shape;
    const out = backend.makeOutput(values.shape, 'int32');
    backend.kernels.SearchSorted(sorted, queries, out, rows, size, out.shape[1], side !== 'left');
    return out;
  },
);

kernel<tf.MultinomialInputs, tf.MultinomialAttrs>(
  tf.Multinomial,
  (backend, { logits }, { numSamples, seed, normalized }) => {
    const [rows, classes] = logits.shape;
    const weights = asFloat(backend, logits);
    const out = backend.makeOutput([rows, numSamples], 'int32');
    tf.tidy(() => {
      const uniforms = tf.randomUniform(out.shape, 0, 1, 'float32', seed);
      backend.kernels.Multinomial(weights, uniforms, out, rows, classes, numSamples, normalized);
    });
    return out;
  },
);

/** The arguments that all kinds of non-maximum suppression start with, and go on with. */
function suppression(
  backend: BackendWasm,
  { boxes, scores }: Record<'boxes' | 'scores', Tensor>,
  { maxOutputSize, iouThreshold, scoreThreshold }: tf.NonMaxSuppressionV3Attrs,
): { tensors: [Tensor, Tensor, Tensor]; limits: [number, number, number, number] } {
  const indices = backend.makeOutput([0], 'int32');
  return {
    tensors: [asFloat(backend, boxes), asFloat(backend, scores), indices],
    limits: [boxes.shape[0], maxOutputSize, iouThreshold, scoreThreshold],
  };
}

kernel<tf.NonMaxSuppressionV3Inputs, tf.NonMaxSuppressionV3Attrs>(
  tf.NonMaxSuppressionV3,
  (backend, inputs, attrs) => {
    const { tensors, limits } = suppression(backend, inputs, attrs);
    backend.kernels.NonMaxSuppressionV3(...tensors, ...limits);
    return backend.resized(tensors[2]);
  },
);

kernel<tf.NonMaxSuppressionV4Inputs, tf.NonMaxSuppressionV4Attrs>(
  tf.NonMaxSuppressionV4,
  (backend, inputs, attrs) => {
    const { tensors, limits } = suppression(backend, inputs, attrs);
    const valid = backend.makeOutput([], 'int32');
    backend.kernels.NonMaxSuppressionV4(...tensors, valid, ...limits, attrs.padToMaxOutputSize);
    return [backend.resized(tensors[2]), valid];
  },
);

kernel<tf.NonMaxSuppressionV5Inputs, tf.NonMaxSuppressionV5Attrs>(
  tf.NonMaxSuppressionV5,
  (backend, inputs, attrs) => {
    const { tensors, limits } = suppression(backend, inputs, attrs);
    const scores = backend.makeOutput([0], 'float32');
    backend.kernels.NonMaxSuppressionV5(...tensors, scores, ...limits, attrs.softNmsSigma);
    return [backend.resized(tensors[2]), backend.resized(scores)];
  },
);

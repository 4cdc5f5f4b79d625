/** Kernels that rearrange one tensor. One that would move nothing shares its input's buffer. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { kernel, reshaped } from './support/kernel.js';
import { moving, sliceStrings } from './support/strings.js';
import { requirePositive } from './support/window.js';

type Tensor = tf.TensorInfo;

/** A tensor of `shape` and of the dtype of `x`, which `fill` writes. */
function rearranged(
  backend: BackendWasm,
  x: Tensor,
  shape: number[],
  fill: (x: Tensor, out: Tensor) => void,
): Tensor {
  return moving(backend, [x], ([source]) => {
    const out = backend.makeOutput(shape, source.dtype);
    fill(source, out);
    return out;
  });
}

/** Whether `perm` is a permutation that keeps the order of the axes longer than 1. */
function keepsOrder(shape: number[], perm: number[]): boolean {
  let last = -1;
  for (const axis of perm) {
    if (shape[axis] === 1) continue;
    if (axis < last) return false;
    last = axis;
  }
  return perm.length === shape.length && shape.every((_, axis) => perm.includes(axis));
}

export function transpose(backend: BackendWasm, x: Tensor, perm: number[]): Tensor {
  const shape = perm.map((axis) => x.shape[axis]);
  if (keepsOrder(x.shape, perm)) return reshaped(x, shape);
  return rearranged(backend, x, shape, (source, out) =>
    backend.kernels.Transpose(source, out, x.shape, perm),
  );
}

export function slice(backend: BackendWasm, x: Tensor, begin: number[], size: number[]): Tensor {
  if (tf.util.arraysEqual(size, x.shape) && begin.every((at) => at === 0)) return reshaped(x, size);
  if (x.dtype === 'string') return sliceStrings(backend, x, size, { begin, size });
  return rearranged(backend, x, size, (source, out) =>
    backend.kernels.Slice(source, out, x.shape, begin, size),
  );
}

function reverse(backend: BackendWasm, x: Tensor, axes: number[]): Tensor {
  const reversed = x.shape.map((length, axis) => Number(length > 1 && axes.includes(axis)));
  if (!reversed.includes(1)) return reshaped(x, x.shape);
  return rearranged(backend, x, x.shape, (source, out) =>
    backend.kernels.Reverse(source, out, x.shape, reversed),
  );
}

function padded(
  backend: BackendWasm,
  x: Tensor,
  paddings: number[][],
  fill: (out: Tensor, before: number[], after: number[]) => void,
): Tensor {
  const before = paddings.map((pair) => pair[0]);
  const after = paddings.map((pair) => pair[1]);
  const isSize = (size: number): boolean => Number.isInteger(size) && size >= 0;
  if (paddings.length !== x.shape.length || !before.every(isSize) || !after.every(isSize)) {
    throw new Error(
      `paddings is ${JSON.stringify(paddings)}, but must be two non-negative integers for each ` +
        `axis of [${x.shape.join(', ')}]`,
    );
  }
  const shape = x.shape.map((length, axis) => before[axis] + length + after[axis]);
  if (tf.util.arraysEqual(shape, x.shape)) return reshaped(x, shape);
  const out = backend.makeOutput(shape, x.dtype);
  fill(out, before, after);
  return out;
}

const pad = (backend: BackendWasm, x: Tensor, paddings: number[][], value: number): Tensor =>
  padded(backend, x, paddings, (out, before, after) =>
    // Adding 0 makes a -0 the default padding, +0.
    backend.kernels.PadV2(x, out, x.shape, before, after, Number(value) + 0),
  );

kernel<tf.TransposeInputs, tf.TransposeAttrs>(tf.Transpose, (backend, { x }, { perm }) =>
  transpose(backend, x, perm),
);

kernel<tf.DepthToSpaceInputs, tf.DepthToSpaceAttrs>(tf.DepthToSpace, (backend, { x }, attrs) => {
  const { blockSize, dataFormat = 'NHWC' } = attrs;
  requirePositive(tf.DepthToSpace, { blockSize });
  if (x.shape.length !== 4 || (dataFormat !== 'NHWC' && dataFormat !== 'NCHW')) {
    throw new Error(
      `DepthToSpace: x must have rank 4 and dataFormat must be NHWC or NCHW, but they are ` +
        `[${x.shape.join(', ')}] and ${dataFormat}`,
    );
  }
  const channelsLast = dataFormat === 'NHWC';
  const batch = x.shape[0];
  const [height, width] = channelsLast ? x.shape.slice(1) : x.shape.slice(2);
  const depth = x.shape[channelsLast ? 3 : 1];
  const outDepth = depth / blockSize ** 2;
  if (!Number.isInteger(outDepth) || blockSize ** 2 >= 2 ** 31) {
    throw new Error(
      `DepthToSpace: blockSize is ${blockSize}, whose square must fit 32 bits and divide the ` +
        `depth, ${depth}`,
    );
  }
  const image = [height * blockSize, width * blockSize];
  const shape = channelsLast ? [batch, ...image, outDepth] : [batch, outDepth, ...image];
  if (blockSize === 1) return reshaped(x, shape);
  const layout = channelsLast ? 'nhwc' : 'nchw';
  return rearranged(backend, x, shape, (source, out) =>
    backend.kernels.DepthToSpace(source, out, batch, height, width, depth, blockSize, layout),
  );
});

kernel<tf.SliceInputs, tf.SliceAttrs>(tf.Slice, (backend, { x }, attrs) => {
  const [begin, size] = tf.slice_util.parseSliceParams(x, attrs.begin, attrs.size);
  tf.slice_util.assertParamsValid(x, begin, size);
  return slice(backend, x, begin, size);
});

kernel<tf.StridedSliceInputs, tf.StridedSliceAttrs>(tf.StridedSlice, (backend, { x }, attrs) => {
  const { finalShape, isIdentity, begin, end, strides } = tf.slice_util.sliceInfo(
    x.shape,
    attrs.begin,
    attrs.end,
    attrs.strides,
    attrs.beginMask,
    attrs.endMask,
    attrs.ellipsisMask,
    attrs.newAxisMask,
    attrs.shrinkAxisMask,
  );
  if (isIdentity) return reshaped(x, finalShape);
  const size = tf.slice_util
    .computeOutShape(begin, end, strides)
    .map((length) => Math.max(length, 0));
  if (x.dtype === 'string') return sliceStrings(backend, x, finalShape, { begin, size, strides });
  return rearranged(backend, x, finalShape, (source, out) =>
    backend.kernels.StridedSlice(source, out, x.shape, begin, size, strides),
  );
});

kernel<tf.ReverseInputs, tf.ReverseAttrs>(tf.Reverse, (backend, { x }, { dims }) =>
  reverse(backend, x, tf.util.parseAxisParam(dims, x.shape)),
);

kernel<tf.FlipLeftRightInputs>(tf.FlipLeftRight, (backend, { image }) =>
  reverse(backend, image, [2]),
);

kernel<tf.TileInputs, tf.TileAttrs>(tf.Tile, (backend, { x }, { reps }) => {
  if (!reps.every((times) => Number.isInteger(times) && times >= 0)) {
    throw new Error(`Tile: reps is [${reps.join(', ')}], but takes non-negative integers`);
  }
  const shape = x.shape.map((length, axis) => length * reps[axis]);
  if (tf.util.arraysEqual(shape, x.shape)) return reshaped(x, shape);
  return rearranged(backend, x, shape, (source, out) =>
    backend.kernels.Tile(source, out, x.shape, reps),
  );
});

kernel<tf.PadV2Inputs, tf.PadV2Attrs>(tf.PadV2, (backend, { x }, attrs) =>
  pad(backend, x, attrs.paddings, attrs.constantValue ?? 0),
);

kernel<tf.MirrorPadInputs, tf.MirrorPadAttrs>(tf.MirrorPad, (backend, { x }, { paddings, mode }) =>
  padded(backend, x, paddings, (out, before, after) =>
    backend.kernels.MirrorPad(x, out, x.shape, before, after, mode),
  ),
);

kernel<tf.SpaceToBatchNDInputs, tf.SpaceToBatchNDAttrs>(
  tf.SpaceToBatchND,
  (backend, { x }, { blockShape, paddings }) => {
    requirePositive(tf.SpaceToBatchND, { blockShape });
    const blocks = tf.util.sizeFromShape(blockShape);
    const allPaddings = x.shape.map((_, axis) => paddings[axis - 1] ?? [0, 0]);
    const whole = pad(backend, x, allPaddings, 0);
    const split = tf.backend_util.getReshaped(whole.shape, blockShape, blocks, false);
    const perm = tf.backend_util.getPermuted(split.length, blockShape.length, false);
    const shape = tf.backend_util.getReshapedPermuted(whole.shape, blockShape, blocks, false);
    return reshaped(transpose(backend, reshaped(whole, split), perm), shape);
  },
);

kernel<tf.BatchToSpaceNDInputs, tf.BatchToSpaceNDAttrs>(
  tf.BatchToSpaceND,
  (backend, { x }, { blockShape, crops }) => {
    requirePositive(tf.BatchToSpaceND, { blockShape });
    const blocks = tf.util.sizeFromShape(blockShape);
    const split = tf.backend_util.getReshaped(x.shape, blockShape, blocks);
    const perm = tf.backend_util.getPermuted(split.length, blockShape.length);
    const shape = tf.backend_util.getReshapedPermuted(x.shape, blockShape, blocks);
    const whole = reshaped(transpose(backend, reshaped(x, split), perm), shape);
    const begin = shape.map((_, axis) => crops[axis - 1]?.[0] ?? 0);
    const size = shape.map((length, axis) => length - begin[axis] - (crops[axis - 1]?.[1] ?? 0));
    return slice(backend, whole, begin, size);
  },
);

/** Convolutions of images whose channels are last. A filter is [...window, inputs of a group, outputs]. */
import { builder, output } from './builder.js';
import { concat, splitEvenly } from './copy.js';
import { add } from './elementwise.js';
import { requireLength, requireRank, requireShape, type Shape } from './shapes.js';
import type { Value } from './value.js';
import {
  type Axis,
  axesOfWindow,
  slide,
  type Sliding,
  spanOf,
  splitPad,
  window2D,
  window3D,
} from './window.js';

export interface Convolution extends Sliding {
  groups: number;
  /** The filter's sizes, where a file states them apart from it. */
  window?: Shape;
}

export interface TransposedConvolution extends Convolution {
  /** What the output has at its end, beyond the last window. */
  extra?: Shape;
  /** The output's sizes, from which the pads then follow. */
  sizes?: Shape;
}

function requireFit(
  x: Value,
  filter: Value,
  channels: number,
  { groups, window }: Convolution,
): void {
  requireRank('the input', x.shape, 3, 5);
  requireRank('the filter', filter.shape, x.rank, x.rank);
  if (window?.length) requireShape("the filter's window", filter.shape.slice(0, -2), [...window]);
  if (x.shape[x.rank - 1] === channels && filter.shape[x.rank - 1] % groups === 0) return;
  throw new Error(
    `the input has ${x.shape[x.rank - 1]} channels, but the filter is for ${channels}, in ${groups} groups`,
  );
}

function withBias(sums: Value, bias?: Value): Value {
  if (!bias) return sums;
  requireShape('the bias', bias.shape, sums.shape.slice(-1));
  return add(sums, bias);
}

/** The kernels for volumes know no groups. */
function byGroups(
  x: Value,
  filter: Value,
  groups: number,
  apply: (x: Value, filter: Value) => Value,
): Value {
  const filters = splitEvenly(filter, filter.rank - 1, groups);
  return concat(
    splitEvenly(x, x.rank - 1, groups).map((part, i) => apply(part, filters[i])),
    -1,
  );
}

export function convolve(
  x: Value,
  filter: Value,
  bias: Value | undefined,
  conv: Convolution,
): Value {
  const [groupInputs, outChannels] = filter.shape.slice(-2);
  const [batch] = x.shape;
  requireFit(x, filter, groupInputs * conv.groups, conv);
  const axes = slide(x.shape.slice(1, -1), filter.shape.slice(0, -2), conv);
  const imagesOf = (channels: number) =>
    output(x.dtype, [batch, ...axes.map(({ out }) => out), channels]);
  if (axes.length === 3) {
    const sums = byGroups(x, filter, conv.groups, (part, weights) => {
      const out = imagesOf(outChannels / conv.groups);
      builder.kernels.Conv3D(part, weights, out, {
        batch,
        inChannels: groupInputs,
        outChannels: out.shape[4],
        window: window3D(axes),
      });
      return out;
    });
    return withBias(sums, bias);
  }
  const out = imagesOf(outChannels);
  builder.kernels.Conv2D(x, filter, out, {
    layout: 'nhwc',
    batch,
    inChannels: groupInputs * conv.groups,
    outChannels,
    window: window2D(axes),
  });
  return withBias(out, bias);
}

/** The axes of the convolution that this is the transpose of, so `in` is the size of its output. */
function spread(sizes: Shape, filter: Shape, conv: TransposedConvolution): Axis[] {
  const axes = axesOfWindow(sizes, filter, conv);
  if (conv.extra) requireLength('the output padding', conv.extra, axes.length);
  // Some files list the batch and the channels too.
  if (conv.sizes?.length && conv.sizes.length !== axes.length + 2)
    requireLength("the output's shape", conv.sizes, axes.length);
  axes.forEach((axis, i) => {
    axis.out = axis.in;
    const reach = (axis.out - 1) * axis.stride + spanOf(axis) + (conv.extra?.[i] ?? 0);
    const isSame = conv.pads === 'same upper' || conv.pads === 'same lower';
    const size =
      conv.sizes?.[conv.sizes.length - axes.length + i] ??
      (isSame ? axis.out * axis.stride : undefined);
    if (size !== undefined) [axis.before] = splitPad(Math.max(reach - size, 0), conv.pads);
    axis.in = size ?? reach - axis.before - axis.after;
  });
  return axes;
}

/** The filter is that of the convolution from the output to the input. */
export function convolveTransposed(
  x: Value,
  filter: Value,
  bias: Value | undefined,
  conv: TransposedConvolution,
): Value {
  const [groupOutputs, inputs] = filter.shape.slice(-2);
  const [batch] = x.shape;
  requireFit(x, filter, inputs, conv);
  const axes = spread(x.shape.slice(1, -1), filter.shape.slice(0, -2), conv);
  const imagesOf = (channels: number) =>
    output(x.dtype, [batch, ...axes.map((axis) => axis.in), channels]);
  if (axes.length === 3) {
    const sums = byGroups(x, filter, conv.groups, (part, weights) => {
      const out = imagesOf(groupOutputs);
      builder.kernels.Conv3DBackpropInputV2(part, weights, out, {
        batch,
        inChannels: groupOutputs,
        outChannels: inputs / conv.groups,
        window: window3D(axes),
      });
      return out;
    });
    return withBias(sums, bias);
  }
  const out = imagesOf(groupOutputs * conv.groups);
  builder.kernels.Conv2DBackpropInput(x, filter, out, {
    layout: 'nhwc',
    batch,
    inChannels: groupOutputs * conv.groups,
    outChannels: inputs,
    window: window2D(axes),
  });
  return withBias(out, bias);
}

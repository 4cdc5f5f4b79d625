/** The geometry of windows over one to three axes, for images whose channels are last. */
import type { Window2D, Window3D } from '../../module/generated/kernels.js';
import { requireLength, type Shape, show } from './shapes.js';

/** With `same`, an axis shrinks only by its stride. An odd pad's larger half is upper or lower. */
export type Pads = { before: Shape; after: Shape } | 'same upper' | 'same lower' | 'valid';

export interface Sliding {
  strides?: Shape;
  dilations?: Shape;
  pads: Pads;
  /** Whether a last window may hang over the padding. */
  roundsUp?: boolean;
}

export interface Axis {
  in: number;
  out: number;
  filter: number;
  stride: number;
  dilation: number;
  before: number;
  after: number;
}

export const spanOf = ({ filter, dilation }: Axis): number => (filter - 1) * dilation + 1;

export function splitPad(total: number, pads: Pads): [before: number, after: number] {
  const before = pads === 'same upper' ? Math.floor(total / 2) : Math.ceil(total / 2);
  return [before, total - before];
}

/** All but `out`, with the pads that are given as numbers. */
export function axesOfWindow(
  sizes: Shape,
  filter: Shape,
  { strides, dilations, pads }: Sliding,
): Axis[] {
  const { before, after }: { before?: Shape; after?: Shape } = typeof pads === 'object' ? pads : {};
  for (const [name, values] of Object.entries({ filter, strides, dilations, pads: before })) {
    if (values) requireLength(name, values, sizes.length);
  }
  return sizes.map((size, i) => ({
    in: size,
    out: 0,
    filter: filter[i],
    stride: strides?.[i] ?? 1,
    dilation: dilations?.[i] ?? 1,
    before: before?.[i] ?? 0,
    after: after?.[i] ?? 0,
  }));
}

export function slide(sizes: Shape, filter: Shape, sliding: Sliding): Axis[] {
  const { pads, roundsUp } = sliding;
  const axes = axesOfWindow(sizes, filter, sliding);
  for (const axis of axes) {
    if (pads === 'same upper' || pads === 'same lower') {
      axis.out = Math.ceil(axis.in / axis.stride);
      const total = (axis.out - 1) * axis.stride + spanOf(axis) - axis.in;
      [axis.before, axis.after] = splitPad(Math.max(total, 0), pads);
      continue;
    }
    const strides = (axis.before + axis.in + axis.after - spanOf(axis)) / axis.stride;
    axis.out = (roundsUp ? Math.ceil(strides) : Math.floor(strides)) + 1;
    if (roundsUp && (axis.out - 1) * axis.stride >= axis.before + axis.in) axis.out--;
    if (!(axis.out >= 0))
      throw new Error(`a window of ${show(filter)} does not fit ${show(sizes)}`);
  }
  return axes;
}

const UNIT: Axis = { in: 1, out: 1, filter: 1, stride: 1, dilation: 1, before: 0, after: 0 };

export function window2D(axes: readonly Axis[]): Window2D {
  const [h, w] = axes.length === 1 ? [axes[0], UNIT] : axes.slice(-2);
  return {
    inH: h.in,
    inW: w.in,
    outH: h.out,
    outW: w.out,
    strideH: h.stride,
    strideW: w.stride,
    dilationH: h.dilation,
    dilationW: w.dilation,
    filterH: h.filter,
    filterW: w.filter,
    padTop: h.before,
    padLeft: w.before,
  };
}

export function window3D(axes: readonly Axis[]): Window3D {
  const [d] = axes;
  return {
    ...window2D(axes),
    inD: d.in,
    outD: d.out,
    strideD: d.stride,
    dilationD: d.dilation,
    filterD: d.filter,
    padFront: d.before,
  };
}

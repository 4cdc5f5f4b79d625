/** Pooling of images whose channels are last. */
import { builder, output } from './builder.js';
import { pad } from './pad.js';
import { requireRank, type Shape } from './shapes.js';
import { relabel, type Value } from './value.js';
import { type Axis, slide, type Sliding, window2D, window3D } from './window.js';

export interface Pooling extends Sliding {
  filter: Shape;
}

function axesOf(x: Value, pooling: Pooling): Axis[] {
  requireRank('the input', x.shape, 3, 5);
  return slide(x.shape.slice(1, -1), pooling.filter, pooling);
}

const pooledShape = ({ shape }: Value, axes: Axis[]): Shape => [
  shape[0],
  ...axes.map(({ out }) => out),
  shape[shape.length - 1],
];

function pool(name: 'MaxPool' | 'AvgPool', x: Value, axes: Axis[]): Value {
  const out = output(x.dtype, pooledShape(x, axes));
  const [batch, channels] = [x.shape[0], x.shape[x.rank - 1]];
  if (axes.length === 3) builder.kernels[`${name}3D`](x, out, batch, channels, window3D(axes));
  else builder.kernels[name](x, out, batch, channels, window2D(axes));
  return out;
}

export const maxPool = (x: Value, pooling: Pooling): Value =>
  pool('MaxPool', x, axesOf(x, pooling));

/** Over one or two axes. The positions are flat ones in `x`. */
export function maxPoolWithPositions(x: Value, pooling: Pooling): [Value, Value] {
  const axes = axesOf(x, pooling);
  const [out, positions] = [x.dtype, 'int32' as const].map((dtype) =>
    output(dtype, pooledShape(x, axes)),
  );
  builder.kernels.MaxPoolWithArgmax(
    x,
    out,
    positions,
    x.shape[0],
    x.shape[x.rank - 1],
    window2D(axes),
    true,
  );
  return [out, relabel(positions, 'int64')];
}

/** `paddedTo` is where the zeros end that count towards a mean, if any do. */
export function averagePool(x: Value, pooling: Pooling, paddedTo?: 'pads' | 'last window'): Value {
  const axes = axesOf(x, pooling);
  if (!paddedTo) return pool('AvgPool', x, axes);
  const before = axes.map((axis) => axis.before);
  const after = axes.map((axis) => axis.after + (paddedTo === 'pads' ? 0 : axis.stride - 1));
  const wider = axes.map((axis, i) => ({ ...axis, in: before[i] + axis.in + after[i], before: 0 }));
  return pool('AvgPool', pad(x, [0, ...before, 0], [0, ...after, 0]), wider);
}

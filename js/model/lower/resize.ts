/** Resizing, by any rule for where an output lies and how it is interpolated. */
import type { AxisResampling } from '../../module/generated/kernels.js';
import { builder, output } from './builder.js';
import { replaced } from './shapes.js';
import { around, type Value } from './value.js';

/** The two rules that the kernels for whole images know. With neither, the first pixels coincide. */
export interface ImageGrid {
  alignCorners: boolean;
  halfPixelCenters: boolean;
}

/** Of [batch, height, width, channels]. */
export function resizeImages(
  x: Value,
  outH: number,
  outW: number,
  bilinear: boolean,
  grid: ImageGrid,
): Value {
  const [batch, inH, inW, channels] = x.shape;
  const out = output(x.dtype, [batch, outH, outW, channels]);
  const kernel = bilinear ? 'ResizeBilinear' : 'ResizeNearestNeighbor';
  builder.kernels[kernel](
    x,
    out,
    { batch, channels, inH, inW, outH, outW },
    grid.alignCorners,
    grid.halfPixelCenters,
  );
  return out;
}

export function resampleAxis(
  x: Value,
  axis: number,
  size: number,
  resampling: AxisResampling,
): Value {
  const out = output(x.dtype, replaced(x.shape, axis, size));
  builder.kernels.ResampleAxis(x, out, ...around(x, axis), size, resampling);
  return out;
}

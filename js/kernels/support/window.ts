/** Window geometry, from tfjs-core's form to the entry points'. */
import { type backend_util, type TensorInfo, util } from '@tensorflow/tfjs-core';
import type { Window2D, Window3D } from '../../module/generated/kernels.js';

type Sizes = number | readonly number[] | undefined;

/** Refuses strides, dilations and filter sizes that would make tfjs-core's shapes meaningless. */
export function requirePositive(kernel: string, attributes: Record<string, Sizes>): void {
  for (const name in attributes) {
    const sizes = attributes[name] ?? 1;
    if (typeof sizes === 'number' ? !isPositive(sizes) : !sizes.every(isPositive)) {
      throw new Error(`${kernel}: ${name} is ${String(sizes)}, but takes positive 32-bit integers`);
    }
  }
}

const isPositive = (size: number): boolean => size > 0 && (size | 0) === size;

/** Refuses a tensor, such as a gradient, whose shape is not the one that the geometry implies. */
export function requireShape(
  kernel: string,
  name: string,
  { shape }: TensorInfo,
  expected: number[],
): void {
  if (util.arraysEqual(shape, expected)) return;
  const [actual, wanted] = [shape, expected].map((each) => each.join(', '));
  throw new Error(`${kernel}: ${name} has the shape [${actual}], but must have [${wanted}]`);
}

function requireOutput(kernel: string, { outShape }: { outShape: number[] }): void {
  if (outShape.every((size) => size >= 0)) return;
  throw new Error(
    `${kernel}: the filter is larger than the padded input, which gives the negative output ` +
      `size [${outShape.join(', ')}]`,
  );
}

export function window2D(
  kernel: string,
  info: backend_util.Conv2DInfo | backend_util.Conv3DInfo,
): Window2D {
  requireOutput(kernel, info);
  return {
    inH: info.inHeight,
    inW: info.inWidth,
    outH: info.outHeight,
    outW: info.outWidth,
    strideH: info.strideHeight,
    strideW: info.strideWidth,
    dilationH: info.dilationHeight,
    dilationW: info.dilationWidth,
    filterH: info.filterHeight,
    filterW: info.filterWidth,
    padTop: info.padInfo.top,
    padLeft: info.padInfo.left,
  };
}

export function window3D(kernel: string, info: backend_util.Conv3DInfo): Window3D {
  return {
    ...window2D(kernel, info),
    inD: info.inDepth,
    outD: info.outDepth,
    strideD: info.strideDepth,
    dilationD: info.dilationDepth,
    filterD: info.filterDepth,
    padFront: info.padInfo.front,
  };
}

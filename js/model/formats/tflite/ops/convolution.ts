import { read } from '../../../lower/builder.js';
import { convolve, convolveTransposed } from '../../../lower/convolution.js';
import { transpose } from '../../../lower/copy.js';
import { sqrt, square } from '../../../lower/elementwise.js';
import { averagePool, maxPool, type Pooling } from '../../../lower/pool.js';
import { quantizedConvolve } from '../../../lower/quantized.js';
import { resizeImages } from '../../../lower/resize.js';
import { requireLength, requireRank, requireShape } from '../../../lower/shapes.js';
import type { Value } from '../../../lower/value.js';
import { slide, type Sliding } from '../../../lower/window.js';
import { KEEPS_RANGE, type NodeView, op, type Op, type Ops, WEIGHTED } from '../op.js';
import type { Options } from '../options.js';
import { takeCodes } from './weights.js';

type Window = Pick<Options<'Conv3D'>, 'padding' | 'strideH' | 'strideW'> &
  Partial<Options<'Conv3D'>>;

function slidingOf({
  padding,
  strideD,
  strideH,
  strideW,
  dilationD = 1,
  dilationH = 1,
  dilationW = 1,
}: Window): Sliding {
  const rank = strideD === undefined ? 2 : 3;
  return {
    pads: padding,
    strides: [strideD!, strideH, strideW].slice(-rank),
    dilations: [dilationD, dilationH, dilationW].slice(-rank),
  };
}

/** Brings the filter, which is input 1, into the order of the kernels. */
function permuteFilter(node: NodeView, perm: number[]): void {
  node.inputs[1] = node.derive(`filter ${perm.join()}`, [node.inputs[1]], ([filter]) =>
    transpose(filter, perm),
  );
}

/** As many as it takes for the filter to cover the channels. */
function groupsOf({ shape }: Value, inputsOfGroup: number): number {
  const channels = shape[shape.length - 1];
  if (channels > 0 && channels % inputsOfGroup === 0) return channels / inputsOfGroup;
  throw new Error(`the input has ${channels} channels, but the filter is for ${inputsOfGroup}`);
}

function readTransposed(
  node: NodeView,
  options: Window & { activation: string },
): (inputs: Value[]) => Value {
  const [sliding, activate] = [slidingOf(options), node.activation(options.activation)];
  return ([given, filter, x, bias]) => {
    const shape = read(given);
    requireLength("the output's shape", shape, x.rank);
    const sizes = shape.slice(1, -1);
    const places = slide(sizes, filter.shape.slice(0, -2), sliding).map(({ out }) => out);
    requireShape('the input', x.shape, [undefined, ...places, undefined]);
    return activate(convolveTransposed(x, filter, bias, { ...sliding, groups: 1, sizes }));
  };
}

const pool = (
  kind: string,
  apply: (x: Value, pooling: Pooling) => Value,
  traits?: Partial<Op>,
): Op =>
  op(
    `T:${kind} -> T`,
    (node) => {
      const options = node.options('Pool2D');
      const pooling = { ...slidingOf(options), filter: [options.filterH, options.filterW] };
      const activate = node.activation(options.activation);
      return ([x]) => activate(apply(x, pooling));
    },
    traits,
  );

const resize = (kind: string, name: 'ResizeBilinear' | 'ResizeNearestNeighbor'): Op =>
  op(
    `T:${kind}, int32 -> T`,
    (node) => {
      const grid = node.options(name);
      if (grid.alignCorners && grid.halfPixelCenters)
        node.lack('with both alignCorners and halfPixelCenters');
      return ([x, given]) => {
        requireRank('the input', x.shape, 4, 4);
        const sizes = read(given);
        requireLength('the size', sizes, 2);
        return resizeImages(x, sizes[0], sizes[1], name === 'ResizeBilinear', grid);
      };
    },
    KEEPS_RANGE,
  );

export const convolution: Ops = {
  CONV_2D: op(
    'T:float, T, T? -> T',
    (node) => {
      const options = node.options('Conv2D');
      const [sliding, activate] = [slidingOf(options), node.activation(options.activation)];
      const factors = takeCodes(node, 0);
      if (!factors) permuteFilter(node, [1, 2, 3, 0]);
      return ([x, filter, bias]) => {
        const conv = { ...sliding, groups: groupsOf(x, filter.shape[factors ? 3 : 2]) };
        return activate(
          factors
            ? quantizedConvolve(x, ...factors(filter), bias, conv)
            : convolve(x, filter, bias, conv),
        );
      };
    },
    WEIGHTED,
  ),
  DEPTHWISE_CONV_2D: op(
    'T:float, T, T? -> T',
    (node) => {
      const options = node.options('DepthwiseConv2D');
      const [sliding, activate] = [slidingOf(options), node.activation(options.activation)];
      permuteFilter(node, [1, 2, 0, 3]);
      return ([x, filter, bias]) =>
        activate(convolve(x, filter, bias, { ...sliding, groups: groupsOf(x, 1) }));
    },
    { hasWeights: true },
  ),
  CONV_3D: op('T:float, T, T? -> T', (node) => {
    const options = node.options('Conv3D');
    const [conv, activate] = [
      { ...slidingOf(options), groups: 1 },
      node.activation(options.activation),
    ];
    return ([x, filter, bias]) => activate(convolve(x, filter, bias, conv));
  }),
  TRANSPOSE_CONV: op('int32, T:float, T, T? -> T', (node) => {
    permuteFilter(node, [1, 2, 0, 3]);
    return readTransposed(node, node.options('TransposeConv'));
  }),
  CONV_3D_TRANSPOSE: op('int32, T:float, T, T? -> T', (node) =>
    readTransposed(node, node.options('Conv3D')),
  ),
  MAX_POOL_2D: pool('number', maxPool, KEEPS_RANGE),
  AVERAGE_POOL_2D: pool('float', averagePool, KEEPS_RANGE),
  L2_POOL_2D: pool('float', (x, pooling) => sqrt(averagePool(square(x), pooling))),
  RESIZE_BILINEAR: resize('float', 'ResizeBilinear'),
  RESIZE_NEAREST_NEIGHBOR: resize('number', 'ResizeNearestNeighbor'),
};

const [SAME, VALID] = [1, 2];

/** MediaPipe's. Its options are the bytes of a C struct. */
export const transposeWithBias = op('float32, float32, float32 -> float32', (node) => {
  const bytes = node.customOptions();
  const [padding, strideW, strideH] =
    bytes.length < 12 ? [] : new Int32Array(new Uint8Array(bytes.subarray(0, 12)).buffer);
  if (!((padding === SAME || padding === VALID) && strideW > 0 && strideH > 0))
    node.lack(`with the padding ${padding} and the strides ${strideH} and ${strideW}`);
  permuteFilter(node, [1, 2, 0, 3]);
  const conv = {
    strides: [strideH, strideW],
    pads: padding === SAME ? 'same upper' : 'valid',
    groups: 1,
  } as const;
  // Its runtimes disagree on the size for an odd input, so the file must have the usual one.
  const [, height, width] = node.outputTensors[0].signature.map((size) =>
    size < 0 ? undefined : size,
  );
  return ([x, filter, bias]) => {
    const result = convolveTransposed(x, filter, bias, conv);
    requireShape('the result', result.shape, [undefined, height, width, undefined]);
    return result;
  };
});

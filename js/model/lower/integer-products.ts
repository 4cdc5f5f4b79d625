/** Products of codes of eight bits, each less its zero point. Their sums are exact. */
import { builder, output } from './builder.js';
import { cast } from './cast.js';
import { type Convolution, convolve } from './convolution.js';
import { expand, moveAxis } from './copy.js';
import { subtract } from './elementwise.js';
import { matMul } from './matmul.js';
import { asBytes } from './quantization.js';
import { broadcast, requireRank, requireShape, type Shape, sizeOf } from './shapes.js';
import { reshape, type Value } from './value.js';
import { slide, window2D } from './window.js';

export interface Codes {
  codes: Value;
  zeroPoint?: Value;
}

/** Makes float32 of the sums. Each of these has one value, or one for each output channel. */
export interface Scaling {
  scale: Value;
  bias?: Value;
}

const less = ({ codes, zeroPoint }: Codes, dtype: 'int32' | 'float32', shape?: Shape): Value =>
  zeroPoint
    ? subtract(cast(codes, dtype), reshape(cast(zeroPoint, dtype), shape ?? zeroPoint.shape))
    : cast(codes, dtype);

/** The arguments that both entry points start with. */
function tensorsOf(x: Codes, weights: Codes, shape: Shape, scaling?: Scaling) {
  const zeroPointOf = ({ zeroPoint }: Codes) => zeroPoint && asBytes(zeroPoint);
  return [
    asBytes(x.codes),
    asBytes(weights.codes),
    zeroPointOf(x),
    zeroPointOf(weights),
    scaling?.scale,
    scaling?.bias,
    output(scaling ? 'float32' : 'int32', shape),
  ] as const;
}

/** `a` has one zero point, and `b` may have one for each column. */
export function multiplyCodes(a: Codes, b: Codes, transposeB: boolean, scaling?: Scaling): Value {
  requireRank('A', a.codes.shape, b.codes.rank > 2 ? 2 : 1);
  requireRank('B', b.codes.shape, 2);
  const depth = a.codes.shape[a.codes.rank - 1];
  const columns = b.codes.shape[b.codes.rank - (transposeB ? 2 : 1)];
  const matrix = transposeB ? [columns, depth] : [depth, columns];
  requireShape('a matrix of B', b.codes.shape.slice(-2), matrix);
  // One matrix of weights meets all the rows at once.
  const batch =
    b.codes.rank > 2 ? broadcast(a.codes.shape.slice(0, -2), b.codes.shape.slice(0, -2)) : [];
  const rows = a.codes.shape.slice(b.codes.rank > 2 ? -2 : 0, -1);
  const tensors = tensorsOf(
    { ...a, codes: expand(a.codes, [...batch, ...rows, depth]) },
    { ...b, codes: expand(b.codes, [...batch, ...matrix]) },
    [...batch, ...rows, columns],
    scaling,
  );
  const geometry = { batch: sizeOf(batch), rows: sizeOf(rows), depth, columns, transposeB };
  builder.kernels.IntegerMatMul(...tensors, geometry, -Infinity, Infinity);
  return tensors[6];
}

/** As in NumPy. A vector of zero points goes with the rows of `a`, or the columns of `b`. */
export function integerMatMul(a: Codes, b: Codes): Value {
  const ofRows = a.zeroPoint && a.zeroPoint.size > 1 ? a.zeroPoint.shape : undefined;
  const isUsual =
    !ofRows && (b.zeroPoint?.rank ?? 0) <= 1 && Math.min(a.codes.rank, b.codes.rank) > 1;
  if (isUsual) return multiplyCodes(a, b, false);
  return matMul(less(a, 'int32', ofRows?.length === 1 ? [...ofRows, 1] : ofRows), less(b, 'int32'));
}

/** A product of matrices would be one column wide. */
export const isDepthwise = (filter: Value, { groups }: Convolution): boolean =>
  groups > 1 && filter.shape[filter.rank - 1] === 1;

/** Of images of one or two axes, with their channels last. The filter is [outputs, ...window, inputs of a group]. */
export function convolveCodes(
  x: Codes,
  filter: Codes,
  conv: Convolution,
  scaling?: Scaling,
): Value {
  const { shape, rank } = x.codes;
  requireRank('the input', shape, 3, 4);
  requireRank('the filter', filter.codes.shape, rank, rank);
  const [[batch], [outChannels], { groups }] = [shape, filter.codes.shape, conv];
  const inChannels = filter.codes.shape[rank - 1] * groups;
  requireShape("the input's channels", shape.slice(-1), [inChannels]);
  if (conv.window?.length)
    requireShape("the filter's window", filter.codes.shape.slice(1, -1), [...conv.window]);
  const axes = slide(shape.slice(1, -1), filter.codes.shape.slice(1, -1), conv);
  const tensors = tensorsOf(
    x,
    filter,
    [batch, ...axes.map(({ out }) => out), outChannels],
    scaling,
  );
  const geometry = { batch, inChannels, outChannels, groups, window: window2D(axes) };
  builder.kernels.IntegerConv2D(...tensors, geometry, -Infinity, Infinity);
  return tensors[6];
}

/** float32 holds every sum of so many products of differences of bytes. */
const MOST_EXACT_TAPS = Math.floor(2 ** 24 / 255 ** 2);

/** The same in int32, for volumes too. */
export function integerConvolve(x: Codes, filter: Codes, conv: Convolution): Value {
  requireRank('the filter', filter.codes.shape, 3, 5);
  const isVolume = filter.codes.rank === 5;
  const goesInFloats =
    isDepthwise(filter.codes, conv) && sizeOf(filter.codes.shape, 1) <= MOST_EXACT_TAPS;
  if (!isVolume && !goesInFloats) return convolveCodes(x, filter, conv);
  const dtype = isVolume ? 'int32' : 'float32';
  const weights = less({ ...filter, codes: moveAxis(filter.codes, 0, -1) }, dtype);
  return cast(convolve(less(x, dtype, []), weights, undefined, conv), 'int32');
}

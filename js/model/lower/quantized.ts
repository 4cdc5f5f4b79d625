/**
 * Ops of floats whose weights are quantised, and stay so in the heap. Where the file also says how the
 * input is quantised, a product rounds that to its codes, and sums integers.
 */
import { builder, output } from './builder.js';
import { cast, toFloat } from './cast.js';
import { type Convolution, convolve } from './convolution.js';
import { expand, moveAxis } from './copy.js';
import { add, floorDivide, multiply } from './elementwise.js';
import { fromStart, gather } from './indexing.js';
import { type Codes, convolveCodes, isDepthwise, multiplyCodes } from './integer-products.js';
import { matMul } from './matmul.js';
import { padAxis } from './pad.js';
import {
  alignedWith,
  asBytes,
  dequantize,
  isPlain,
  type Quantization,
  quantize,
  unpackNibbles,
} from './quantization.js';
import { axisOf, requireRank, requireShape, sizeOf } from './shapes.js';
import { relabel, reshape, scalar, type Value } from './value.js';

/** Bytes of [outputs, ...], with one scale and zero point, or one for each output. */
export interface QuantizedWeights extends Codes {
  scale: Value;
}

const restored = ({ codes, scale, zeroPoint }: QuantizedWeights): Value =>
  dequantize(codes, { dtype: codes.dtype, scale, zeroPoint, axis: 0 });

/** As uint8, whatever the file says, since that is what x86 multiplies. */
function codesOf(x: Value, { dtype, scale, zeroPoint: given }: Quantization): Codes {
  const lifted = add(cast(given ?? scalar(dtype, 0), 'int32'), dtype === 'int8' ? 128 : 0);
  const zeroPoint = relabel(lifted, 'uint8');
  return { codes: quantize(x, { dtype: 'uint8', scale, zeroPoint }), zeroPoint };
}

const scaleOf = (input: Quantization, weights: QuantizedWeights): Value =>
  multiply(reshape(toFloat(input.scale), []), toFloat(weights.scale));

/** Weights of 4 or 8 bits: [columns, blocks, bytes]. Each block has a scale, and may have a zero point. */
export interface Blocks extends QuantizedWeights {
  bits: number;
  blockSize: number;
}

/** Without zero points, 0 is in the middle of the codes' range. */
export function multiplyByBlocks(x: Value, columns: number, weights: Blocks): Value {
  const { codes, scale, zeroPoint, bits, blockSize } = weights;
  requireRank('the input', x.shape, 1);
  const rows = x.shape.slice(0, -1);
  const out = output(x.dtype, [...rows, columns]);
  const geometry = { rows: sizeOf(rows), depth: x.shape[x.rank - 1], columns, blockSize, bits };
  const zeroPoints = zeroPoint && asBytes(zeroPoint);
  builder.kernels.BlockMatMul(x, asBytes(codes), toFloat(scale), zeroPoints, out, geometry);
  return out;
}

/** `x` is [..., depth], and the weights are [columns, depth]. */
export function quantizedMatMul(
  x: Value,
  input: Quantization | undefined,
  weights: QuantizedWeights,
): Value {
  const { codes, scale, zeroPoint } = weights;
  requireRank('the input', x.shape, 1);
  requireShape('the weights', codes.shape, [undefined, x.shape[x.rank - 1]]);
  if (input && isPlain(input))
    return relabel(
      multiplyCodes(codesOf(x, input), weights, true, { scale: scaleOf(input, weights) }),
      x.dtype,
    );
  const [columns, depth] = codes.shape;
  // A single row is quick where a block is whole vectors.
  const blockSize = 16 * Math.ceil(depth / 16);
  if (depth === 0) return matMul(x, restored(weights), false, true);
  return multiplyByBlocks(x, columns, {
    codes: padAxis(codes, 1, 0, blockSize - depth),
    scale: expand(scale, [columns]),
    zeroPoint: expand(zeroPoint ?? scalar(codes.dtype, 0), [columns]),
    bits: 8,
    blockSize,
  });
}

/** [columns, depth], in floats or quantised. */
export type Weights = Value | QuantizedWeights;

export const timesWeights = (x: Value, weights: Weights): Value =>
  'codes' in weights ? quantizedMatMul(x, undefined, weights) : matMul(x, weights, false, true);

export const tensorsOf = (weights: Weights): (Value | undefined)[] =>
  'codes' in weights ? [weights.codes, weights.scale, weights.zeroPoint] : [weights];

/** Channels are last, and the filter is [outputs, ...window, inputs of a group]. The bias is in floats. */
export function quantizedConvolve(
  x: Value,
  input: Quantization | undefined,
  filter: QuantizedWeights,
  bias: Value | undefined,
  conv: Convolution,
): Value {
  if (!input || !isPlain(input) || x.rank > 4 || isDepthwise(filter.codes, conv))
    return convolve(x, moveAxis(restored(filter), 0, -1), bias, conv);
  if (bias) requireShape('the bias', bias.shape, [filter.codes.shape[0]]);
  const scaling = { scale: scaleOf(input, filter), bias };
  return relabel(convolveCodes(codesOf(x, input), filter, conv, scaling), x.dtype);
}

/** Picks codes, and dequantises only those. With four `bits`, the last axis has two in a byte. */
export function quantizedGather(
  table: Value,
  quantization: Quantization,
  indices: Value,
  givenAxis: number,
  bits = 8,
): Value {
  const { scale, zeroPoint, blockSize } = quantization;
  const axis = axisOf(givenAxis, table.rank);
  const last = table.rank - 1;
  if (bits === 4 && axis === last)
    throw new Error('codes of four bits are not gathered from the last axis');
  const picks = reshape(indices, [indices.size]);
  const picked = gather(table, picks, axis);
  const codes = bits === 4 ? unpackNibbles(picked, 2 * table.shape[last]) : picked;

  const isAlongBlocks = blockSize && axisOf(quantization.axis ?? 1, table.rank) === axis;
  const places = isAlongBlocks
    ? floorDivide(fromStart(picks, [table.shape[axis]]), blockSize)
    : picks;
  const pick = (given: Value): Value => {
    const parameter = blockSize ? given : alignedWith(table, given, quantization);
    if (parameter.size === 1) return parameter;
    requireRank('a scale or zero point', parameter.shape, table.rank, table.rank);
    return blockSize || parameter.shape[axis] > 1 ? gather(parameter, places, axis) : parameter;
  };
  const values = dequantize(codes, {
    ...quantization,
    scale: pick(scale),
    zeroPoint: zeroPoint && pick(zeroPoint),
    blockSize: isAlongBlocks ? 1 : blockSize,
  });
  return reshape(values, [
    ...codes.shape.slice(0, axis),
    ...indices.shape,
    ...codes.shape.slice(axis + 1),
  ]);
}

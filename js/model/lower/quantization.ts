/** Between real numbers and the integer codes that stand for them: `(code - zeroPoint) * scale`. */
import { builder, output } from './builder.js';
import { cast, toFloat, widen } from './cast.js';
import { expand, sliceAxis, stack } from './copy.js';
import { type DType, type IntegerDType, RANGES } from './dtypes.js';
import {
  add,
  bitwiseAnd,
  clip,
  divide,
  equal,
  floorDivide,
  maximum,
  minimum,
  multiply,
  negate,
  select,
  subtract,
  unary,
} from './elementwise.js';
import { reduce } from './reduce.js';
import { axisOf, replaced, requireShape } from './shapes.js';
import { relabel, reshape, scalar, type Value } from './value.js';

/**
 * One scale serves the whole tensor. A vector of them goes along `axis`, and more axes broadcast. With
 * a `blockSize` they have the tensor's shape, but one for each block along `axis`.
 */
export interface Quantization {
  /** That of the codes. */
  dtype: DType;
  scale: Value;
  /** As many as there are scales, or one. 0 if absent. */
  zeroPoint?: Value;
  axis?: number;
  blockSize?: number;
}

export const isByte = (dtype: DType): dtype is 'int8' | 'uint8' =>
  dtype === 'int8' || dtype === 'uint8';

/** Small tensors and the results of arithmetic lie in the heap as int32. Products take bytes. */
export function asBytes(x: Value, dtype = x.dtype as 'int8' | 'uint8'): Value {
  if (x.elements.dtype === dtype) return x;
  const out = output(dtype, x.shape, dtype);
  builder.kernels.Cast(x, out);
  return out;
}

/** Gives a scale or a zero point a shape that broadcasts to that of `x`. */
export function alignedWith(
  x: Value,
  parameter: Value,
  { axis = 1, blockSize }: Quantization,
): Value {
  if (parameter.size === 1) return reshape(parameter, []);
  if (!blockSize && parameter.rank > 1) return parameter;
  const along = axisOf(axis, x.rank);
  const length = x.shape[along];
  if (!blockSize) {
    requireShape('a scale or zero point', parameter.shape, [length]);
    return reshape(
      parameter,
      x.shape.map((size, i) => (i === along ? size : 1)),
    );
  }
  const blocks = Math.ceil(length / blockSize);
  requireShape('a scale or zero point', parameter.shape, replaced(x.shape, along, blocks));
  const width = Math.min(blockSize, length);
  const split = (size: number) => [
    ...x.shape.slice(0, along),
    blocks,
    size,
    ...x.shape.slice(along + 1),
  ];
  const repeated = expand(reshape(parameter, split(1)), split(width));
  return sliceAxis(reshape(repeated, replaced(x.shape, along, blocks * width)), along, 0, length);
}

const scaleFor = (x: Value, quantization: Quantization): Value =>
  alignedWith(x, toFloat(quantization.scale), quantization);

const zeroPointFor = (x: Value, quantization: Quantization, dtype: DType): Value =>
  alignedWith(x, cast(quantization.zeroPoint ?? scalar(dtype, 0), dtype), quantization);

/** Halves go to the even code, and what is out of range to the nearest. */
export function quantize(given: Value, quantization: Quantization): Value {
  const { dtype } = quantization;
  const x = toFloat(given);
  const scale = scaleFor(x, quantization);
  if (!isByte(dtype)) {
    const codes = add(unary('Round')(divide(x, scale)), zeroPointFor(x, quantization, 'float32'));
    const [low, high] = RANGES[dtype as IntegerDType];
    return relabel(cast(clip(codes, low, high), 'int32'), dtype);
  }
  const zeroPoint = expand(zeroPointFor(x, quantization, 'int32'), scale.shape);
  const out = output(dtype, x.shape, dtype);
  builder.kernels.Quantize(x, scale, zeroPoint, out, x.shape, scale.shape);
  return out;
}

/** The result has the dtype of the scale. */
export function dequantize(codes: Value, quantization: Quantization): Value {
  const { zeroPoint } = quantization;
  const steps = zeroPoint
    ? subtract(toFloat(codes), zeroPointFor(codes, quantization, 'float32'))
    : toFloat(codes);
  const result = multiply(steps, scaleFor(codes, quantization));
  requireShape('the result', result.shape, [...codes.shape]);
  return relabel(result, quantization.scale.dtype);
}

/** Whether integer products can take a tensor that is so quantised. */
export const isPlain = ({ dtype, scale, zeroPoint }: Quantization): boolean =>
  isByte(dtype) && scale.size === 1 && (zeroPoint?.size ?? 1) === 1;

/**
 * Between two quantised ops a tensor stays in floats, and is not rounded. It must still keep to the
 * range of its codes, since a quantiser drops an activation that the range implies.
 */
export function clampToRange(x: Value, quantization: Quantization): Value {
  const { dtype, scale } = quantization;
  if (!isPlain(quantization) || !(scale.known && scale.known[0] > 0))
    return dequantize(quantize(x, quantization), quantization);
  const [low, high] = RANGES[dtype as IntegerDType].map((code) =>
    dequantize(scalar(dtype, code), quantization),
  );
  return clip(widen(x), low, high);
}

/** Into uint8, by the range of the values themselves and of 0. */
export function quantizeDynamically(x: Value): [codes: Value, scale: Value, zeroPoint: Value] {
  const extreme = (name: 'Min' | 'Max') => reshape(reduce(name, reshape(x, [x.size]), [0]), []);
  const low = minimum(extreme('Min'), 0);
  const range = subtract(maximum(extreme('Max'), 0), low);
  const scale = select(equal(range, 0), 1, divide(range, 255));
  const zeroPoint = quantize(negate(low), { dtype: 'uint8', scale });
  return [quantize(x, { dtype: 'uint8', scale, zeroPoint }), scale, zeroPoint];
}

/** Each byte has two codes of four bits, the first in its low ones. The last axis gets `length`. */
export function unpackNibbles(bytes: Value, length: number): Value {
  const { dtype } = bytes;
  const bits = cast(bytes, 'int32');
  const first = dtype === 'int8' ? subtract(bitwiseAnd(add(bits, 8), 15), 8) : bitwiseAnd(bits, 15);
  const halves = [first, floorDivide(bits, 16)].map((half) => asBytes(relabel(half, dtype)));
  const last = bytes.rank - 1;
  const codes = reshape(stack(halves, -1), replaced(bytes.shape, last, 2 * bytes.shape[last]));
  return sliceAxis(codes, last, 0, length);
}

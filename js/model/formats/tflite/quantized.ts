/** How a file says that a tensor's integers stand for real numbers. */
import { RANGES } from '../../lower/dtypes.js';
import type { Quantization } from '../../lower/quantization.js';
import { hostValue } from '../../lower/value.js';
import type { Tensor } from './schema.js';
import { damaged, type Table } from './table.js';

export interface Quantized {
  dtype: 'int8' | 'uint8' | 'int16' | 'int32' | 'int64';
  /** One, or one for each index along `axis`. */
  scales: number[];
  /** As many, or one for all. */
  zeroPoints: number[];
  axis: number;
  /** Tensors with the same key are quantised alike. */
  key: string;
}

let tablesOfScales = 0;

/** Wider integers are quantised only as biases. Old files give other tensors a scale of 0. */
export function readQuantized(
  table: Table,
  { name, type, shape, bytes }: Tensor,
): Quantized | undefined {
  const isBias = (type === 'int32' || type === 'int64') && bytes.length > 0;
  if (!isBias && type !== 'int8' && type !== 'uint8' && type !== 'int16') return undefined;
  const [scales, given] = [table.numbers(2, 'float32'), table.numbers(3, 'int64')];
  if (scales.every((scale) => scale === 0)) return undefined;

  const dtype = type as Quantized['dtype'];
  const [low, high] = RANGES[dtype];
  // A depthwise convolution's bias may name the axis of its filter.
  const axis = shape.length === 1 ? 0 : table.number(6, 'int32');
  const faults = {
    'a scale that is negative or not finite': !scales.every(
      (scale) => scale >= 0 && scale < Infinity,
    ),
    [`a zero point that is no ${dtype}`]: given.some((point) => point < low || point > high),
    [`${scales.length} scales and ${given.length} zero points`]:
      given.length > 1 && given.length !== scales.length,
    [`${scales.length} scales, which do not fit its axis ${axis}`]:
      scales.length > 1 && scales.length !== shape[axis],
  };
  for (const [fault, isFound] of Object.entries(faults))
    if (isFound) throw damaged(`the tensor "${name}" has ${fault}`);

  const zeroPoints = given.every((point) => point === given[0]) ? [given[0] ?? 0] : given;
  const key = scales.length > 1 ? `#${tablesOfScales++}` : `${dtype} ${scales[0]} ${zeroPoints[0]}`;
  return { dtype, scales, zeroPoints, axis, key };
}

/** For one lowering. */
export function valuesOf({ dtype, scales, zeroPoints, axis }: Quantized): Quantization {
  const hasZeroPoints = zeroPoints.some((point) => point !== 0);
  return {
    dtype,
    scale: hostValue('float32', [scales.length], scales),
    zeroPoint: hasZeroPoints ? hostValue(dtype, [zeroPoints.length], zeroPoints) : undefined,
    axis,
  };
}

/** Whether the codes reach no further than the codes that are nearest to the bounds. */
export function liesWithin(
  { dtype, scales, zeroPoints }: Quantized,
  low: number,
  high: number,
): boolean {
  const [least, greatest] = RANGES[dtype].map((code) => code - zeroPoints[0]);
  return (
    scales.length === 1 &&
    least >= Math.round(low / scales[0]) &&
    greatest <= Math.round(high / scales[0])
  );
}

/** Changes of dtype, and the rule that an integer is exact or the run throws. */
import { builder, output } from './builder.js';
import {
  beyondInt32,
  type DType,
  type IntegerDType,
  isFloat,
  isInteger,
  isWide,
  RANGES,
  workingDType,
} from './dtypes.js';
import { hostValue, relabel, scalar, type Value } from './value.js';

/** Leaves room for the rounding of an estimate in float32. */
const INT32_WITH_MARGIN = 2 ** 31 - 2 ** 16;

function convert(x: Value, dtype: DType, stored = workingDType(dtype)): Value {
  const out = output(dtype, x.shape, stored);
  builder.kernels.Cast(x, out);
  return out;
}

/** Bytes and float16 stay as they are while they are only moved. Arithmetic takes this. */
export const widen = (x: Value): Value =>
  x.elements.dtype === workingDType(x.dtype) ? x : convert(x, x.dtype);

/** A copy that a call writes, for where a value must be the result of one. */
export const copy = (x: Value): Value => convert(x, x.dtype, x.elements.dtype);

export const toHalves = (x: Value): Value =>
  x.elements.dtype === 'float16' ? x : convert(x, 'float16', 'float16');

function requireRange(x: Value, low: number, high: number): void {
  builder.kernels.CheckRange(x, output('float32', x.shape), low, high);
}

/** The low bits of known integers, as a dtype of up to 32 takes them. */
function wrapOnHost(x: Value, dtype: DType): Value {
  const [low, high] = RANGES[dtype as IntegerDType];
  const period = high - low + 1;
  const wrapped = x.known!.map((number) => {
    if (!Number.isSafeInteger(number)) throw beyondInt32(x.dtype, `a value is about ${number}`);
    return (((number % period) - low + period) % period) + low;
  });
  return hostValue(dtype, x.shape, wrapped);
}

/** Takes the low bits of an int32, as a dtype of 8 or 16 bits does. */
function wrap(x: Value): Value {
  if (x.known) return wrapOnHost(x, x.dtype);
  const [low, high] = RANGES[x.dtype as IntegerDType];
  const steps = [
    ['Sub', low],
    ['BitwiseAnd', high - low],
    ['Add', low],
  ] as const;
  return steps.reduce((value, [name, number]) => {
    if (number === 0) return value;
    const out = output(x.dtype, x.shape);
    builder.kernels[name](value, scalar('int32', number), out, x.shape, [], x.shape);
    return out;
  }, x);
}

/**
 * Makes the result of int32 arithmetic that of its own dtype. `estimate` computes the same in
 * float32, or something larger, which shows whether a wide integer has wrapped.
 */
export function exact(result: Value, estimate?: () => Value): Value {
  const { dtype } = result;
  if (!isInteger(dtype) || dtype === 'int32') return result;
  if (!isWide(dtype)) return wrap(result);
  if (estimate) requireRange(estimate(), -INT32_WITH_MARGIN, INT32_WITH_MARGIN);
  if (dtype !== 'int64') requireRange(convert(result, 'float32'), 0, Infinity);
  return result;
}

/** A number as `dtype` holds it, or undefined where the host cannot tell. */
export function fitOnHost(number: number, dtype: DType): number | undefined {
  if (dtype === 'int64') return Number.isFinite(number) ? Math.trunc(number) + 0 : undefined;
  if (dtype === 'bool') return number !== 0 ? 1 : 0;
  if (!isInteger(dtype)) return dtype === 'float64' ? number : Math.fround(number);
  const [low, high] = RANGES[dtype];
  const most = dtype === 'uint64' ? Infinity : dtype === 'uint32' ? 2 ** 32 - 1 : high;
  return number >= low && number <= most ? Math.trunc(number) + 0 : undefined;
}

/** A cast of NaN or an infinity may give anything, and models make one and then drop the result. */
function finiteOrZero(x: Value): Value {
  const [isFinite, out] = [output('bool', x.shape), output(x.dtype, x.shape)];
  builder.kernels.IsFinite(x, isFinite);
  builder.kernels.Select(isFinite, x, scalar(x.dtype, 0), out, x.shape, x.shape, [], x.shape);
  return out;
}

export function cast(x: Value, dtype: DType): Value {
  if (x.dtype === dtype) return x;
  // A bool needs no rounding, so it stays fit for arithmetic.
  if (dtype === 'float16' && x.dtype !== 'bool')
    return toHalves(x.dtype === 'float64' ? cast(x, 'float32') : x);
  const numbers = (x.dtype === 'float64' ? x.elements.known : x.known)?.map((number) =>
    fitOnHost(number, dtype),
  );
  if (numbers && !numbers.includes(undefined))
    return hostValue(dtype, x.shape, numbers as number[]);
  if (numbers && isInteger(x.dtype) && !isWide(dtype)) return wrapOnHost(x, dtype);
  const isAlike = x.elements.dtype === workingDType(dtype) && dtype !== 'float64';
  const out = isAlike ? relabel(x, dtype) : convert(x, dtype);
  if (!isInteger(dtype) || x.dtype === 'bool') return out;
  if (isFloat(x.dtype)) return exact(out, () => finiteOrZero(widen(x)));
  const [from, to] = [RANGES[x.dtype as IntegerDType], RANGES[dtype]];
  return from[0] >= to[0] && from[1] <= to[1] ? out : exact(out);
}

export const toFloat = (x: Value): Value => cast(x, 'float32');

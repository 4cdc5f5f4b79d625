/** Checks the values that a caller brings for a tensor. */
import { ARRAYS, type NumericDType } from './heap.js';

export type GivenValues = ArrayLike<number | bigint>;

/** Unlike `instanceof`, this knows an array from another frame or context. */
export const kindOf = (values: GivenValues): unknown => (values as Uint8Array)[Symbol.toStringTag];

export function requireArray(values: GivenValues): GivenValues {
  if (typeof values === 'object' && typeof values?.length === 'number') return values;
  throw new Error(`The values are ${String(values)}, but must be an array or a typed array`);
}

function toInt64(value: number | bigint): bigint | undefined {
  // A larger number may have been rounded already.
  if (Number.isSafeInteger(value)) return BigInt(value);
  return typeof value === 'bigint' && BigInt.asIntN(64, value) === value ? value : undefined;
}

const between = (lowest: number, highest: number) => ({
  rule: `whole numbers from ${lowest} to ${highest}`,
  convert: (value: number | bigint) =>
    Number.isInteger(value) && value >= lowest && value <= highest ? value : undefined,
});

const EXACT_INTEGERS = {
  int8: between(-128, 127),
  uint8: between(0, 255),
  int64: { rule: 'bigints that fit 64 bits, or safe integers', convert: toInt64 },
};

/**
 * Returns values that the typed array of `dtype` takes. float32, int32, bool and complex64 leave it
 * to that array to round and wrap numbers. Any other dtype refuses what it cannot hold.
 */
export function fitValues(dtype: NumericDType, values: GivenValues): GivenValues {
  if (kindOf(values) === ARRAYS[dtype].name) return values;
  if (dtype === 'float16') {
    throw new Error('float16 takes its bits in a Uint16Array. To convert numbers, use Cast');
  }
  if (dtype !== 'int8' && dtype !== 'uint8' && dtype !== 'int64') {
    if (typeof values[0] === 'bigint') throw new Error(`${dtype} takes numbers, but got bigints`);
    return values;
  }
  const { rule, convert } = EXACT_INTEGERS[dtype];
  const fitted = new ARRAYS[dtype](values.length);
  for (let i = 0; i < values.length; i++) {
    const value = convert(values[i]);
    if (value === undefined) {
      throw new Error(`Value ${i} is ${String(values[i])}, but ${dtype} takes ${rule}`);
    }
    fitted[i] = value;
  }
  return fitted;
}

/** The options of a custom op that has them as a map in a flexbuffer. */
import { toReference } from 'flatbuffers/mjs/flexbuffers/reference.js';
import { damaged } from './table.js';

/** Returns the numbers that the map has under any of `keys`. A flag is 0 or 1. */
export function readNumbers<Key extends string>(
  bytes: Uint8Array,
  keys: readonly Key[],
): Partial<Record<Key, number>> {
  const numbers: Partial<Record<Key, number>> = {};
  // The library reads through a DataView, which checks each offset. Its own errors are strings.
  try {
    const { buffer } = new Uint8Array(bytes);
    const map = toReference(buffer);
    if (!map.isMap() || map.length() > bytes.length) throw new RangeError('no map');
    for (const key of keys) {
      // A reference to a map of 64-bit entries serves only once: it then has its length as a BigInt.
      const entry = entryOf(toReference(buffer), key);
      const value = entry && (entry.floatValue() ?? entry.intValue() ?? entry.boolValue());
      if (value !== undefined && value !== null) numbers[key] = Number(value);
    }
  } catch (cause) {
    throw Object.assign(damaged('the options of a custom op are no flexbuffer map'), { cause });
  }
  return numbers;
}

type Reference = ReturnType<typeof toReference>;

function entryOf(map: Reference, key: string): Reference | undefined {
  try {
    // Its declaration leaves out that it takes a key too.
    return map.get(key as never);
  } catch (error) {
    if (typeof error === 'string' && error.startsWith('Key')) return undefined;
    throw error;
  }
}

/** Checks what a caller feeds a model. */
import { type Shape, show, sizeOf } from './lower/shapes.js';
import { checkedSize } from './lower/value.js';
import { ARRAYS } from './transfer.js';
import type { Data, Feed, Port } from './types.js';

/** Shows '1' and 1n as they differ from 1. */
const literal = (value: unknown): string =>
  typeof value === 'string'
    ? `'${value.slice(0, 40)}'`
    : typeof value === 'bigint'
      ? `${value}n`
      : String(value);

/** Unlike `instanceof`, this knows an array from another frame or context. */
const kindOf = (data: unknown): string =>
  ArrayBuffer.isView(data)
    ? (data as Uint8Array)[Symbol.toStringTag]
    : Array.isArray(data)
      ? 'Array'
      : Object(data) === data
        ? `an object with the keys ${show(Object.keys(data as object).slice(0, 8))}`
        : literal(data);

const OTHER_KINDS: Record<string, string> = { float16: 'Float16Array', uint8: 'Uint8ClampedArray' };

function dataOf({ name, dtype }: Port, given: unknown): Data {
  const TypedArray = ARRAYS[dtype];
  const kind = kindOf(given);
  if (kind === TypedArray.name) return given as Data;
  if (kind !== OTHER_KINDS[dtype]) {
    throw new Error(`Input "${name}" takes ${dtype} data in a ${TypedArray.name}, but got ${kind}`);
  }
  const { buffer, byteOffset, length } = given as Uint8Array<ArrayBuffer>;
  return new TypedArray(buffer, byteOffset, length);
}

function shapeOf({ name, shape: declared }: Port, given: unknown, length: number): Shape {
  const shape = (given ?? declared) as Shape;
  const isSize = (size: number) => Number.isInteger(size) && size >= 0;
  const fits = (size: number | string, axis: number) =>
    typeof size === 'string' || size === shape[axis];
  if (
    !Array.isArray(shape) ||
    !shape.every(isSize) ||
    (declared && (declared.length !== shape.length || !declared.every(fits)))
  ) {
    const wanted = declared
      ? `the shape ${show(declared.map((size) => (size === '' ? '?' : size)))}`
      : 'a list of sizes as its shape';
    throw new Error(
      `Input "${name}" takes ${wanted}, but got ${Array.isArray(given) ? show(given.map(kindOf)) : kindOf(given)}`,
    );
  }
  if (sizeOf(shape) !== length) {
    throw new Error(
      `Input "${name}" has the shape ${show(shape)}, which takes ${sizeOf(shape)} values, but got ${length}`,
    );
  }
  try {
    checkedSize(shape);
  } catch (cause) {
    throw new Error(`Input "${name}": ${(cause as Error).message}`, { cause });
  }
  return shape.slice();
}

/** Returns them in the order of the inputs. */
export function checkFeeds(
  inputs: readonly Port[],
  feeds: Record<string, Feed>,
): { data: Data; shape: Shape }[] {
  const given = Object.keys(feeds ?? {});
  const names = inputs.map(({ name }) => name);
  if (given.length !== names.length || !names.every((name) => Object.hasOwn(feeds ?? {}, name))) {
    const quoted = (list: string[]) => list.map((name) => `"${name}"`).join(', ');
    const missing = names.filter((name) => !given.includes(name));
    const unknown = given.filter((name) => !names.includes(name));
    const faults = [
      missing.length > 0 && `lack ${quoted(missing)}`,
      unknown.length > 0 && `have the unknown ${quoted(unknown)}`,
    ];
    throw new Error(
      `The feeds ${faults.filter(Boolean).join(', and ')}. The model takes ${quoted(names) || 'none'}`,
    );
  }
  return inputs.map((input) => {
    const feed = feeds[input.name];
    if (!feed?.data) {
      throw new Error(`Input "${input.name}" takes { data, shape }, but got ${kindOf(feed)}`);
    }
    const data = dataOf(input, feed.data);
    return { data, shape: shapeOf(input, feed.shape, data.length) };
  });
}

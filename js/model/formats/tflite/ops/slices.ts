/** TensorFlow's two ways to say which part of a tensor is meant. */
import { slice, sliceSpans, type Span } from '../../../lower/copy.js';
import { requireLength, type Shape, show } from '../../../lower/shapes.js';
import { reshape, type Value } from '../../../lower/value.js';
import type { Options } from '../options.js';

/** A size of -1 reaches to the end. */
export function sliceBox(x: Value, begin: Shape, given: Shape): Value {
  requireLength('begin', begin, x.rank);
  requireLength('size', given, x.rank);
  const sizes = given.map((size, axis) => (size === -1 ? x.shape[axis] - begin[axis] : size));
  const fits = (size: number, axis: number) =>
    size >= 0 && begin[axis] >= 0 && begin[axis] + size <= x.shape[axis];
  if (sizes.every(fits)) return slice(x, begin, sizes);
  throw new Error(`${show(given)} from ${show(begin)} leaves ${show(x.shape)}`);
}

/** Each entry of the lists is what stands between two commas in NumPy, as its bit in the masks says. */
export function sliceByMasks(
  x: Value,
  [begin, end, steps]: Shape[],
  masks: Options<'StridedSlice'>,
): Value {
  requireLength('end', end, begin.length);
  requireLength('strides', steps, begin.length);
  const has = (mask: number, entry: number) => entry < 32 && ((mask >> entry) & 1) === 1;
  const kinds = begin.map((_, i) =>
    has(masks.ellipsisMask, i)
      ? 'rest'
      : has(masks.newAxisMask, i)
        ? 'new'
        : has(masks.shrinkMask, i)
          ? 'index'
          : 'span',
  );
  if (!kinds.includes('rest')) kinds.push('rest');
  const rest = x.rank - kinds.filter((kind) => kind === 'index' || kind === 'span').length;
  if (rest < 0 || kinds.indexOf('rest') !== kinds.lastIndexOf('rest'))
    throw new Error(`a slice of ${begin.length} entries does not fit ${show(x.shape)}`);

  const spans: Span[] = [];
  /** For each axis of the result that of `x`, or -1 if it is new. */
  const sources: number[] = [];
  let axis = 0;
  kinds.forEach((kind, i) => {
    if (kind === 'new') return void sources.push(-1);
    if (kind === 'rest') {
      for (const last = axis + rest; axis < last; axis++) sources.push(axis);
      return;
    }
    const [size, step] = [x.shape[axis], steps[i]];
    const start = has(masks.beginMask, i) ? (step > 0 ? 0 : -1) : begin[i];
    const first = start < 0 ? start + size : start;
    if (kind === 'index') {
      if (!(first >= 0 && first < size))
        throw new Error(`the index ${start} is outside axis ${axis} of ${show(x.shape)}`);
      return void spans.push({ axis: axis++, start: first, end: first + 1, step: 1 });
    }
    const stop = masks.isOffset ? first + end[i] : has(masks.endMask, i) ? step * Infinity : end[i];
    // Backwards from before the first element, there is nothing.
    spans.push({ axis, start, end: step < 0 && first < 0 ? 0 : stop, step });
    sources.push(axis++);
  });
  const part = sliceSpans(x, spans);
  return reshape(
    part,
    sources.map((source) => part.shape[source] ?? 1),
  );
}

/** Works out a sliding window's geometry, by TensorFlow's rules for padding. */
import type { Window2D } from './generated/kernels.js';

/** One number for both axes, or the height's and then the width's. */
type Pair = number | readonly [number, number];

export interface WindowOptions {
  /** The size of the input. */
  height: number;
  width: number;
  filter: Pair;
  /** With `'same'` each stride gives an output; with `'valid'` the window stays inside the input. */
  pad: 'same' | 'valid';
  stride?: Pair;
  dilation?: Pair;
}

function refuse(name: string, value: unknown, expected: string): never {
  throw new Error(`slidingWindow: ${name} is ${JSON.stringify(value)}, but must be ${expected}`);
}

const isPositive = (value: number): boolean => Number.isInteger(value) && value > 0;

function pair(name: string, value: Pair): readonly number[] {
  const both = typeof value === 'number' ? [value, value] : value;
  if (Array.isArray(both) && both.length === 2 && both.every(isPositive)) return both;
  return refuse(name, value, 'a positive integer, or two of them');
}

/** Returns the `window` of a convolution, pool, dilation or erosion, with the output's size. */
export function slidingWindow(options: WindowOptions): Window2D {
  const { height, width, filter, pad, stride = 1, dilation = 1, ...unknown } = options;
  for (const key in unknown) {
    throw new Error(
      `slidingWindow: ${key} is unknown; the keys are height, width, filter, pad, stride, dilation`,
    );
  }
  for (const [name, size] of Object.entries({ height, width })) {
    if (!isPositive(size)) refuse(name, size, 'a positive integer');
  }
  if (pad !== 'same' && pad !== 'valid') refuse('pad', pad, "'same' or 'valid'");
  const [filterH, filterW] = pair('filter', filter);
  const [strideH, strideW] = pair('stride', stride);
  const [dilationH, dilationW] = pair('dilation', dilation);

  function axis(size: number, span: number, step: number): [out: number, padBefore: number] {
    if (pad === 'valid') {
      if (span > size) refuse('filter', filter, `within the ${width}×${height} input, if 'valid'`);
      return [Math.floor((size - span) / step) + 1, 0];
    }
    const out = Math.ceil(size / step);
    // An odd row or column of padding goes at the end.
    return [out, Math.floor(Math.max(0, (out - 1) * step + span - size) / 2)];
  }
  const [outH, padTop] = axis(height, (filterH - 1) * dilationH + 1, strideH);
  const [outW, padLeft] = axis(width, (filterW - 1) * dilationW + 1, strideW);
  return {
    ...{ inH: height, outH, filterH, strideH, dilationH, padTop },
    ...{ inW: width, outW, filterW, strideW, dilationW, padLeft },
  };
}

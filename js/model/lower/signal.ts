/** Fourier transforms. The last axis has a real number, or a real and an imaginary part. */
import { builder, output } from './builder.js';
import { alongAxis, concat, reverse, sliceAxis, stack, unstack } from './copy.js';
import { add, negate } from './elementwise.js';
import { indexAlong } from './generate.js';
import { gather } from './indexing.js';
import { padAxis } from './pad.js';
import { requireRank, show } from './shapes.js';
import { scalar, type Value } from './value.js';

export interface Fourier {
  axis: number;
  length: number;
  inverse: boolean;
  /** Whether the spectrum is that of a real signal, and has only its first half. */
  oneSided: boolean;
}

function transform([real, imaginary]: Value[], axis: number, inverse: boolean): Value[] {
  const { dtype, shape } = real;
  const other = imaginary ?? scalar(dtype, 0);
  const complex = output(dtype, shape, 'complex64');
  builder.kernels.Complex(real, other, complex, shape, other.shape, shape);
  const [result] = alongAxis(complex, axis, (rows) => {
    const out = output(dtype, rows.shape, 'complex64');
    builder.kernels[inverse ? 'IFFT' : 'FFT'](rows, out, rows.shape[0], rows.shape[1]);
    return [out];
  });
  return (['Real', 'Imag'] as const).map((name) => {
    const part = output(dtype, shape);
    builder.kernels[name](result, part);
    return part;
  });
}

export function fourier(x: Value, { axis, length, inverse, oneSided }: Fourier): Value {
  const parts = x.shape[x.rank - 1];
  if (axis === x.rank - 1 || (parts !== 1 && parts !== 2) || !(length > 0)) {
    throw new Error(`axis ${axis} of ${show(x.shape)} has no transform of length ${length}`);
  }
  const half = Math.floor(length / 2) + 1;
  const given = oneSided && inverse ? half : length;
  const signal = unstack(padAxis(x, axis, 0, given - x.shape[axis]), x.rank - 1);
  if (!oneSided) return stack(transform(signal, axis, inverse), -1);
  if (!inverse) return sliceAxis(stack(transform(signal, axis, false), -1), axis, 0, half);
  const whole = signal.map((part, i) => {
    const mirrored = reverse(sliceAxis(part, axis, 1, length - half), axis);
    return concat([part, i === 0 ? mirrored : negate(mirrored)], axis);
  });
  return stack(transform(whole, axis, true).slice(0, 1), -1);
}

/** Cuts axis 1 into [frames, length]. */
export function frames(x: Value, length: number, step: number): Value {
  requireRank('the signal', x.shape, 2);
  const count = Math.floor((x.shape[1] - length) / step) + 1;
  return gather(x, add(indexAlong(0, 2, count, 0, step), indexAlong(1, 2, length)), 1);
}

/** A complex tensor is a value of float32 whose elements are complex64 in the heap. */
import { builder, output, read } from '../../../lower/builder.js';
import { alongAxis, sliceAxis } from '../../../lower/copy.js';
import { unary, type UnaryName } from '../../../lower/elementwise.js';
import { pad } from '../../../lower/pad.js';
import { list, requireLength, requireRank, show } from '../../../lower/shapes.js';
import type { Value } from '../../../lower/value.js';
import { op, type Op, type Ops, plain } from '../op.js';

const complexLike = ({ shape }: Value): Value => output('float32', shape, 'complex64');

function transform(x: Value, axis: number): Value {
  if (x.shape[axis] === 1) return x;
  return alongAxis(x, axis, (rows) => {
    const out = complexLike(rows);
    builder.kernels.FFT(rows, out, rows.shape[0], rows.shape[1]);
    return [out];
  })[0];
}

const toReal = (name: UnaryName): Op =>
  plain('complex64 -> float32', ([x]) => unary(name)(x), { narrow: [0] });

export const signal: Ops = {
  RFFT2D: op('float32, int32 -> complex64', (node) => {
    // The host holds no complex constant.
    node.varies();
    return ([x, given]) => {
      const lengths = read(given);
      requireRank('the input', x.shape, 2);
      requireLength('fft_length', lengths, 2);
      if (lengths.some((length) => length < 1)) throw new Error(`fft_length is ${show(lengths)}`);
      const rows = x.rank - 2;
      const after = x.shape.map((size, axis) => (axis < rows ? 0 : lengths[axis - rows] - size));
      const real = pad(
        x,
        list(x.rank, () => 0),
        after,
      );
      const complex = complexLike(real);
      builder.kernels.Cast(real, complex);
      const half = sliceAxis(
        transform(complex, rows + 1),
        rows + 1,
        0,
        Math.floor(lengths[1] / 2) + 1,
      );
      return transform(half, rows);
    };
  }),
  REAL: toReal('Real'),
  IMAG: toReal('Imag'),
  COMPLEX_ABS: toReal('ComplexAbs'),
};

import { builder, output } from './builder.js';
import { exact, toFloat, widen } from './cast.js';
import { absolute } from './elementwise.js';
import { broadcast, requireRank, show } from './shapes.js';
import { reshape, type Value } from './value.js';

/** As in NumPy: batches broadcast, and a vector stands for a matrix. `b` may be float16 in the heap. */
export function matMul(a: Value, b: Value, transposeA = false, transposeB = false): Value {
  requireRank('a factor', a.rank < b.rank ? a.shape : b.shape, 1);
  if (b.rank === 1) {
    const product = matMul(a, reshape(b, [b.size, 1]), transposeA);
    return reshape(product, product.shape.slice(0, -1));
  }
  if (a.rank === 1) {
    const product = matMul(reshape(a, [1, a.size]), b, false, transposeB);
    return reshape(
      product,
      product.shape.filter((_, axis) => axis !== product.rank - 2),
    );
  }
  const rows = a.shape[a.rank - (transposeA ? 1 : 2)];
  const depth = a.shape[a.rank - (transposeA ? 2 : 1)];
  const columns = b.shape[b.rank - (transposeB ? 2 : 1)];
  if (depth !== b.shape[b.rank - (transposeB ? 1 : 2)]) {
    throw new Error(`matrices of ${show(a.shape)} and ${show(b.shape)} cannot be multiplied`);
  }
  const aBatch = a.shape.slice(0, -2);
  const bBatch = b.shape.slice(0, -2);
  const outBatch = broadcast(aBatch, bBatch);
  const right = b.dtype === 'float16' ? b : widen(b);
  const out = output(a.dtype, outBatch.concat(rows, columns));
  builder.kernels.BatchMatMul(a, right, out, {
    aBatch,
    bBatch,
    outBatch,
    rows,
    depth,
    columns,
    transposeA,
    transposeB,
  });
  return exact(out, () =>
    matMul(absolute(toFloat(a)), absolute(toFloat(right)), transposeA, transposeB),
  );
}

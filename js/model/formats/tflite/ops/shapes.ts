import { read, readScalar } from '../../../lower/builder.js';
import { reshapeTo, squeeze, unsqueeze } from '../../../lower/copy.js';
import { broadcast } from '../../../lower/shapes.js';
import { hostValue, scalar } from '../../../lower/value.js';
import { indexType, MOVES, op, type Ops, plain } from '../op.js';

export const shapes: Ops = {
  SHAPE: op(
    'any -> set',
    (node) => {
      const dtype = indexType(node);
      return ([x]) => hostValue(dtype, [x.rank], x.shape);
    },
    { narrow: [0] },
  ),
  RANK: plain('any -> int32', ([x]) => scalar('int32', x.rank), { narrow: [0] }),
  BROADCAST_ARGS: plain('T:index, T -> T', ([a, b]) => {
    const shape = broadcast(read(a), read(b));
    return hostValue(a.dtype, [shape.length], shape);
  }),
  // The shape that the file gives its output takes no part: it is stale once an input has another size.
  RESHAPE: op(
    'T:any, index? -> T',
    (node) => {
      const { newShape } = node.options('Reshape');
      // Old files write [0] for a scalar.
      const byDefault = newShape.length === 1 && newShape[0] === 0 ? [] : newShape;
      return ([x, sizes]) => reshapeTo(x, sizes?.rank === 1 ? read(sizes) : byDefault);
    },
    MOVES,
  ),
  SQUEEZE: op(
    'T:any -> T',
    (node) => {
      const { axes } = node.options('Squeeze');
      return ([x]) => squeeze(x, axes.length > 0 ? axes : undefined);
    },
    MOVES,
  ),
  EXPAND_DIMS: plain('T:any, index -> T', ([x, axis]) => unsqueeze(x, [readScalar(axis)]), MOVES),
};

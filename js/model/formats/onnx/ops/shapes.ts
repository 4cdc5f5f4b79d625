import { read } from '../../../lower/builder.js';
import { reshapeTo, squeeze, unsqueeze } from '../../../lower/copy.js';
import { axisOf, sizeOf } from '../../../lower/shapes.js';
import { integers, reshape, scalar } from '../../../lower/value.js';
import { MOVES, op, type Ops, plain } from '../op.js';
import { movedList, requiredList } from './parameters.js';

const OF_SHAPE = { ...MOVES, isOfShape: true };

export const shapes: Ops = {
  Shape: op(
    'any -> int64',
    (node) => {
      const [start, end] = [node.int('start', 0), node.int('end', Infinity)];
      return ([x]) => integers(x.shape.slice(start, end));
    },
    OF_SHAPE,
  ),
  Size: plain('any -> int64', ([x]) => scalar('int64', x.size), OF_SHAPE),
  Identity: plain('T:any -> T', ([x]) => x, MOVES),
  Reshape: op(
    'T:any, int64 -> T',
    (node) => {
      const keepsZeros = node.flag('allowzero');
      return ([x, shape]) =>
        reshapeTo(
          x,
          read(shape).map((size, axis) => (size === 0 && !keepsZeros ? x.shape[axis] : size)),
        );
    },
    MOVES,
  ),
  Flatten: op(
    'T:any -> T',
    (node) => {
      const given = node.int('axis', 1);
      return ([x]) => {
        const axis = given === x.rank ? given : axisOf(given, x.rank);
        return reshape(x, [sizeOf(x.shape, 0, axis), sizeOf(x.shape, axis)]);
      };
    },
    MOVES,
  ),
  Squeeze: op(
    'T:any, int64? -> T',
    (node) => {
      const axesOf = movedList(node, 'axes');
      return ([x, given]) => {
        const axes = axesOf(given);
        return squeeze(x, axes?.length ? axes : undefined);
      };
    },
    MOVES,
  ),
  Unsqueeze: op(
    'T:any, int64? -> T',
    (node) => {
      const axesOf = requiredList(node, 'axes', 1);
      return ([x, axes]) => unsqueeze(x, axesOf(axes));
    },
    MOVES,
  ),
};

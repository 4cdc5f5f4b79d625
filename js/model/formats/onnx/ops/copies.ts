import { read, readScalar } from '../../../lower/builder.js';
import {
  concat,
  expand,
  shuffle,
  sliceSpans,
  split,
  tile,
  transpose,
} from '../../../lower/copy.js';
import { pad } from '../../../lower/pad.js';
import {
  axesOf,
  axesUpTo,
  axisOf,
  list,
  requireLength,
  requireRank,
} from '../../../lower/shapes.js';
import type { Value } from '../../../lower/value.js';
import { MOVES, type NodeView, op, type Ops, plain } from '../op.js';
import { movedList, requiredList } from './parameters.js';

/** An amount for each axis of `x`, from those for some. */
function onAxes(
  x: Value,
  axes: readonly number[] | undefined,
  amounts: (i: number, axis: number) => number,
): number[] {
  const chosen = axes ? axesOf(axes, x.rank) : axesUpTo(x.rank);
  return x.shape.map((_, axis) =>
    chosen.includes(axis) ? amounts(chosen.indexOf(axis), axis) : 0,
  );
}

/** Whether a block's pixels lie side by side among the channels, as in PyTorch's pixel shuffle. */
const isColumnRowDepth = (node: NodeView): boolean => node.choice('mode', ['DCR', 'CRD']) === 'CRD';

export const copies: Ops = {
  Transpose: op(
    'T:any -> T',
    (node) => {
      const perm = node.ints('perm');
      return ([x]) => transpose(x, perm ?? axesUpTo(x.rank).reverse());
    },
    MOVES,
  ),
  Concat: op(
    'T:any, T* -> T',
    (node) => {
      const axis = node.int('axis');
      return (pieces) => concat(pieces, axis);
    },
    { narrow: 'all' },
  ),
  Split: op(
    'T:any, int64? -> T*',
    (node) => {
      const given = node.int('axis', 0);
      const sizesOf = movedList(node, 'split');
      const count = node.outputCount;
      node.only('num_outputs', count);
      return ([x, sizes]) => {
        const axis = axisOf(given, x.rank);
        const even = Math.ceil(x.shape[axis] / count);
        const listed = sizesOf(sizes);
        const lengths = listed?.length
          ? listed
          : list(count, (i) => Math.max(Math.min(even, x.shape[axis] - i * even), 0));
        requireLength('split', lengths, count);
        return split(x, axis, lengths);
      };
    },
    MOVES,
  ),
  Slice: op(
    'T:any, index?, index?, index?, index? -> T',
    (node) => {
      const startsOf = requiredList(node, 'starts', 1);
      const endsOf = requiredList(node, 'ends', 2);
      const listedAxes = movedList(node, 'axes');
      return ([x, ...bounds]) => {
        const [starts, ends] = [startsOf(bounds[0]), endsOf(bounds[1])];
        const axes = axesOf(listedAxes(bounds[2]) ?? axesUpTo(starts.length), x.rank);
        const steps = bounds[3] ? read(bounds[3]) : axes.map(() => 1);
        for (const each of [starts, ends, steps])
          requireLength('a list of bounds', each, axes.length);
        return sliceSpans(
          x,
          axes.map((axis, i) => ({ axis, start: starts[i], end: ends[i], step: steps[i] })),
        );
      };
    },
    MOVES,
  ),
  Expand: plain('T:any, int64 -> T', ([x, shape]) => expand(x, read(shape)), MOVES),
  Tile: plain('T:any, int64 -> T', ([x, repeats]) => tile(x, read(repeats)), MOVES),
  Pad: op(
    'T:any, int64?, T?, index? -> T',
    (node) => {
      const mode = node.choice('mode', ['constant', 'reflect', 'edge', 'wrap']);
      const padsOf = requiredList(node, 'pads', 1);
      const constant = node.float('value', 0);
      return ([x, given, value, listed]) => {
        const [pads, axes] = [padsOf(given), listed && read(listed)];
        const count = axes?.length ?? x.rank;
        requireLength('pads', pads, 2 * count);
        const padding = mode !== 'constant' ? mode : value?.size ? readScalar(value) : constant;
        return pad(
          x,
          onAxes(x, axes, (i) => pads[i]),
          onAxes(x, axes, (i) => pads[count + i]),
          padding,
        );
      };
    },
    MOVES,
  ),
  CenterCropPad: op(
    'T:any, index -> T',
    (node) => {
      const axes = node.ints('axes');
      return ([x, given]) => {
        const sizes = read(given);
        requireLength('the shape', sizes, axes?.length ?? x.rank);
        const growth = onAxes(x, axes, (i, axis) => sizes[i] - x.shape[axis]);
        const before = growth.map((amount) => Math.trunc(amount / 2));
        return pad(
          x,
          before,
          growth.map((amount, axis) => amount - before[axis]),
        );
      };
    },
    MOVES,
  ),
  DepthToSpace: op(
    'T:any -> T',
    (node) => {
      const [block, isCrd] = [node.count('blocksize'), isColumnRowDepth(node)];
      return ([x]) => {
        requireRank('the input', x.shape, 4, 4);
        const [batch, depth, height, width] = x.shape;
        const channels = depth / block ** 2;
        // With channels last, where it moves whole runs of them, as do the convolutions around it.
        const blocks = [
          batch,
          height,
          width,
          ...(isCrd ? [channels, block, block] : [block, block, channels]),
        ];
        const perm = isCrd ? [0, 1, 4, 2, 5, 3] : [0, 1, 3, 2, 4, 5];
        const moved = shuffle(transpose(x, [0, 2, 3, 1]), blocks, perm, [
          batch,
          height * block,
          width * block,
          channels,
        ]);
        return transpose(moved, [0, 3, 1, 2]);
      };
    },
    MOVES,
  ),
  SpaceToDepth: op(
    'T:any -> T',
    (node) => {
      const [block, isCrd] = [node.count('blocksize'), isColumnRowDepth(node)];
      return ([x]) => {
        requireRank('the input', x.shape, 4, 4);
        const [batch, channels] = x.shape;
        const [height, width] = x.shape.slice(2).map((size) => size / block);
        const perm = isCrd ? [0, 1, 3, 5, 2, 4] : [0, 3, 5, 1, 2, 4];
        return shuffle(x, [batch, channels, height, block, width, block], perm, [
          batch,
          channels * block ** 2,
          height,
          width,
        ]);
      };
    },
    MOVES,
  ),
};

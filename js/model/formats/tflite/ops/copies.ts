import { read, readScalar } from '../../../lower/builder.js';
import {
  concat,
  expand,
  reverse,
  sliceAxis,
  split,
  splitEvenly,
  stack,
  tile,
  transpose,
  unsqueeze,
  unstack,
} from '../../../lower/copy.js';
import { pad, padAxis, type Padding } from '../../../lower/pad.js';
import {
  axesOf,
  axisOf,
  replaced,
  requireLength,
  requireShape,
  type Shape,
  show,
} from '../../../lower/shapes.js';
import { reshape, type Value } from '../../../lower/value.js';
import { KEEPS_RANGE, MOVES, op, type Op, type Ops, plain } from '../op.js';
import { batchToSpace, depthToSpace, spaceToBatch, spaceToDepth } from './blocks.js';
import { sliceBox, sliceByMasks } from './slices.js';

/** From a pair for each of `count` axes to the amounts before and those after. */
function readPads(pairs: Value, count: number): Shape[] {
  requireShape('the tensor of pads', pairs.shape, [count, 2]);
  const amounts = read(pairs);
  if (amounts.some((amount) => amount < 0)) throw new Error(`the pads are ${show(amounts)}`);
  return [0, 1].map((side) => amounts.filter((_, i) => i % 2 === side));
}

function padBy(x: Value, pairs: Value, padding: Padding): Value {
  const [before, after] = readPads(pairs, x.rank);
  return pad(x, before, after, padding);
}

/** Puts `factor - 1` of `filler` between the elements along an axis. */
function dilate(x: Value, axis: number, factor: number, filler: number): Value {
  if (!(factor >= 1)) throw new Error(`a dilation is ${factor}`);
  const length = x.shape[axis] * factor;
  const spaced = padAxis(unsqueeze(x, [axis + 1]), axis + 1, 0, factor - 1, filler);
  return sliceAxis(
    reshape(spaced, replaced(x.shape, axis, length)),
    axis,
    0,
    Math.max(length - factor + 1, 0),
  );
}

const byBlock = (options: 'SpaceToDepth' | 'DepthToSpace', move: typeof spaceToDepth): Op =>
  op(
    'T:any -> T',
    (node) => {
      const { blockSize } = node.options(options);
      return ([x]) => move(x, blockSize);
    },
    MOVES,
  );

const byBlocks = (move: typeof spaceToBatch): Op =>
  plain(
    'T:any, index, index -> T',
    ([x, blocks, pads]) => move(x, read(blocks), readPads(pads, blocks.size)),
    KEEPS_RANGE,
  );

function requireCount(pieces: Value[], count: number): Value[] {
  if (pieces.length === count) return pieces;
  throw new Error(`it has ${count} outputs for ${pieces.length} pieces`);
}

export const copies: Ops = {
  TRANSPOSE: plain('T:any, index -> T', ([x, perm]) => transpose(x, read(perm)), MOVES),
  SLICE: plain(
    'T:any, index, index -> T',
    ([x, begin, size]) => sliceBox(x, read(begin), read(size)),
    MOVES,
  ),
  STRIDED_SLICE: op(
    'T:any, index, index, index -> T',
    (node) => {
      const masks = node.options('StridedSlice');
      return ([x, ...lists]) => sliceByMasks(x, lists.map(read), masks);
    },
    MOVES,
  ),
  REVERSE_V2: plain(
    'T:any, index -> T',
    ([x, axes]) => axesOf(read(axes), x.rank).reduce(reverse, x),
    MOVES,
  ),
  TILE: plain('T:any, index -> T', ([x, repeats]) => tile(x, read(repeats)), MOVES),
  BROADCAST_TO: plain(
    'T:any, index -> T',
    ([x, sizes]) => {
      const shape = read(sizes);
      const result = expand(x, shape);
      requireShape('the result', result.shape, [...shape]);
      return result;
    },
    MOVES,
  ),
  CONCATENATION: op(
    'T:any, T* -> T',
    (node) => {
      const { axis, activation } = node.options('Concatenation');
      const activate = node.activation(activation);
      return (pieces) => activate(concat(pieces, axis));
    },
    KEEPS_RANGE,
  ),
  PACK: op(
    'T:any, T* -> T',
    (node) => {
      const { axis } = node.options('Pack');
      return (pieces) => stack(pieces, axis);
    },
    KEEPS_RANGE,
  ),
  UNPACK: op(
    'T:any -> T*',
    (node) => {
      const [{ axis }, count] = [node.options('Unpack'), node.outputTypes.length];
      return ([x]) => requireCount(unstack(x, axisOf(axis, x.rank)), count);
    },
    MOVES,
  ),
  SPLIT: op(
    'index, T:any -> T, T*',
    ({ outputTypes: { length } }) =>
      ([axis, x]) =>
        splitEvenly(x, axisOf(readScalar(axis), x.rank), length),
    KEEPS_RANGE,
  ),
  SPLIT_V: op(
    'T:any, index, index -> T, T*',
    ({ outputTypes: { length } }) =>
      ([x, given, givenAxis]) => {
        const [sizes, axis] = [read(given), axisOf(readScalar(givenAxis), x.rank)];
        const rest = sizes.reduce((left, size) => left - Math.max(size, 0), x.shape[axis]);
        const open = sizes.indexOf(-1);
        return requireCount(split(x, axis, open < 0 ? sizes : replaced(sizes, open, rest)), length);
      },
    MOVES,
  ),
  ...Object.fromEntries(
    ['PAD', 'PADV2'].map((name) => [
      name,
      plain(
        'T:any, index, T? -> T',
        ([x, pairs, filler]) => padBy(x, pairs, filler ? readScalar(filler) : 0),
        KEEPS_RANGE,
      ),
    ]),
  ),
  MIRROR_PAD: op(
    'T:any, index -> T',
    (node) => {
      const { mode } = node.options('MirrorPad');
      return ([x, pairs]) => padBy(x, pairs, mode);
    },
    KEEPS_RANGE,
  ),
  DILATE: plain('T:any, int32, T -> T', ([x, given, padding]) => {
    const [factors, filler] = [read(given), readScalar(padding)];
    requireLength('dilations', factors, x.rank);
    return factors.reduce((value, factor, axis) => dilate(value, axis, factor, filler), x);
  }),
  SPACE_TO_DEPTH: byBlock('SpaceToDepth', spaceToDepth),
  DEPTH_TO_SPACE: byBlock('DepthToSpace', depthToSpace),
  SPACE_TO_BATCH_ND: byBlocks(spaceToBatch),
  BATCH_TO_SPACE_ND: byBlocks(batchToSpace),
};

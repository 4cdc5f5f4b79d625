/** Moves blocks of pixels into the channels or the batch, and back. */
import { shuffle } from '../../../lower/copy.js';
import { pad } from '../../../lower/pad.js';
import { axesUpTo, list, requireRank, type Shape, sizeOf } from '../../../lower/shapes.js';
import type { Value } from '../../../lower/value.js';

export function spaceToDepth(x: Value, block: number): Value {
  requireRank('the input', x.shape, 4, 4);
  const [batch, height, width, depth] = x.shape;
  const [rows, columns] = [height / block, width / block];
  const result = [batch, rows, columns, block * block * depth];
  return shuffle(x, [batch * rows, block, columns, block * depth], [0, 2, 1, 3], result);
}

export function depthToSpace(x: Value, block: number): Value {
  requireRank('the input', x.shape, 4, 4);
  const [batch, height, width, depth] = x.shape;
  const result = [batch, height * block, width * block, depth / block / block];
  return shuffle(x, [batch * height, width, block, depth / block], [0, 2, 1, 3], result);
}

/** For the axes that `blocks` stands for, which follow the batch. */
const padBlocked = (x: Value, [before, after]: Shape[]): Value => {
  const all = (amounts: Shape) => list(x.rank, (axis) => amounts[axis - 1] ?? 0);
  return pad(x, all(before), all(after));
};

export function spaceToBatch(given: Value, blocks: Shape, pads: Shape[]): Value {
  requireRank('the input', given.shape, blocks.length + 1);
  const x = padBlocked(given, pads);
  const [[batch], rest] = [x.shape, x.shape.slice(blocks.length + 1)];
  const counts = blocks.map((block, i) => x.shape[i + 1] / block);
  const axes = axesUpTo(blocks.length);
  return shuffle(
    x,
    [batch, ...axes.flatMap((i) => [counts[i], blocks[i]]), sizeOf(rest)],
    [...axes.map((i) => 2 * i + 2), 0, ...axes.map((i) => 2 * i + 1), 2 * axes.length + 1],
    [sizeOf(blocks) * batch, ...counts, ...rest],
  );
}

export function batchToSpace(x: Value, blocks: Shape, crops: Shape[]): Value {
  const { length } = blocks;
  requireRank('the input', x.shape, length + 1);
  const batch = x.shape[0] / sizeOf(blocks);
  const [counts, rest] = [x.shape.slice(1, length + 1), x.shape.slice(length + 1)];
  const whole = shuffle(
    x,
    [...blocks, batch, ...counts, sizeOf(rest)],
    [length, ...axesUpTo(length).flatMap((i) => [length + 1 + i, i]), 2 * length + 1],
    [batch, ...counts.map((count, i) => count * blocks[i]), ...rest],
  );
  return padBlocked(
    whole,
    crops.map((amounts) => amounts.map((amount) => -amount)),
  );
}

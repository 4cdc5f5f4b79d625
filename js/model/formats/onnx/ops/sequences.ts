/** Lists of tensors, as PyTorch exports `chunk` or a loop that appends. They exist only while a graph is lowered. */
import { read, readScalar } from '../../../lower/builder.js';
import { concat, split, splitBy, stack, unstack } from '../../../lower/copy.js';
import { axisOf } from '../../../lower/shapes.js';
import { scalar, sequence, type Value } from '../../../lower/value.js';
import { op, type Ops, plain } from '../op.js';

function itemsOf({ items }: Value): Value[] {
  if (items) return items.slice();
  throw new Error('its input is no sequence');
}

/** `most` is the last position that is allowed, and the default. */
function positionOf(items: Value[], given: Value | undefined, most: number): number {
  const position = given ? readScalar(given) : most;
  if (position >= -items.length && position <= most)
    return position < 0 ? position + items.length : position;
  throw new Error(`the position is ${position}, but the sequence has ${items.length} tensors`);
}

export const sequences: Ops = {
  SequenceEmpty: op('-> set', (node) => {
    const dtype = node.dtype('dtype', 'float32');
    node.gives(dtype);
    return () => sequence(dtype, []);
  }),
  SequenceConstruct: plain('T:any, T* -> T', (items) => sequence(items[0].dtype, items.slice())),
  SequenceLength: plain('any -> int64', ([x]) => scalar('int64', itemsOf(x).length)),
  SequenceAt: plain('T:any, index -> T', ([x, position]) => {
    const items = itemsOf(x);
    return items[positionOf(items, position, items.length - 1)];
  }),
  SequenceInsert: plain('T:any, T, index? -> T', ([x, item, position]) => {
    const items = itemsOf(x);
    items.splice(positionOf(items, position, items.length), 0, item);
    return sequence(x.dtype, items);
  }),
  SequenceErase: plain('T:any, index? -> T', ([x, position]) => {
    const items = itemsOf(x);
    items.splice(positionOf(items, position, items.length - 1), 1);
    return sequence(x.dtype, items);
  }),
  SplitToSequence: op('T:any, index? -> T', (node) => {
    const [given, keepsAxis] = [node.int('axis', 0), node.flag('keepdims', true)];
    return ([x, sizes]) => {
      const axis = axisOf(given, x.rank);
      if (sizes)
        return sequence(
          x.dtype,
          sizes.rank > 0 ? split(x, axis, read(sizes)) : splitBy(x, axis, readScalar(sizes)),
        );
      return sequence(x.dtype, keepsAxis ? splitBy(x, axis, 1) : unstack(x, axis));
    };
  }),
  ConcatFromSequence: op('T:any -> T', (node) => {
    const [axis, join] = [node.int('axis'), node.flag('new_axis') ? stack : concat];
    return ([x]) => {
      if (itemsOf(x).length === 0) throw new Error('the sequence is empty');
      return join(itemsOf(x), axis);
    };
  }),
};

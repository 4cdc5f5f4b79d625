import { read } from '../../../lower/builder.js';
import { type Convolution, convolve, convolveTransposed } from '../../../lower/convolution.js';
import { transpose } from '../../../lower/copy.js';
import { absolute, multiply, power } from '../../../lower/elementwise.js';
import { zeros } from '../../../lower/generate.js';
import { scatterSlices } from '../../../lower/indexing.js';
import { averagePool, maxPool, maxPoolWithPositions, type Pooling } from '../../../lower/pool.js';
import { mean, reduce, type Reduction, sum } from '../../../lower/reduce.js';
import { axesUpTo, requireRank, sizeOf } from '../../../lower/shapes.js';
import { reshape, scalar, type Value } from '../../../lower/value.js';
import type { Sliding } from '../../../lower/window.js';
import { type NodeView, op, type Op, type Ops } from '../op.js';
import { channelsFirst, channelsLast } from './layout.js';

/** From [outputs, inputs, ...window]. A transposed convolution's has the first two the other way round, as its kernel does. */
export const WITH_FILTER = {
  arrange: {
    1: ([filter]: Value[]): Value => transpose(filter, [...axesUpTo(filter.rank, 2), 1, 0]),
  },
};

export function readSliding(node: NodeView): Sliding {
  const mode = node.choice('auto_pad', ['NOTSET', '', 'VALID', 'SAME_UPPER', 'SAME_LOWER']);
  const [strides, dilations, pads, filter] = ['strides', 'dilations', 'pads', 'kernel_shape'].map(
    (name) => {
      const values = node.ints(name);
      if (values?.some((value) => value < (name === 'pads' ? 0 : 1)))
        node.lack(`with ${name} = ${values.join()}`);
      return values?.length ? values : undefined;
    },
  );
  if (filter && filter.length > 3) node.lack(`over ${filter.length} axes`);
  if (pads && pads.length % 2 !== 0) node.lack(`with pads = ${pads.join()}`);
  if (mode.startsWith('SAME'))
    return { strides, dilations, pads: mode === 'SAME_UPPER' ? 'same upper' : 'same lower' };
  const half = (pads?.length ?? 0) / 2;
  return {
    strides,
    dilations,
    pads:
      pads && mode !== 'VALID' ? { before: pads.slice(0, half), after: pads.slice(half) } : 'valid',
  };
}

export const readFiltering = (node: NodeView): Convolution => ({
  ...readSliding(node),
  groups: node.count('group', 1),
  window: node.ints('kernel_shape'),
});

export function readConvolution(node: NodeView): (inputs: Value[]) => Value {
  const conv = readFiltering(node);
  return ([x, filter, bias]) => channelsFirst(convolve(channelsLast(x), filter, bias, conv));
}

function readPooling(node: NodeView): Pooling {
  if (!node.has('kernel_shape')) node.lack('without kernel_shape');
  const sliding = readSliding(node);
  return { ...sliding, filter: node.ints('kernel_shape') ?? [], roundsUp: node.flag('ceil_mode') };
}

const globalPool = (read: (node: NodeView) => Reduction): Op =>
  op('T:float -> T', (node) => {
    const apply = read(node);
    return ([x]) => apply(x, axesUpTo(x.rank, 2));
  });

/** The norm of what `total` sums. */
const norm = (x: Value, p: number, total: (powers: Value) => Value): Value =>
  power(total(power(absolute(x), scalar(x.dtype, p))), scalar(x.dtype, 1 / p));

export const convolution: Ops = {
  Conv: op('T:float, T, T? -> T', readConvolution, WITH_FILTER),
  ConvTranspose: op(
    'T:float, T, T? -> T',
    (node) => {
      const [extra, sizes] = ['output_padding', 'output_shape'].map((name) => node.ints(name));
      const conv = {
        ...readFiltering(node),
        extra: extra?.length ? extra : undefined,
        sizes,
      };
      return ([x, filter, bias]) =>
        channelsFirst(convolveTransposed(channelsLast(x), filter, bias, conv));
    },
    WITH_FILTER,
  ),
  MaxPool: op('T:number -> T, int64', (node) => {
    const pooling = readPooling(node);
    if (!node.wants(1)) {
      node.ignore('storage_order');
      return ([x]) => channelsFirst(maxPool(channelsLast(x), pooling));
    }
    node.only('storage_order', 0);
    if (pooling.filter.length > 2) node.lack('with indices into a volume');
    // Positions count with channels first, as they do if each channel is an image of its own.
    return ([x]) =>
      maxPoolWithPositions(
        reshape(x, [sizeOf(x.shape, 0, 2), ...x.shape.slice(2), 1]),
        pooling,
      ).map((pooled) => reshape(pooled, [...x.shape.slice(0, 2), ...pooled.shape.slice(1, -1)]));
  }),
  AveragePool: op('T:float -> T', (node) => {
    const [pooling, countsPads] = [readPooling(node), node.flag('count_include_pad')];
    // The standard's test counts what such a window hangs over, and its runtimes do not.
    if (countsPads && pooling.roundsUp && pooling.dilations?.some((each) => each > 1))
      node.lack('with count_include_pad, ceil_mode and dilations at once');
    return ([x]) =>
      channelsFirst(averagePool(channelsLast(x), pooling, countsPads ? 'pads' : undefined));
  }),
  LpPool: op('T:float -> T', (node) => {
    const [pooling, p] = [readPooling(node), node.count('p', 2)];
    const total = (x: Value) =>
      multiply(averagePool(x, pooling, 'last window'), sizeOf(pooling.filter));
    return ([x]) => channelsFirst(norm(channelsLast(x), p, total));
  }),
  GlobalAveragePool: globalPool(() => mean),
  GlobalMaxPool: globalPool(() => (x, axes) => reduce('Max', x, axes)),
  GlobalLpPool: globalPool((node) => {
    const p = node.count('p', 2);
    return (x, axes) => norm(x, p, (powers) => sum(powers, axes));
  }),
  MaxUnpool: op('T:float, int64, int64? -> T', (node) => {
    const { filter, strides, pads } = readPooling(node);
    const cropped = (i: number) => (typeof pads === 'object' ? pads.before[i] + pads.after[i] : 0);
    return ([x, positions, given]) => {
      requireRank('the input', x.shape, filter.length + 2, filter.length + 2);
      const shape = x.shape.map((size, axis) =>
        axis < 2
          ? size
          : (size - 1) * (strides?.[axis - 2] ?? 1) + filter[axis - 2] - cropped(axis - 2),
      );
      if (given && read(given).join() !== shape.join())
        throw new Error('runtimes disagree on an output_shape that is not the usual one');
      return reshape(
        scatterSlices(
          zeros(x.dtype, [sizeOf(shape)]),
          reshape(positions, [x.size, 1]),
          reshape(x, [x.size]),
        ),
        shape,
      );
    };
  }),
};

import type { AxisResampling } from '../../../../module/generated/kernels.js';
import { read } from '../../../lower/builder.js';
import { cast, toFloat } from '../../../lower/cast.js';
import { isFloat } from '../../../lower/dtypes.js';
import { range } from '../../../lower/generate.js';
import { gather } from '../../../lower/indexing.js';
import { isByte, quantize } from '../../../lower/quantization.js';
import { resampleAxis, resizeImages } from '../../../lower/resize.js';
import { axesOf, axesUpTo, requireLength } from '../../../lower/shapes.js';
import { scalar, type Value } from '../../../lower/value.js';
import { type NodeView, op, type Ops } from '../op.js';
import { channelsFirst, channelsLast } from './layout.js';

const GRIDS = [
  'half_pixel',
  'half_pixel_symmetric',
  'pytorch_half_pixel',
  'align_corners',
  'asymmetric',
  'tf_half_pixel_for_nn',
  'tf_crop_and_resize',
] as const;

const ROUNDINGS = {
  round_prefer_floor: 'halfdown',
  round_prefer_ceil: 'halfup',
  floor: 'floor',
  ceil: 'ceil',
} as const;

type Grid = (typeof GRIDS)[number];
type Place = Pick<AxisResampling, 'shift' | 'numerator' | 'denominator' | 'offset'>;

interface Resizing extends Omit<AxisResampling, keyof Place | 'stretch'> {
  grid: Grid;
  antialias: boolean;
  /** Before opset 11, the nearest pixel is the next one on an axis that shrinks. */
  roundsUpToShrink: boolean;
}

interface Axis {
  axis: number;
  from: number;
  to: number;
  /** `from` times the scale, of which `to` is the whole number. */
  length: number;
  /** Of the region that is cropped, from 0 to 1. */
  start: number;
  end: number;
}

/** Output i lies at `(i + shift) * numerator / denominator + offset`. */
function placeOf(grid: Grid, { from, to, length, start, end }: Axis): Place {
  const place = (shift: number, offset: number, numerator = from, denominator = length) => ({
    shift,
    numerator,
    denominator,
    offset,
  });
  if (grid === 'asymmetric') return place(0, 0);
  if (grid === 'tf_half_pixel_for_nn') return place(0.5, 0);
  if (grid === 'half_pixel_symmetric') return place(0.5, (from / 2) * (1 - to / length) - 0.5);
  if (grid === 'half_pixel' || (grid === 'pytorch_half_pixel' && to > 1)) return place(0.5, -0.5);
  if (to === 1)
    return place(0, ((grid === 'tf_crop_and_resize' ? start + end : 0) / 2) * (from - 1), 0);
  // The standard's text and its runtimes go by `to`, but its tests of shrinking go by `length`.
  if (length < from && Math.abs(length - to) > 1e-4 * to) {
    throw new Error(
      `a scale gives a length of ${length}, on which runtimes disagree with ${grid}. Give sizes instead`,
    );
  }
  return place(0, start * (from - 1), (end - start) * (from - 1), to - 1);
}

/** What the kernels for whole images can do, which is most of what models ask for. */
function asImages(
  x: Value,
  axes: Axis[],
  { grid, filter, antialias }: Resizing,
): Value | undefined {
  const isPlain = ({ axis, from, to, length }: Axis) =>
    axis >= 2 && to === length && to > 1 && !(antialias && to < from);
  if (x.rank !== 4 || !axes.every(isPlain)) return undefined;
  const isWhole = axes.every(({ from, to }) => to % from === 0);
  const isCentred = grid.includes('half_pixel') && grid !== 'tf_half_pixel_for_nn';
  const fits =
    filter === 'linear'
      ? isCentred || grid === 'align_corners' || grid === 'asymmetric'
      : isWhole &&
        (grid === 'asymmetric' ? filter === 'floor' : isCentred && filter.startsWith('half'));
  if (!fits) return undefined;
  const [height, width] = [2, 3].map(
    (axis) => axes.find((each) => each.axis === axis)?.to ?? x.shape[axis],
  );
  const imageGrid = { alignCorners: grid === 'align_corners', halfPixelCenters: isCentred };
  return channelsFirst(
    resizeImages(channelsLast(x), height, width, filter === 'linear', imageGrid),
  );
}

function resizeAxes(x: Value, all: Axis[], resizing: Resizing): Value {
  const { grid, antialias, roundsUpToShrink, ...sampling } = resizing;
  const axes = all.filter(
    ({ from, to, length, start, end }) =>
      from !== to || from !== length || start !== 0 || end !== 1,
  );
  if (axes.length === 0) return x;
  if (isByte(x.dtype)) {
    const resized = resizeAxes(toFloat(x), axes, resizing);
    return quantize(resized, { dtype: x.dtype, scale: scalar('float32', 1) });
  }
  const resample = (value: Value, at: number, axis: Axis) =>
    resampleAxis(value, at, axis.to, {
      ...sampling,
      ...placeOf(grid, axis),
      filter: roundsUpToShrink && axis.length < axis.from ? 'ceil' : sampling.filter,
      stretch: antialias ? Math.max(axis.from / axis.length, 1) : 1,
    });
  if (isFloat(x.dtype)) {
    const images = x.size > 0 && asImages(x, axes, resizing);
    return images || axes.reduce((value, axis) => resample(value, axis.axis, axis), x);
  }
  // float32 has not every integer, so it is their positions that are resampled.
  const sourcesOf = (axis: Axis) => cast(resample(range('float32', axis.from), 0, axis), 'int32');
  return axes.reduce((value, axis) => gather(value, sourcesOf(axis), axis.axis), x);
}

function readResizing(node: NodeView): Resizing {
  const mode = node.choice('mode', ['nearest', 'linear', 'bilinear', 'cubic']);
  const [dtype] = node.inputTypes;
  const isOld = node.opset < 11;
  const grid = isOld ? 'asymmetric' : node.choice('coordinate_transformation_mode', GRIDS);
  if (
    dtype &&
    !isFloat(dtype) &&
    !isByte(dtype) &&
    (mode !== 'nearest' || grid === 'tf_crop_and_resize')
  )
    node.lack(`of ${dtype} with mode = "${mode}" and "${grid}"`);
  const rounding = isOld
    ? 'floor'
    : node.choice('nearest_mode', Object.keys(ROUNDINGS) as (keyof typeof ROUNDINGS)[]);
  return {
    grid,
    filter: mode === 'nearest' ? ROUNDINGS[rounding] : mode === 'cubic' ? mode : 'linear',
    antialias: node.flag('antialias') && mode !== 'nearest',
    roundsUpToShrink: isOld && mode === 'nearest',
    cubicA: node.float('cubic_coeff_a', -0.75),
    excludesOutside: node.flag('exclude_outside'),
    extrapolates: grid === 'tf_crop_and_resize',
    extrapolationValue: node.float('extrapolation_value', 0),
  };
}

const resizeOp = op('T:any, float?, float?, int64? -> T', (node) => {
  const resizing = readResizing(node);
  const [listedAxes, listedScales] = [node.ints('axes'), node.floats('scales')];
  const policy = node.choice('keep_aspect_ratio_policy', ['stretch', 'not_larger', 'not_smaller']);
  const isOld = node.opset < 11;
  return ([x, ...inputs]) => {
    const [roi, scales = listedScales, sizes] = (isOld ? [undefined, inputs[0]] : inputs).map(
      (input, i) => (input?.size && (i > 0 || resizing.extrapolates) ? read(input) : undefined),
    );
    const chosen = listedAxes ? axesOf(listedAxes, x.rank) : axesUpTo(x.rank);
    requireLength('the list of sizes or scales', sizes ?? scales ?? [], chosen.length);
    if (roi) requireLength('roi', roi, 2 * chosen.length);
    const ratios = chosen.map((axis, i) => (sizes ? sizes[i] / x.shape[axis] : scales![i]));
    const common =
      sizes && policy !== 'stretch' && (policy === 'not_larger' ? Math.min : Math.max)(...ratios);
    const axes = chosen.map((axis, i) => {
      const from = x.shape[axis];
      const length = common ? from * common : (sizes?.[i] ?? from * ratios[i]);
      const to = common ? Math.round(length) : Math.floor(sizes ? length : Math.fround(length));
      return { axis, from, to, length, start: roi?.[i] ?? 0, end: roi?.[chosen.length + i] ?? 1 };
    });
    return resizeAxes(x, axes, resizing);
  };
});

export const resize: Ops = { Resize: resizeOp, Upsample: resizeOp };

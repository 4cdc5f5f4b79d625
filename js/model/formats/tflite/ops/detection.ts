/** Picking boxes. The results have room for as many as there may be, with zeros after the last. */
import { holding, readScalar } from '../../../lower/builder.js';
import { toFloat } from '../../../lower/cast.js';
import {
  concat,
  expand,
  sliceAxis,
  split,
  squeeze,
  transpose,
  unsqueeze,
} from '../../../lower/copy.js';
import {
  add,
  divide,
  exp,
  floorDivide,
  less,
  minimum,
  multiply,
  select,
  subtract,
} from '../../../lower/elementwise.js';
import { indexAlong } from '../../../lower/generate.js';
import { gather } from '../../../lower/indexing.js';
import { padAxis } from '../../../lower/pad.js';
import { reduce, sum } from '../../../lower/reduce.js';
import { topK } from '../../../lower/search.js';
import { requireRank, requireShape } from '../../../lower/shapes.js';
import { type Limits, pickBoxes } from '../../../lower/suppression.js';
import { hostValue, reshape, type Value } from '../../../lower/value.js';
import { readNumbers } from '../custom-options.js';
import { op, type Ops, plain } from '../op.js';

/** The float32 before `x`. It turns the kernel's "above" into "at least". */
const justBelow = (x: number): number =>
  Math.fround(x - Math.max(Math.abs(x) * 0.6 * 2 ** -23, 2 ** -149));

function suppress([boxes, scores, ...given]: Value[]): Value[] {
  const [most, overlap, leastScore, sigma = 0] = given.map(readScalar);
  requireRank('the tensor of scores', scores.shape, 1, 1);
  const limits = { most, overlap: sigma > 0 ? overlap : justBelow(overlap), leastScore, sigma };
  return pickBoxes(boxes, unsqueeze(scores, [0]), limits).map((each) => squeeze(each, [0]));
}

export const detection: Ops = {
  NON_MAX_SUPPRESSION_V4: plain(
    'float32, float32, int32, float32, float32 -> int32, int32',
    (inputs) => {
      const [indices, , count] = suppress(inputs);
      return [indices, count];
    },
  ),
  NON_MAX_SUPPRESSION_V5: plain(
    'float32, float32, int32, float32, float32, float32 -> int32, float32, int32',
    suppress,
  ),
};

/** Of [detections, places]: the box, the class and the score of each place. The first `count` rows are real. */
interface Found {
  anchors: Value;
  classes: Value;
  scores: Value;
  count: Value;
}

/** One suppression by each box's best score. A box that stays reports its `places` best classes. */
function byBestClass(boxes: Value, scores: Value, limits: Limits, places: number): Found {
  const best = transpose(reduce('Max', scores, [1]), [1, 0]);
  const [indices, , count] = holding([scores], () => pickBoxes(boxes, best, limits));
  const [ranked, classes] = topK(gather(scores, squeeze(indices, [0]), 0), 1, places, true);
  return {
    anchors: expand(transpose(indices, [1, 0]), ranked.shape),
    classes,
    scores: ranked,
    count,
  };
}

/** One suppression for each class, and then the `total` best of all. */
function byEachClass(boxes: Value, scores: Value, limits: Limits, total: number): Found {
  const [indices, picked, counts] = pickBoxes(boxes, transpose(scores, [1, 0]), limits);
  const isReal = less(indexAlong(1, 2, limits.most), unsqueeze(counts, [1]));
  const kept = Math.min(total, picked.size);
  const [ranked, order] = topK(
    reshape(select(isReal, picked, -Infinity), [picked.size]),
    0,
    kept,
    true,
  );
  const column = (x: Value) => reshape(x, [kept, 1]);
  return {
    anchors: column(gather(reshape(indices, [indices.size]), order, 0)),
    classes: column(floorDivide(order, limits.most)),
    scores: column(ranked),
    count: minimum(sum(counts, [0]), total),
  };
}

/** From centres and sizes, which are relative to the anchors', to corners. */
function decodeBoxes(encodings: Value, anchors: Value, scales: number[]): Value {
  const scaled = divide(
    sliceAxis(squeeze(encodings, [0]), 1, 0, 4),
    hostValue('float32', [4], scales),
  );
  const [[shifts, logs], [centres, sizes]] = [scaled, anchors].map((each) =>
    split(each, 1, [2, 2]),
  );
  const [middles, halves] = [
    add(multiply(shifts, sizes), centres),
    multiply(multiply(exp(logs), 0.5), sizes),
  ];
  return concat([subtract(middles, halves), add(middles, halves)], 1);
}

const SCALES = ['y_scale', 'x_scale', 'h_scale', 'w_scale'] as const;
const COUNTS = [
  'max_detections',
  'max_classes_per_detection',
  'num_classes',
  'detections_per_class',
] as const;
const THRESHOLDS = ['nms_score_threshold', 'nms_iou_threshold'] as const;

/** The end of an SSD. Gives boxes, classes, scores and their number, all as floats. */
export const postProcess = op(
  'float32, float32, float32 -> float32, float32, float32, float32',
  (node) => {
    const options = {
      detections_per_class: 100,
      ...readNumbers(node.customOptions(), [
        ...SCALES,
        ...COUNTS,
        ...THRESHOLDS,
        'use_regular_nms',
      ]),
    };
    for (const key of [...SCALES, ...COUNTS, ...THRESHOLDS]) {
      const isCount = (COUNTS as readonly string[]).includes(key);
      const value = options[key];
      if (value === undefined) node.lack(`without ${key}`);
      else if (isCount && !(Number.isInteger(value) && value > 0))
        node.lack(`with ${key} = ${value}`);
    }
    const [total, places, classCount, mostPerClass] = COUNTS.map((key) => options[key]!);
    const [leastScore, overlap] = THRESHOLDS.map((key) => Math.fround(options[key]!));
    const scales = SCALES.map((key) => Math.fround(options[key]!));
    const limits = { most: total, overlap, leastScore: justBelow(leastScore), sigma: 0 };

    return ([encodings, predictions, anchors]) => {
      requireShape('the tensor of anchors', anchors.shape, [undefined, 4]);
      requireShape('the tensor of boxes', encodings.shape, [1, anchors.shape[0], undefined]);
      // The first class may be the background.
      const first = predictions.shape[2] === classCount + 1 ? 1 : 0;
      requireShape('the tensor of scores', predictions.shape, [
        1,
        anchors.shape[0],
        first + classCount,
      ]);
      const boxes = decodeBoxes(encodings, anchors, scales);
      const scores = sliceAxis(squeeze(predictions, [0]), 1, first, classCount);
      const found = holding([boxes], () =>
        options.use_regular_nms
          ? byEachClass(boxes, scores, { ...limits, most: Math.min(mostPerClass, total) }, total)
          : byBestClass(boxes, scores, limits, Math.min(places, classCount)),
      );
      const [rows, filled] = found.scores.shape;
      const width = options.use_regular_nms ? 1 : places;
      const laidOut = (x: Value) => {
        const real = select(less(indexAlong(0, x.rank, rows), found.count), x, 0);
        const flat = reshape(padAxis(real, 1, 0, width - filled), [
          1,
          rows * width,
          ...x.shape.slice(2),
        ]);
        return padAxis(flat, 1, 0, total * places - rows * width);
      };
      const columns = [gather(boxes, found.anchors, 0), toFloat(found.classes), found.scores];
      return [...columns.map(laidOut), toFloat(found.count)];
    };
  },
);

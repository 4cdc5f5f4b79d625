import { readScalar } from '../../../lower/builder.js';
import { concat, split } from '../../../lower/copy.js';
import { add, multiply, subtract } from '../../../lower/elementwise.js';
import { suppress, topK, unique } from '../../../lower/search.js';
import { axisOf, requireShape } from '../../../lower/shapes.js';
import { relabel, reshape, type Value } from '../../../lower/value.js';
import { op, type Ops } from '../op.js';

const withWideIndices = ([values, ...indices]: Value[]): Value[] => [
  values,
  ...indices.map((each) => relabel(each, 'int64')),
];

function cornersOf(boxes: Value): Value {
  requireShape('the tensor of boxes', boxes.shape, [undefined, undefined, 4]);
  const [centres, sizes] = split(boxes, 2, [2, 2]);
  const halves = multiply(sizes, 0.5);
  return concat([subtract(centres, halves), add(centres, halves)], 2);
}

export const search: Ops = {
  TopK: op('T:number, int64? -> T, int64', (node) => {
    const [axis, largest] = [node.int('axis', -1), node.flag('largest', true)];
    const count = node.inputTypes.length > 1 ? NaN : node.int('k');
    node.ignore('sorted');
    return ([x, k]) =>
      withWideIndices(topK(x, axisOf(axis, x.rank), k ? readScalar(k) : count, largest));
  }),
  Unique: op('T:number -> T, int64, int64, int64', (node) => {
    const sorted = node.flag('sorted', true);
    return ([x]) => withWideIndices(unique(reshape(x, [x.size]), sorted));
  }),
  NonMaxSuppression: op('float32, float32, int64?, float32?, float32? -> int64', (node) => {
    const isByCentres = node.flag('center_point_box');
    return ([boxes, scores, ...limits]) => {
      const [most = 0, overlap = 0, leastScore = -Infinity] = limits.map((limit) =>
        limit?.size ? readScalar(limit) : undefined,
      );
      return suppress(isByCentres ? cornersOf(boxes) : boxes, scores, {
        mostPerClass: Math.max(most, 0),
        overlap,
        leastScore,
      });
    };
  }),
};

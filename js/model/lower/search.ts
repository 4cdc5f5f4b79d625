/** Ops that rank and pick. */
import { builder, holding, output, type Probe } from './builder.js';
import { cast } from './cast.js';
import { alongAxis, sliceAxis } from './copy.js';
import { isFloat } from './dtypes.js';
import { negate, notEqual, subtract } from './elementwise.js';
import { gather, positionsOf, scatterSlices } from './indexing.js';
import { padAxis } from './pad.js';
import { cumulate } from './reduce.js';
import { requireShape } from './shapes.js';
import { hostValue, relabel, reshape, Value } from './value.js';

/** Turns the order of floats or of int32s round, and undoes itself. */
const flip = (x: Value): Value => (isFloat(x.dtype) ? negate(x) : subtract(-1, x));

/** The values in order, and their int32 indices. Of equal values the first comes first. */
export function topK(x: Value, axis: number, k: number, largest: boolean): Value[] {
  const keys = isFloat(x.dtype) ? x : relabel(x, 'int32');
  const [values, indices] = alongAxis(largest ? keys : flip(keys), axis, (rows) => {
    const [count, length] = rows.shape;
    const outputs = [output(keys.dtype, [count, k]), output('int32', [count, k])];
    builder.kernels.TopK(rows, outputs[0], outputs[1], count, length, k);
    return outputs;
  });
  return [relabel(largest ? values : flip(values), x.dtype), indices];
}

/** The distinct values of a vector, where each first is, which each element has, and their counts. */
export function unique(x: Value, sorted: boolean): Value[] {
  const { size } = x;
  if (size === 0) return [x, ...[1, 2, 3].map(() => hostValue('int32', [0], []))];
  const [values, order] = topK(x, 0, size, false);
  const changes = notEqual(sliceAxis(values, 0, 1, size - 1), sliceAxis(values, 0, 0, size - 1));
  const isFirst = padAxis(changes, 0, 1, 0, 1);
  const starts = holding([values, order, isFirst], () => positionsOf(isFirst));
  const ends = padAxis(starts, 0, -1, 1, size);
  const ranks = subtract(cumulate('Cumsum', cast(isFirst, 'int32'), 0), 1);
  const inverse = scatterSlices(ranks, reshape(order, [size, 1]), ranks);
  const found = [gather(values, starts, 0), gather(order, starts, 0), subtract(ends, starts)];
  if (sorted) return [found[0], found[1], inverse, found[2]];
  const [, byFirst] = topK(found[1], 0, starts.size, false);
  const [distinct, firsts, counts] = found.map((each) => gather(each, byFirst, 0));
  return [distinct, firsts, gather(topK(byFirst, 0, starts.size, false)[1], inverse, 0), counts];
}

export interface Suppression {
  mostPerClass: number;
  overlap: number;
  leastScore: number;
}

function suppressing(batch: number, classes: number, count: number, limits: Suppression): Probe {
  const { mostPerClass, overlap, leastScore } = limits;
  return ({ heap, kernels }, [allBoxes, allScores]) => {
    const rows: number[] = [];
    const temporaries: number[] = [];
    try {
      for (const size of [4 * count, count]) temporaries.push(heap.create('float32', size));
      const [boxes, scores] = temporaries;
      const picked = temporaries[temporaries.push(heap.create('int32', 0)) - 1];
      for (let image = 0; image < batch && count > 0; image++) {
        kernels.Slice(allBoxes, boxes, [batch, 4 * count], [image, 0], [1, 4 * count]);
        for (let kind = 0; kind < classes; kind++) {
          kernels.Slice(
            allScores,
            scores,
            [batch, classes, count],
            [image, kind, 0],
            [1, 1, count],
          );
          kernels.NonMaxSuppressionV3(
            boxes,
            scores,
            picked,
            count,
            Math.min(mostPerClass, count),
            overlap,
            leastScore,
          );
          for (const box of heap.viewOf(picked)) rows.push(image, kind, box as number);
        }
      }
    } finally {
      temporaries.forEach((id) => heap.wasm._dispose_tensor(id));
    }
    return { numbers: [rows.length / 3], tensors: [heap.createFrom('int32', rows.length, rows)] };
  };
}

/** From corners of [batch, boxes, 4] and scores of [batch, classes, boxes] to rows of those three indices. */
export function suppress(boxes: Value, scores: Value, limits: Suppression): Value {
  const [batch, classes, count] = scores.shape;
  requireShape('the tensor of scores', scores.shape, [batch, classes, boxes.shape[1]]);
  requireShape('the tensor of boxes', boxes.shape, [batch, count, 4]);
  const { numbers, made } = builder.probe(
    [boxes, scores],
    suppressing(batch, classes, count, limits),
  );
  return new Value('int64', [numbers[0], 3], made[0]);
}

/** Non-maximum suppression with results of a fixed size, so that one plan follows whatever it finds. */
import { builder, type Probe } from './builder.js';
import { requireRank, requireShape } from './shapes.js';
import { checkedSize, Value } from './value.js';

/** As NonMaxSuppressionV5 takes them. */
export interface Limits {
  most: number;
  overlap: number;
  leastScore: number;
  sigma: number;
}

function picking(
  lists: number,
  count: number,
  { most, overlap, leastScore, sigma }: Limits,
): Probe {
  return ({ heap, kernels }, [boxes, allScores]) => {
    const [indices, scores] = [new Int32Array(lists * most), new Float32Array(lists * most)];
    const counts = new Int32Array(lists);
    const owned: number[] = [];
    const own = (id: number) => owned[owned.push(id) - 1];
    try {
      const row = own(heap.create('float32', count));
      const [picked, pickedScores] = [own(heap.create('int32', 0)), own(heap.create('float32', 0))];
      for (let list = 0; list < lists && count > 0; list++) {
        kernels.Slice(allScores, row, [lists, count], [list, 0], [1, count]);
        kernels.NonMaxSuppressionV5(
          boxes,
          row,
          picked,
          pickedScores,
          count,
          most,
          overlap,
          leastScore,
          sigma,
        );
        indices.set(heap.viewOf(picked) as Int32Array, list * most);
        scores.set(heap.viewOf(pickedScores) as Float32Array, list * most);
        counts[list] = heap.wasm._tensor_count(picked);
      }
      own(heap.createFrom('int32', indices.length, indices));
      own(heap.createFrom('float32', scores.length, scores));
      own(heap.createFrom('int32', lists, counts));
      return { numbers: [], tensors: owned.splice(-3) };
    } finally {
      owned.forEach((id) => heap.wasm._dispose_tensor(id));
    }
  };
}

/**
 * Picks among corners of [boxes, 4] by each row of scores of [lists, boxes]. Gives the indices and the
 * scores as [lists, most], with zeros after the last, and how many each list has.
 */
export function pickBoxes(
  boxes: Value,
  scores: Value,
  limits: Limits,
): [indices: Value, scores: Value, counts: Value] {
  requireRank('the tensor of scores', scores.shape, 2, 2);
  const [lists, count] = scores.shape;
  requireShape('the tensor of boxes', boxes.shape, [count, 4]);
  const shape = [lists, limits.most];
  checkedSize(shape);
  const { made } = builder.probe([boxes, scores], picking(lists, count, limits));
  return [
    new Value('int32', shape, made[0]),
    new Value('float32', shape, made[1]),
    new Value('int32', [lists], made[2]),
  ];
}

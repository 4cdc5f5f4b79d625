import {
  appended,
  attend,
  joinHeads,
  rotate,
  splitHeads,
  visibility,
} from '../../../lower/attention.js';
import { toFloat } from '../../../lower/cast.js';
import { sliceAxis, unsqueeze } from '../../../lower/copy.js';
import { add, and, equal, less, select, subtract } from '../../../lower/elementwise.js';
import { indexAlong } from '../../../lower/generate.js';
import { lookUp } from '../../../lower/indexing.js';
import { padAxis } from '../../../lower/pad.js';
import { reduce } from '../../../lower/reduce.js';
import { requireBroadcast, requireRank, requireShape } from '../../../lower/shapes.js';
import { relabel, reshape, scalar, type Value } from '../../../lower/value.js';
import { op, type Ops } from '../op.js';

/** Turns [batch, positions, heads * width] or [batch, heads, positions, width] by tables of [batch, positions, pairs]. */
export function rotateHeads(x: Value, heads: number, tables: Value[], interleaved: boolean): Value {
  requireRank('the input', x.shape, 3, 4);
  const [count, pairs] = [x.shape[x.rank - 2], tables[0].shape[2]];
  for (const { shape } of tables)
    requireShape('the tensor of angles', shape, [shape[0] === 1 ? 1 : x.shape[0], count, pairs]);
  const [cosines, sines] = tables.map((table) => unsqueeze(table, [x.rank === 4 ? 1 : 2]));
  const split = x.rank === 4 ? x : reshape(x, [x.shape[0], x.shape[1], heads, x.shape[2] / heads]);
  return reshape(rotate(split, cosines, sines, interleaved), x.shape);
}

export const attention: Ops = {
  Attention: op('T:float, T, V:float, any?, T?, V?, int64? -> T, T, V, T', (node) => {
    const [heads, sharedHeads] = [node.count('q_num_heads', 1), node.count('kv_num_heads', 1)];
    const [scale, cap, stage] = [
      node.float('scale', 0),
      node.float('softcap', 0),
      node.int('qk_matmul_output_mode', 0),
    ];
    const before = node.int('left_window_size', -1);
    const [isCausal, ahead] = [node.flag('is_causal'), node.int('right_window_size', -1)];
    const padsMask = node.opset >= 24;
    const showsScores = node.wants(3);
    if (stage < 0 || stage > 3) node.lack(`with qk_matmul_output_mode = ${stage}`);
    node.ignore('softmax_precision');
    return ([query, key, value, mask, pastKeys, pastValues, lengths]) => {
      const queries = splitHeads(query, heads);
      const keys = appended(pastKeys, splitHeads(key, sharedHeads));
      const values = appended(pastValues, splitHeads(value, sharedHeads));
      const [count, length] = [queries.shape[2], keys.shape[2]];
      const ends = lengths && relabel(reshape(lengths, [lengths.size, 1, 1, 1]), 'int32');
      const offset = ends ? subtract(ends, count) : (pastKeys?.shape[2] ?? 0);

      const isBool = mask?.dtype === 'bool';
      const completed = (given: Value) => {
        requireRank('the mask', given.shape, 1);
        const covered = given.shape[given.rank - 1];
        const missing = padsMask || covered > 1 ? length - covered : 0;
        const padded = padAxis(
          given,
          given.rank - 1,
          0,
          Math.max(missing, 0),
          isBool ? 0 : -Infinity,
        );
        requireBroadcast('the mask', padded.shape, [...queries.shape.slice(0, 3), length]);
        return padded;
      };
      const whole = mask && completed(isBool ? mask : toFloat(mask));
      const allowed = [
        isBool && whole,
        visibility(count, length, offset, before, isCausal ? 0 : ahead),
        ends && less(indexAlong(3, 4, length), ends),
      ].filter((each) => !!each);
      const given = isBool ? undefined : whole;
      const bias =
        allowed.length > 0
          ? select(
              allowed.reduce((a, b) => and(a, b)),
              given ?? scalar('float32', 0),
              -Infinity,
            )
          : given;
      const { out, stages } = attend(queries, keys, values, {
        scale,
        cap,
        mask: bias && ((scores) => add(scores, bias)),
      });

      // A query that may see no key gives zeros.
      const isBlind = bias && equal(reduce('Max', bias, [bias.rank - 1]), -Infinity);
      const guarded = (x: Value) => (isBlind ? select(isBlind, 0, x) : x);
      const results = [query.rank === 3 ? joinHeads(guarded(out)) : guarded(out), keys, values];
      return showsScores ? [...results, stage === 3 ? guarded(stages[3]) : stages[stage]] : results;
    };
  }),
  RotaryEmbedding: op('T:float, T, T, int64? -> T', (node) => {
    const [heads, width, interleaved] = [
      node.int('num_heads', 0),
      node.int('rotary_embedding_dim', 0),
      node.flag('interleaved'),
    ];
    return ([x, cosines, sines, positions]) => {
      const tables = [cosines, sines].map((table) =>
        positions ? lookUp(table, positions) : table,
      );
      const pairs = (width || (x.rank === 4 ? x.shape[3] : x.shape[2] / heads)) / 2;
      return rotateHeads(
        x,
        heads,
        tables.map((table) => sliceAxis(table, 2, 0, pairs)),
        interleaved,
      );
    };
  }),
};

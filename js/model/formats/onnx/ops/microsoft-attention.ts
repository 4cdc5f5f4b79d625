/** The attentions that onnxruntime's optimisers and model builders write into a file. */
import { appended, attend, joinHeads, splitHeads, visibility } from '../../../lower/attention.js';
import { read, readScalar } from '../../../lower/builder.js';
import { concat, sliceAxis, split, stack, unsqueeze, unstack } from '../../../lower/copy.js';
import { FLOAT_MAX } from '../../../lower/dtypes.js';
import { add, and, greater, greaterOrEqual, less, select } from '../../../lower/elementwise.js';
import { indexAlong, range } from '../../../lower/generate.js';
import { lookUp } from '../../../lower/indexing.js';
import { matMul } from '../../../lower/matmul.js';
import { withOffset } from '../../../lower/normalize.js';
import { padAxis } from '../../../lower/pad.js';
import { list, requireBroadcast, requireRank, requireShape, show } from '../../../lower/shapes.js';
import { hostValue, reshape, scalar, type Value } from '../../../lower/value.js';
import { type NodeView, op, type Ops } from '../op.js';
import { rotateHeads } from './attention.js';

const LOWEST = -FLOAT_MAX;

/** Whether each key is no padding. A vector has where each sequence ends, and then perhaps where each starts. */
function unpadded(mask: Value, batch: number, count: number, length: number): Value {
  if (mask.rank === 2 || mask.rank === 3) {
    requireBroadcast(
      'the mask',
      mask.shape,
      mask.rank === 2 ? [batch, length] : [batch, count, length],
    );
    return greater(unsqueeze(mask, mask.rank === 2 ? [1, 2] : [1]), 0);
  }
  requireShape('the mask', mask.shape, [mask.size === batch ? batch : 2 * batch]);
  const [ends, starts] = unstack(reshape(mask, [mask.size / batch, batch, 1, 1, 1]), 0);
  const positions = indexAlong(3, 4, length);
  return starts
    ? and(less(positions, ends), greaterOrEqual(positions, starts))
    : less(positions, ends);
}

/** What Attention and MultiHeadAttention share. Keys and values have their past already. */
function readMasked(node: NodeView): (heads: Value[], mask?: Value, bias?: Value) => Value {
  const [scale, penalty, isCausal] = [
    node.float('scale', 0),
    node.float('mask_filter_value', -10000),
    node.flag('unidirectional'),
  ];
  return ([queries, keys, values], mask, bias) => {
    const [[batch, heads, count, width], length] = [queries.shape, keys.shape[2]];
    requireShape('the tensor of keys', keys.shape, [batch, heads, length, width]);
    const padding =
      mask && select(unpadded(mask, batch, count, length), scalar(queries.dtype, 0), penalty);
    const isSeen = isCausal && count > 1 && visibility(count, length, length - count, -1, 0);
    const terms = [
      isSeen ? select(isSeen, padding ?? scalar(queries.dtype, 0), LOWEST) : padding,
      bias,
    ].filter((each) => !!each);
    return joinHeads(
      attend(queries, keys, values, {
        scale,
        mask: (scores) => terms.reduce(withOffset, scores),
      }).out,
    );
  };
}

/** Each sequence's keys so far lie at the start of its cache, which may have room to spare. */
function cached(past: Value | undefined, fresh: Value, starts: number[], length: number): Value {
  const [batch, heads, , width] = fresh.shape;
  const [room, needed] = [past?.shape[2] ?? 0, starts.reduce((a, b) => Math.max(a, b), 0)];
  if (room < needed)
    throw new Error(`seqlens_k counts ${needed} past positions, but the cache has ${room}`);
  if (past && room > 0) requireShape('the past', past.shape, [batch, heads, room, width]);
  const batches = starts.every((start) => start === starts[0])
    ? [[0, starts.length]]
    : starts.map((_, i) => [i, 1]);
  const parts = batches.map(([first, count]) => {
    const kept =
      past && room > 0
        ? sliceAxis(sliceAxis(past, 0, first, count), 2, 0, starts[first])
        : undefined;
    const joined = appended(kept, sliceAxis(fresh, 0, first, count));
    return padAxis(joined, 2, 0, length - joined.shape[2]);
  });
  return concat(parts, 0);
}

/** The positions of one sequence, from the first of `start` on. */
const countedFrom = (start: Value, count: number): Value =>
  add(sliceAxis(reshape(start, [1, start.size]), 1, 0, 1), range('int64', count));

/** Refuses what only a quantised or a rolling cache has. */
function requirePlainCache(node: NodeView): void {
  for (const name of ['k_quant_type', 'v_quant_type']) node.choice(name, ['NONE']);
  node.only('sliding_window_cache', 0);
  node.ignore('kv_cache_bit_width');
}

/** All of Attention that follows its product: from that, and a mask, a past and a bias. */
export function readAttention(
  node: NodeView,
): (projected: Value, others: Value[]) => Value | Value[] {
  const [heads, widths, masked, hasPresent] = [
    node.count('num_heads'),
    node.ints('qkv_hidden_sizes'),
    readMasked(node),
    node.wants(1),
  ];
  node.only('do_rotary', 0);
  node.ignore('rotary_embedding_dim');
  node.only('past_present_share_buffer', 0);
  return (projected, [mask, past, scoreBias]) => {
    requireRank('the projected input', projected.shape, 3, 3);
    const [queries, ...fresh] = split(
      projected,
      2,
      widths?.length === 3 ? widths : list(3, () => projected.shape[2] / 3),
    ).map((part) => splitHeads(part, heads));
    if (past) requireShape('the past', past.shape.slice(0, 1), [2]);
    const pasts = past ? unstack(past, 0) : [];
    const present = fresh.map((each, i) => appended(pasts[i], each));
    const out = masked([queries, ...present], mask, scoreBias);
    return hasPresent ? [out, stack(present, 0)] : out;
  };
}

export const microsoftAttention: Ops = {
  Attention: op(
    'T:float, T, T?, int32?, T?, T? -> T, T',
    (node) => {
      const attention = readAttention(node);
      return ([x, weights, bias, ...rest]) => attention(withOffset(matMul(x, weights), bias), rest);
    },
    { narrow: [1] },
  ),
  MultiHeadAttention: op('T:float, T, T, T?, int32?, T?, T?, T? -> T, T, T', (node) => {
    const [heads, masked] = [node.count('num_heads'), readMasked(node)];
    return ([query, key, value, bias, mask, scoreBias, ...pasts]) => {
      requireRank('the query', query.shape, 3, 3);
      const width = query.shape[2];
      const biases = bias && split(bias, 0, [width, width, bias.size - 2 * width]);
      // Keys and values that have their heads split come from a cache, with the bias in them.
      const [queries, ...fresh] = [query, key, value].map((x, i) =>
        splitHeads(biases && x.rank === 3 ? withOffset(x, biases[i]) : x, heads),
      );
      const present = fresh.map((each, i) => appended(pasts[i], each));
      return [masked([queries, ...present], mask, scoreBias), ...present];
    };
  }),
  GroupQueryAttention: op(
    'T:float, T?, T?, T?, T?, int32, int32, T?, T?, int64?, T?, T? -> T, T, T',
    (node) => {
      const [heads, shared] = [node.count('num_heads'), node.count('kv_num_heads')];
      const [scale, cap, window] = [
        node.float('scale', 0),
        node.float('softcap', 0),
        node.int('local_window_size', -1),
      ];
      const [rotates, interleaved] = [node.flag('do_rotary'), node.flag('rotary_interleaved')];
      const isSmooth = node.int('smooth_softmax', 0) === 1;
      if (window === 0) node.lack('with local_window_size = 0');
      requirePlainCache(node);
      // These go with inputs that the signature refuses.
      node.ignore('q_norm_epsilon', 'k_norm_epsilon', 'qk_norm_epsilon');
      node.only('qk_output', 0);
      node.only('causal', 1);
      return ([
        query,
        key,
        value,
        pastKeys,
        pastValues,
        lastPositions,
        givenTotal,
        cosines,
        sines,
        givenPositions,
        bias,
        givenSinks,
      ]) => {
        requireRank('the query', query.shape, 3, 3);
        const [batch, count, width] = query.shape;
        const total = readScalar(givenTotal);
        // A first prompt starts at 0, however it is padded.
        const starts = read(lastPositions).map((last) => (count === total ? 0 : last + 1 - count));
        if (starts.length !== batch || starts.some((start) => start < 0 || start + count > total)) {
          throw new Error(
            `seqlens_k is ${show(read(lastPositions))}, which does not fit ${batch} sequences of at most ${total}`,
          );
        }
        const offsets = hostValue('int32', [batch, 1], starts);
        const parts =
          key || value
            ? [query, key, value]
            : split(
                query,
                2,
                [heads, shared, shared].map((each) => (each * width) / (heads + 2 * shared)),
              );
        for (const part of parts)
          requireShape('the key or the value', part?.shape ?? [], [batch, count, undefined]);
        // Of a first prompt's positions, only the very first counts.
        const positions =
          givenPositions && count === total
            ? countedFrom(givenPositions, count)
            : (givenPositions ?? add(offsets, range('int32', count)));
        if (rotates && !(cosines && sines))
          throw new Error('it has no cos_cache or sin_cache to rotate by');
        const tables = rotates && [cosines, sines].map((table) => lookUp(table, positions));
        const [queries, ...fresh] = parts.map((x, i) => {
          const headCount = i === 0 ? heads : shared;
          return splitHeads(
            tables && i < 2 ? rotateHeads(x, headCount, tables, interleaved) : x,
            headCount,
          );
        });
        const present = [pastKeys, pastValues].map((past, i) =>
          cached(past, fresh[i], starts, Math.max(total, past?.shape[2] ?? 0)),
        );
        const [keys, values] = present.map((each) => sliceAxis(each, 2, 0, total));

        const seesAll = count === 1 && window < 0 && starts.every((start) => start + 1 === total);
        const isSeen =
          !seesAll &&
          visibility(
            count,
            total,
            reshape(offsets, [batch, 1, 1, 1]),
            window < 0 ? -1 : window - 1,
            0,
          );
        const mask = (scores: Value) => {
          const biased = withOffset(scores, bias);
          return isSeen ? select(isSeen, biased, -Infinity) : biased;
        };
        const sinks = givenSinks ?? (isSmooth ? scalar(query.dtype, 0) : undefined);
        return [
          joinHeads(attend(queries, keys, values, { scale, cap, mask, sinks }).out),
          ...present,
        ];
      };
    },
  ),
  RotaryEmbedding: op('T:float, int64, T, T -> T', (node) => {
    const [heads, interleaved] = [node.int('num_heads', 0), node.flag('interleaved')];
    const turned = node.int('rotary_embedding_dim', 0);
    node.only('scale', 1);
    node.only('is_packed_batching', 0);
    return ([x, given, cosines, sines]) => {
      requireRank('the input', x.shape, 3, 4);
      if (turned > 0) requireShape('cos_cache', cosines.shape, [undefined, turned / 2]);
      const positions = given.size === 1 ? countedFrom(given, x.shape[x.rank - 2]) : given;
      const tables = [cosines, sines].map((table) => lookUp(table, positions));
      return rotateHeads(x, heads || x.shape[2] / (2 * cosines.shape[1]), tables, interleaved);
    };
  }),
};

/** Attention and rotary embeddings, spelt as the passes know them. Heads are [batch, heads, positions, width]. */
import { scaled } from './activations.js';
import { concat, expand, sliceAxis, split, stack, transpose, unstack } from './copy.js';
import {
  add,
  and,
  divide,
  greaterOrEqual,
  lessOrEqual,
  multiply,
  type Operand,
  subtract,
  tanh,
} from './elementwise.js';
import { indexAlong } from './generate.js';
import { matMul } from './matmul.js';
import { softmax } from './normalize.js';
import { requireRank, requireShape } from './shapes.js';
import { reshape, type Value } from './value.js';

/** From [batch, positions, heads * width]. One that has four axes is split already. */
export function splitHeads(x: Value, heads: number): Value {
  requireRank('a tensor of heads', x.shape, 3, 4);
  if (x.rank === 4) return x;
  const [batch, positions, width] = x.shape;
  return transpose(reshape(x, [batch, positions, heads, width / heads]), [0, 2, 1, 3]);
}

export function joinHeads(x: Value): Value {
  const [batch, heads, positions, width] = x.shape;
  return reshape(transpose(x, [0, 2, 1, 3]), [batch, positions, heads * width]);
}

export const appended = (past: Value | undefined, present: Value): Value =>
  past ? concat([past, present], 2) : present;

export interface Scoring {
  /** By default one over the root of the width. */
  scale?: number;
  /** Where positive, scores saturate at this. */
  cap?: number;
  /** Applies masks and biases to scores of [batch, heads, queries, keys]. */
  mask?(scores: Value): Value;
  /** For each head, or for all, the score of one more key, whose value is zero. */
  sinks?: Value;
}

function softmaxBeside(logits: Value, sinks: Value): Value {
  const column = expand(reshape(sinks, [sinks.size, 1, 1]), [...logits.shape.slice(0, 3), 1]);
  return sliceAxis(softmax(concat([logits, column], 3), 3), 3, 0, logits.shape[3]);
}

/** Groups of the queries' heads may share a head of keys and values. `stages` lead up to the weights. */
export function attend(
  queries: Value,
  keys: Value,
  values: Value,
  { scale, cap, mask, sinks }: Scoring,
): { out: Value; stages: Value[] } {
  const [batch, heads, count, width] = queries.shape;
  const [, shared, length] = keys.shape;
  requireShape('the tensor of keys', keys.shape, [batch, shared, length, width]);
  requireShape('the tensor of values', values.shape, [batch, shared, length, undefined]);
  if (heads % shared !== 0) throw new Error(`${heads} heads cannot share ${shared} of keys`);
  const grouped = ({ shape }: Value) => [batch, shared, (heads / shared) * count, shape[3]];
  const byHeads = (x: Value) => reshape(x, [batch, heads, count, x.shape[3]]);
  const products = byHeads(matMul(reshape(queries, grouped(queries)), keys, false, true));
  const scores = scaled(products, scale || 1 / Math.sqrt(width));
  const capped = cap && cap > 0 ? multiply(tanh(divide(scores, cap)), cap) : scores;
  const logits = mask?.(capped) ?? capped;
  requireShape('the tensor of masked scores', logits.shape, [...scores.shape]);
  const weights = sinks ? softmaxBeside(logits, sinks) : softmax(logits, 3);
  return {
    out: byHeads(matMul(reshape(weights, grouped(weights)), values)),
    stages: [scores, capped, logits, weights],
  };
}

/** Whether each query sees each key: one at most `before` or `after` it, where that is not negative. */
export function visibility(
  queries: number,
  keys: number,
  offset: Operand,
  before: number,
  after: number,
): Value | undefined {
  if (before < 0 && after < 0) return undefined;
  const distance = subtract(add(indexAlong(2, 4, queries), offset), indexAlong(3, 4, keys));
  const bounds = [
    before >= 0 && lessOrEqual(distance, before),
    after >= 0 && greaterOrEqual(distance, -after),
  ];
  return bounds.filter((bound) => bound !== false).reduce((a, b) => and(a, b));
}

/** Turns pairs of the first channels of `x`. `cosines` and `sines` broadcast to one of each pair. */
export function rotate(x: Value, cosines: Value, sines: Value, interleaved: boolean): Value {
  const last = x.rank - 1;
  const half = cosines.shape[cosines.rank - 1];
  const rest = x.shape[last] - 2 * half;
  const [front, back] = rest === 0 ? [x] : split(x, last, [2 * half, rest]);
  const [real, imaginary] = interleaved
    ? unstack(reshape(front, [...x.shape.slice(0, -1), half, 2]), x.rank)
    : split(front, last, [half, half]);
  const pair = [
    subtract(multiply(real, cosines), multiply(imaginary, sines)),
    add(multiply(real, sines), multiply(imaginary, cosines)),
  ];
  const turned = interleaved ? [reshape(stack(pair, -1), front.shape)] : pair;
  return concat(back ? [...turned, back] : turned, last);
}

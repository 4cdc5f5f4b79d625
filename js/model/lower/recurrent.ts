/** Recurrent layers, unrolled. The inputs of all steps are multiplied at once, beforehand. */
import { splitEvenly, stack, unstack } from './copy.js';
import { add, greater, multiply, select, subtract, type Unary } from './elementwise.js';
import { zeros } from './generate.js';
import { matMul } from './matmul.js';
import { reshape, type Value } from './value.js';

/** From a step's projected input and the state to the next state, whose first value is the output. */
export type Cell = (projected: Value, state: Value[]) => Value[];

/** Weights are [gates * units, units]. */
const recur = (hidden: Value, weights: Value): Value => matMul(hidden, weights, false, true);

export interface Lstm {
  /** Its gates are the input's, the output's, the forgetting one, and the candidate. */
  weights: Value;
  activations: [gate: Unary, candidate: Unary, output: Unary];
  /** For the three gates, in the same order. */
  peepholes?: Value[];
  /** Whether it forgets as much as it takes in. */
  coupled?: boolean;
}

export function lstm({ weights, activations, peepholes, coupled }: Lstm): Cell {
  const [gate, candidate, squash] = activations;
  return (projected, [hidden, cell]) => {
    const sums = splitEvenly(add(recur(hidden, weights), projected), 1, 4);
    const open = (index: number, seen: Value) =>
      gate(peepholes ? add(sums[index], multiply(peepholes[index], seen)) : sums[index]);
    const taken = open(0, cell);
    const kept = coupled ? subtract(1, taken) : open(2, cell);
    const next = add(multiply(kept, cell), multiply(taken, candidate(sums[3])));
    return [multiply(open(1, next), squash(next)), next];
  };
}

export interface Gru {
  /** Of the update and reset gates, and of the candidate. */
  weights: [gates: Value, candidate: Value];
  /** What the candidate adds to its recurrent product. */
  bias?: Value;
  activations: [gate: Unary, candidate: Unary];
  /** Whether the reset gate scales that product, as in PyTorch, or the state before it. */
  resetsAfter: boolean;
}

export function gru({ weights, bias, activations: [gate, candidate], resetsAfter }: Gru): Cell {
  const linear = (x: Value) => (bias ? add(recur(x, weights[1]), bias) : recur(x, weights[1]));
  return (projected, [hidden]) => {
    const inputs = splitEvenly(projected, 1, 3);
    const [update, reset] = splitEvenly(recur(hidden, weights[0]), 1, 2).map((sum, i) =>
      gate(add(sum, inputs[i])),
    );
    const recalled = resetsAfter
      ? multiply(linear(hidden), reset)
      : linear(multiply(hidden, reset));
    const fresh = candidate(add(recalled, inputs[2]));
    return [add(multiply(subtract(1, update), fresh), multiply(update, hidden))];
  };
}

export const simpleRnn =
  (weights: Value, activation: Unary): Cell =>
  (projected, [hidden]) => [activation(add(recur(hidden, weights), projected))];

/**
 * Runs a cell over [steps, batch, gates * units]. Returns its outputs, and then its last state.
 * Beyond its entry in `lengths`, a sequence keeps its state and gives zeros.
 */
export function unroll(
  cell: Cell,
  projected: Value,
  initial: Value[],
  backwards: boolean,
  lengths?: Value,
): Value[] {
  const [steps, batch] = projected.shape;
  const ends = lengths?.known?.every((length) => length === steps) ? undefined : lengths;
  const [inputs, outputs, state] = [unstack(projected, 0), [] as Value[], initial.slice()];
  for (let i = 0; i < steps; i++) {
    const step = backwards ? steps - 1 - i : i;
    const isRunning = ends && greater(reshape(ends, [batch, 1]), step);
    const next = cell(inputs[step], state);
    outputs[step] = isRunning ? select(isRunning, next[0], 0) : next[0];
    next.forEach((value, k) => (state[k] = isRunning ? select(isRunning, value, state[k]) : value));
  }
  return [steps > 0 ? stack(outputs, 0) : zeros(projected.dtype, [0, ...state[0].shape]), ...state];
}

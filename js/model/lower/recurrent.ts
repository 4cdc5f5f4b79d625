/**
 * Recurrent layers, unrolled. The inputs of all steps are multiplied at once, beforehand. Recurrent
 * weights are [gates * units, units].
 */
import { builder, holding } from './builder.js';
import { splitEvenly, stack, unstack } from './copy.js';
import { add, greater, multiply, select, subtract, type Unary } from './elementwise.js';
import { zeros } from './generate.js';
import { checkedLengths } from './indexing.js';
import { tensorsOf, timesWeights, type Weights } from './quantized.js';
import { sequence, type Value } from './value.js';

export interface Cell {
  /** From a step's projected input and the state to the next state, whose first value is the output. */
  step(projected: Value, state: Value[]): Value[];
  /** All that `step` reads beside its arguments. */
  parameters: (Value | undefined)[];
}

export interface Lstm {
  /** Its gates are the input's, the output's, the forgetting one, and the candidate. */
  weights: Weights;
  activations: [gate: Unary, candidate: Unary, output: Unary];
  /** For the three gates, in the same order. */
  peepholes?: Value[];
  /** Whether it forgets as much as it takes in. */
  coupled?: boolean;
  /** What each gate's sums go through before their activation. */
  normalize?(sums: Value, gate: number): Value;
  /** What the cell's state goes through at each step, and what the output does. */
  limit?: Unary;
  project?: Unary;
}

const unchanged: Unary = (x) => x;

export function lstm({ weights, activations, peepholes, coupled, ...stages }: Lstm): Cell {
  const [gate, candidate, squash] = activations;
  const { normalize = unchanged, limit = unchanged, project = unchanged } = stages;
  const step: Cell['step'] = (projected, [hidden, cell]) => {
    const sums = splitEvenly(add(timesWeights(hidden, weights), projected), 1, 4);
    const open = (index: number, seen: Value) =>
      gate(
        normalize(
          peepholes ? add(sums[index], multiply(peepholes[index], seen)) : sums[index],
          index,
        ),
      );
    const taken = open(0, cell);
    const kept = coupled ? subtract(1, taken) : open(2, cell);
    const next = limit(
      add(multiply(kept, cell), multiply(taken, candidate(normalize(sums[3], 3)))),
    );
    return [project(multiply(open(1, next), squash(next))), next];
  };
  return { step, parameters: [...tensorsOf(weights), ...(peepholes ?? [])] };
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
  const linear = (x: Value) =>
    bias ? add(timesWeights(x, weights[1]), bias) : timesWeights(x, weights[1]);
  const step: Cell['step'] = (projected, [hidden]) => {
    const inputs = splitEvenly(projected, 1, 3);
    const [update, reset] = splitEvenly(timesWeights(hidden, weights[0]), 1, 2).map((sum, i) =>
      gate(add(sum, inputs[i])),
    );
    const recalled = resetsAfter
      ? multiply(linear(hidden), reset)
      : linear(multiply(hidden, reset));
    const fresh = candidate(add(recalled, inputs[2]));
    return [add(multiply(subtract(1, update), fresh), multiply(update, hidden))];
  };
  return { step, parameters: [...weights, bias] };
}

export const simpleRnn = (weights: Value, activation: Unary): Cell => ({
  step: (projected, [hidden]) => [activation(add(timesWeights(hidden, weights), projected))],
  parameters: [weights],
});

/**
 * Runs a cell over [steps, batch, gates * units]. Returns its outputs, and then its last state.
 * Beyond its entry in `lengths`, a sequence keeps its state and gives zeros. An empty one has a state
 * of zeros. A long layer is more than one plan can hold, so the run may be cut between its steps.
 */
export function unroll(
  cell: Cell,
  projected: Value,
  initial: Value[],
  backwards: boolean,
  lengths?: Value,
): Value[] {
  const [steps] = projected.shape;
  const isFull = lengths?.known?.every((length) => length === steps);
  const ends = lengths && !isFull ? checkedLengths(lengths, steps) : undefined;
  const inputs = unstack(projected, 0);
  const outputs: Value[] = [];
  const state = initial.map((value) => (ends ? select(greater(ends, 0), value, 0) : value));
  // The lists fill as the steps go by, and a sequence keeps whatever its list has.
  const kept = [inputs, outputs, state].map((values) => sequence(projected.dtype, values));
  holding([...kept, ...cell.parameters, ends], () => {
    for (let i = 0; i < steps; i++) {
      builder.beginNode();
      const step = backwards ? steps - 1 - i : i;
      const isRunning = ends && greater(ends, step);
      const next = cell.step(inputs[step], state);
      outputs[step] = isRunning ? select(isRunning, next[0], 0) : next[0];
      next.forEach(
        (value, k) => (state[k] = isRunning ? select(isRunning, value, state[k]) : value),
      );
    }
  });
  return [steps > 0 ? stack(outputs, 0) : zeros(projected.dtype, [0, ...state[0].shape]), ...state];
}

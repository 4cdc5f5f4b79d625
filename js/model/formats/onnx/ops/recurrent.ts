import { holding } from '../../../lower/builder.js';
import { moveAxis, sliceAxis, split, splitEvenly, squeeze, stack } from '../../../lower/copy.js';
import { add, clip, type Unary } from '../../../lower/elementwise.js';
import { zeros } from '../../../lower/generate.js';
import { padAxis } from '../../../lower/pad.js';
import { type QuantizedWeights, timesWeights } from '../../../lower/quantized.js';
import { type Cell, gru, lstm, simpleRnn, unroll } from '../../../lower/recurrent.js';
import { list, requireRank, requireShape } from '../../../lower/shapes.js';
import type { Value } from '../../../lower/value.js';
import { type NodeView, op, type Op, type Ops } from '../op.js';
import { namedActivation } from './activations.js';

/** One direction's share of the inputs. */
interface Direction {
  weights: Value;
  /** The same, if they are codes. */
  quantized: QuantizedWeights | undefined;
  /** What the input's product and the recurrent one each add. */
  biases: Value[] | undefined;
  peepholes: Value | undefined;
  activations: Unary[];
}

/** Gives the cell, and the bias of the input's product. */
type MakeCell = (direction: Direction) => [Cell, Value | undefined];

const both = (biases: Value[] | undefined): Value | undefined =>
  biases && add(biases[0], biases[1]);

function readActivations(node: NodeView, defaults: string[], directions: number): Unary[][] {
  const names = node.strings('activations') ?? list(directions, () => defaults).flat();
  if (names.length < directions * defaults.length)
    node.lack(`with the activations ${names.join()}`);
  const parameters = new Map(
    ['alpha', 'beta'].map((name) => [name, node.floats(`activation_${name}`)?.slice()]),
  );
  const limit = node.float('clip', Infinity);
  const all = names.map((name, i): Unary => {
    const apply = namedActivation(node, name, (parameter) => parameters.get(parameter));
    // An LSTM's third is of its cell, which is not clipped.
    return limit < Infinity && i % defaults.length < 2
      ? (x) => apply(clip(x, -limit, limit))
      : apply;
  });
  return list(directions, (i) => all.slice(i * defaults.length, (i + 1) * defaults.length));
}

function layer(gates: number, defaults: string[], read: (node: NodeView) => MakeCell): Op {
  const isLstm = gates === 4;
  const signature = `T:float, T, T, T?, int32?, T?${isLstm ? ', T?, T? -> T,' : ' ->'} T, T`;
  return op(signature, (node) => {
    const direction = node.choice('direction', ['forward', 'reverse', 'bidirectional']);
    const directions = direction === 'bidirectional' ? 2 : 1;
    const [activations, makeCell] = [readActivations(node, defaults, directions), read(node)];
    const batchFirst = node.flag('layout');
    const stated = node.has('hidden_size') ? node.count('hidden_size') : undefined;
    const swapped = (x: Value) => (batchFirst ? moveAxis(x, 0, 1) : x);
    return ([given, inputWeights, weights, biases, lengths, ...rest]) => {
      requireRank('the input', given.shape, 3, 3);
      const x = swapped(given);
      const [batch, units] = [x.shape[1], stated ?? weights.shape[2]];
      requireShape('W', inputWeights.shape, [directions, gates * units, x.shape[2]]);
      requireShape('R', weights.shape, [directions, gates * units, units]);
      const states = list(isLstm ? 2 : 1, (i) =>
        rest[i] ? swapped(rest[i]) : zeros(x.dtype, [directions, batch, units]),
      );
      for (const { shape } of states) requireShape('a state', shape, [directions, batch, units]);
      if (biases) requireShape('B', biases.shape, [directions, 2 * gates * units]);
      if (rest[2]) requireShape('P', rest[2].shape, [directions, 3 * units]);
      if (lengths) requireShape('sequence_lens', lengths.shape, [batch]);

      const passOf = (i: number) => {
        const own = (value: Value) => value && squeeze(sliceAxis(value, 0, i, 1), [0]);
        // A quantised LSTM's last inputs are the scales and zero points of W and of R.
        const quantized = (codes: Value, at: number) =>
          rest[at] && { codes: own(codes), scale: own(rest[at]), zeroPoint: own(rest[at + 1]) };
        const [cell, bias] = makeCell({
          weights: own(weights),
          quantized: quantized(weights, 5),
          biases: biases && splitEvenly(own(biases), 0, 2),
          peepholes: own(rest[2]),
          activations: activations[i],
        });
        const projected = timesWeights(x, quantized(inputWeights, 3) ?? own(inputWeights));
        return unroll(
          cell,
          bias ? add(projected, bias) : projected,
          states.map(own),
          i > 0 || direction === 'reverse',
          lengths,
        );
      };
      const passes = [holding([x, ...states], () => passOf(0))];
      if (directions > 1) passes.push(holding(passes[0], () => passOf(1)));
      return passes[0].map((_, k) => {
        const joined = stack(
          passes.map((pass) => pass[k]),
          -3,
        );
        return batchFirst ? moveAxis(joined, -2, 0) : joined;
      });
    };
  });
}

export const recurrent: Ops = {
  RNN: layer(1, ['Tanh'], () => ({ weights, biases, activations }) => [
    simpleRnn(weights, activations[0]),
    both(biases),
  ]),
  GRU: layer(3, ['Sigmoid', 'Tanh'], (node) => {
    const resetsAfter = node.flag('linear_before_reset');
    return ({ weights, biases, activations: [gate, candidate] }) => {
      const [, units] = weights.shape;
      const parts = (value: Value) => split(value, 0, [2 * units, units]) as [Value, Value];
      const [ofGates, bias] = biases ? parts(biases[1]) : [];
      const cell = gru({
        weights: parts(weights),
        bias,
        activations: [gate, candidate],
        resetsAfter,
      });
      return [cell, biases && add(biases[0], padAxis(ofGates!, 0, 0, units))];
    };
  }),
  LSTM: layer(4, ['Sigmoid', 'Tanh', 'Tanh'], (node) => {
    const coupled = node.flag('input_forget');
    return ({ weights, quantized, biases, peepholes, activations: [gate, candidate, squash] }) => [
      lstm({
        weights: quantized ?? weights,
        activations: [gate, candidate, squash],
        peepholes: peepholes && splitEvenly(peepholes, 0, 3),
        coupled,
      }),
      both(biases),
    ];
  }),
};

const byColumns = ([codes]: Value[]): Value => moveAxis(codes, -1, -2);

/** Its inputs and its state stay in floats, so only the weights are rounded. */
export const quantizedLstm: Op = {
  ...recurrent.LSTM,
  signature: 'T:float32, Q:byte, Q, T?, int32?, T?, T?, T?, T, Q, T, Q -> T, T, T',
  narrow: [1, 2],
  arrange: { 1: byColumns, 2: byColumns },
};

/** Their states are variables, so each run goes on from where the last one ended. */
import { holding } from '../../../lower/builder.js';
import { concat, sliceAxis, splitEvenly, transpose, unsqueeze } from '../../../lower/copy.js';
import { clip, multiply, negate, sigmoid, type Unary } from '../../../lower/elementwise.js';
import { matMul } from '../../../lower/matmul.js';
import { affine, standardize, withOffset } from '../../../lower/normalize.js';
import { type Cell, lstm, simpleRnn, unroll } from '../../../lower/recurrent.js';
import { sum } from '../../../lower/reduce.js';
import { list, requireRank, requireShape } from '../../../lower/shapes.js';
import { reshape, type Value } from '../../../lower/value.js';
import { type NodeView, op, type Op, type Operand, type Ops } from '../op.js';
import type { Options } from '../options.js';
import { cellActivation } from './activations.js';

type Operands = (Operand | undefined)[];

/** One direction of a layer. */
interface Direction {
  /** The weights of the input, their bias, then whatever `cell` takes. */
  parameters: Operands;
  states: Operands;
  /** Also gives the size of each state. */
  cell(parameters: Value[]): [Cell, number[]];
}

/** `timeMajor` is undefined for an op of one step. */
interface Layout {
  timeMajor?: boolean;
  mergesOutputs?: boolean;
}

const LAYER_NORM_EPSILON = 1e-8;

const within =
  (limit: number): Unary =>
  (x) =>
    limit > 0 ? clip(x, -limit, limit) : x;

/** The signature of so many floats, of which those at `optional` may be absent. */
const floats = (count: number, optional: number[] = []): string =>
  list(count, (i) => (optional.includes(i) ? 'float32?' : 'float32')).join();

/**
 * One tensor of the parameters of all gates, from the file's order: input, forget, candidate and output.
 * An absent input gate takes in as much as is forgotten, which the negated forget gate does.
 */
function joinGates(
  node: NodeView,
  given: Operands,
  isCoupled: boolean,
  sign: 1 | -1 = -1,
): Operand | undefined {
  if (!given.some(Boolean)) return undefined;
  if (!given.slice(+isCoupled).every(Boolean))
    node.lack('with parameters for only some of its gates');
  const gates = isCoupled ? [undefined, ...given.slice(1)] : given;
  return node.derive(`gates ${sign}`, gates, ([input, forget, ...rest]) => {
    const taking = input ?? (sign < 0 ? negate(forget) : forget);
    const parts = [taking, rest[rest.length - 1], forget, ...rest.slice(0, -1)];
    for (const { shape } of parts) requireShape("a gate's tensor", shape, [...forget.shape]);
    return concat(parts, 0);
  });
}

/** `given` are the 17 parameters that every LSTM op lists in one order. */
function lstmDirection(
  node: NodeView,
  {
    activation,
    cellClip,
    projectionClip,
  }: Pick<Options<'LSTM'>, 'activation' | 'cellClip' | 'projectionClip'>,
  given: Operands,
  states: Operands,
  givenGains: Operands = [],
): Direction {
  const activate = cellActivation(node, activation);
  const isCoupled = !given[0];
  const [inputWeights, recurrentWeights, peepholes, biases] = [
    [0, 4],
    [4, 8],
    [8, 11],
    [11, 15],
  ].map(([begin, end]) => joinGates(node, given.slice(begin, end), isCoupled));
  const gains = joinGates(
    node,
    list(4, (i) => givenGains[i]),
    isCoupled,
    1,
  );
  // With a layer norm, the biases come after it.
  const [before, after] = gains ? [undefined, biases] : [biases, undefined];
  return {
    parameters: [
      inputWeights,
      before,
      recurrentWeights,
      peepholes,
      gains,
      after,
      given[15],
      given[16],
    ],
    states,
    cell([weights, allPeepholes, allGains, allOffsets, projection, projectionBias]) {
      requireRank('the tensor of recurrent weights', weights.shape, 2, 2);
      const [gain, offset] = [allGains, allOffsets].map((all) => all && splitEvenly(all, 0, 4));
      const cell = lstm({
        weights,
        activations: [sigmoid, activate, activate],
        peepholes: allPeepholes && splitEvenly(allPeepholes, 0, 3),
        normalize:
          gain &&
          ((sums, gate) =>
            affine(standardize(sums, [1], LAYER_NORM_EPSILON).value, gain[gate], offset[gate])),
        limit: within(cellClip),
        project:
          projection &&
          ((x) =>
            within(projectionClip)(withOffset(matMul(x, projection, false, true), projectionBias))),
      });
      cell.parameters.push(...(gain ? [...gain, ...offset] : []));
      return [cell, [weights.shape[1], weights.shape[0] / 4]];
    },
  };
}

function rnnDirection(
  node: NodeView,
  activation: string,
  [input, recurrent, bias, state]: Operands,
): Direction {
  const activate = cellActivation(node, activation);
  return {
    parameters: [input, bias, recurrent],
    states: [state],
    cell: ([weights]) => [simpleRnn(weights, activate), [weights.shape[1]]],
  };
}

/** The second direction, if there is one, goes backwards. */
function layer(
  node: NodeView,
  { timeMajor, mergesOutputs }: Layout,
  directions: Direction[],
): (inputs: Value[]) => Value[] {
  if (node.outputTypes.length !== (mergesOutputs ? 1 : directions.length))
    node.lack(`with ${node.outputTypes.length} outputs`);
  node.inputs = [
    node.inputs[0],
    ...directions.flatMap(({ states, parameters }) => [...states, ...parameters]),
  ];
  node.updates(directions.flatMap(({ states }) => states));
  const swap = (x: Value) => (timeMajor === false ? transpose(x, [1, 0, 2]) : x);
  return ([x, ...rest]) => {
    const rank = timeMajor === undefined ? 2 : 3;
    requireRank('the input', x.shape, rank, rank);
    const [outputs, ends]: Value[][] = [[], []];
    directions.forEach(({ states, parameters, cell: makeCell }, direction) => {
      const kept = rest.splice(0, states.length);
      const [weights, bias, ...others] = rest.splice(0, parameters.length);
      const [cell, sizes] = makeCell(others);
      const steps = rank === 2 ? unsqueeze(x, [0]) : swap(x);
      const projected = withOffset(matMul(steps, weights, false, true), bias);
      const initial = kept.map((state, i) => reshape(state, [steps.shape[1], sizes[i]]));
      const [all, ...last] = holding([...outputs, ...ends], () =>
        unroll(cell, projected, initial, direction > 0),
      );
      outputs.push(rank === 2 ? reshape(all, all.shape.slice(1)) : swap(all));
      ends.push(...last.map((state, i) => reshape(state, kept[i].shape)));
    });
    return [...(mergesOutputs ? [concat(outputs, -1)] : outputs), ...ends];
  };
}

/** Among the 17 parameters of an LSTM that start at `first`. */
const optionalFrom = (first: number): number[] =>
  [0, 4, 8, 9, 10, 11, 15, 16].map((i) => first + i);

const ONE_LSTM = `${floats(24, [...optionalFrom(1), 20, 21, 22, 23])} -> float32`;

const oneLstm = (
  node: NodeView,
  options: Options<'LSTM' | 'UnidirectionalSequenceLSTM'>,
): Direction =>
  lstmDirection(
    node,
    options,
    node.inputs.slice(1, 18),
    node.inputs.slice(18, 20),
    node.inputs.slice(20),
  );

const weighted = (signature: string, read: Op['read']): Op =>
  op(signature, read, { hasWeights: true });

export const recurrent: Ops = {
  LSTM: weighted(ONE_LSTM, (node) => layer(node, {}, [oneLstm(node, node.options('LSTM'))])),
  UNIDIRECTIONAL_SEQUENCE_LSTM: weighted(ONE_LSTM, (node) => {
    const options = node.options('UnidirectionalSequenceLSTM');
    return layer(node, options, [oneLstm(node, options)]);
  }),
  BIDIRECTIONAL_SEQUENCE_LSTM: weighted(
    `${floats(39, [...optionalFrom(1), ...optionalFrom(18)])} -> float32, float32?`,
    (node) => {
      const [options, { inputs }] = [node.options('BidirectionalSequenceLSTM'), node];
      const direction = (first: number, state: number) =>
        lstmDirection(
          node,
          options,
          inputs.slice(first, first + 17),
          inputs.slice(state, state + 2),
        );
      return layer(node, options, [direction(1, 35), direction(18, 37)]);
    },
  ),
  RNN: weighted(`${floats(5)} -> float32`, (node) =>
    layer(node, {}, [rnnDirection(node, node.options('RNN').activation, node.inputs.slice(1))]),
  ),
  UNIDIRECTIONAL_SEQUENCE_RNN: weighted(`${floats(5)} -> float32`, (node) => {
    const options = node.options('SequenceRNN');
    return layer(node, options, [rnnDirection(node, options.activation, node.inputs.slice(1))]);
  }),
  BIDIRECTIONAL_SEQUENCE_RNN: weighted(`${floats(9)} -> float32, float32?`, (node) => {
    const options = node.options('BidirectionalSequenceRNN');
    const direction = (first: number) =>
      rnnDirection(node, options.activation, node.inputs.slice(first));
    return layer(node, options, [direction(1), direction(5)]);
  }),
  // Each filter has a memory of its last features, and a unit sums `rank` filters.
  SVDF: weighted(`${floats(5, [3])} -> float32`, (node) => {
    const { rank, activation } = node.options('SVDF');
    const activate = cellActivation(node, activation);
    node.updates([node.inputs[4]]);
    return ([x, featureWeights, timeWeights, bias, state]) => {
      requireRank('the input', x.shape, 2, 2);
      requireRank('the tensor of time weights', timeWeights.shape, 2, 2);
      const [[batch], [filters, length]] = [x.shape, timeWeights.shape];
      const features = unsqueeze(matMul(x, featureWeights, false, true), [2]);
      const older = sliceAxis(reshape(state, [batch, filters, length]), 2, 1, length - 1);
      const memory = concat([older, features], 2);
      const terms = reshape(multiply(memory, timeWeights), [batch, filters / rank, rank * length]);
      const sums = reshape(sum(terms, [2]), [batch, filters / rank]);
      return [activate(withOffset(sums, bias)), reshape(memory, state.shape)];
    };
  }),
};

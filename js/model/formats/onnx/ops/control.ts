/** Only the branch that is taken is lowered, and a loop is unrolled. */
import { interpret } from '../../../graph/interpret.js';
import { builder, holding, readScalar } from '../../../lower/builder.js';
import { moveAxis, sliceAxis, squeeze, stack } from '../../../lower/copy.js';
import type { DType } from '../../../lower/dtypes.js';
import { zeros } from '../../../lower/generate.js';
import { axisOf } from '../../../lower/shapes.js';
import { scalar, sequence, type Value } from '../../../lower/value.js';
import { op, type Ops } from '../op.js';

type Types = readonly (DType | undefined)[];

const differ = (a: Types, b: Types): boolean =>
  a.length !== b.length || a.some((dtype, i) => dtype && b[i] && dtype !== b[i]);

/**
 * Calls `step` until it gives undefined. It takes the state, and gives the next one followed by what
 * is collected. Returns the last state, and a list for each of those.
 */
function iterate(
  initial: Value[],
  collectedTypes: Types,
  step: (state: Value[], turn: number) => Value[] | undefined,
): [Value[], Value[][]] {
  const state = initial.slice();
  const collected = collectedTypes.map((): Value[] => []);
  const lists = collected.map((items, i) => sequence(collectedTypes[i]!, items));
  holding(state, () =>
    holding(lists, () => {
      for (let turn = 0, results; (results = step(state, turn)); turn++) {
        results.forEach((value, i) =>
          i < state.length ? (state[i] = value) : collected[i - state.length].push(value),
        );
        builder.beginIteration();
      }
    }),
  );
  return [state, collected];
}

/** With no turns, only the file can say what shape an item would have had. */
const stacked = (items: Value[], dtype: DType | undefined, shape: number[], axis: number): Value =>
  items.length > 0 ? stack(items, axis) : moveAxis(zeros(dtype!, [0, ...shape]), 0, axis);

export const control: Ops = {
  If: op('bool -> set*', (node) => {
    const [ifTrue, ifFalse] = ['then_branch', 'else_branch'].map((name) => node.graph(name, []));
    if (
      differ(ifTrue.outputTypes, ifFalse.outputTypes) ||
      ifTrue.outputTypes.length !== node.outputCount
    )
      node.lack('with branches whose outputs differ');
    node.gives(...ifTrue.outputTypes);
    return ([condition]) => interpret((readScalar(condition) ? ifTrue : ifFalse).graph, []);
  }),
  Loop: op(
    'int64?, bool?, any* -> set*',
    (node) => {
      const carried = node.inputTypes.slice(2);
      const { graph, outputTypes, outputShapes } = node.graph('body', [
        'int64',
        'bool',
        ...carried,
      ]);
      const stateTypes: Types = ['bool', ...carried];
      if (
        differ(stateTypes, outputTypes.slice(0, stateTypes.length)) ||
        outputTypes.length <= node.outputCount
      )
        node.lack('with a body whose outputs do not fit');
      const collectedTypes = outputTypes.slice(stateTypes.length);
      node.gives(...carried, ...collectedTypes);
      return ([limit, condition, ...initial]) => {
        const turns = limit ? readScalar(limit) : Infinity;
        const [[, ...state], collected] = iterate(
          [condition ?? scalar('bool', 1), ...initial],
          collectedTypes,
          (values, turn) =>
            turn < turns && readScalar(values[0])
              ? interpret(graph, [scalar('int64', turn), ...values])
              : undefined,
        );
        return [
          ...state,
          ...collected.map((items, i) =>
            stacked(items, collectedTypes[i], outputShapes[stateTypes.length + i], 0),
          ),
        ];
      };
    },
    { narrow: 'all' },
  ),
  Scan: op(
    'any, any* -> set*',
    (node) => {
      if (node.opset < 9) node.lack('of opset 8');
      const stateCount = node.inputTypes.length - node.count('num_scan_inputs');
      const [inputAxes, outputAxes, inputDirections, outputDirections] = [
        'input_axes',
        'output_axes',
        'input_directions',
        'output_directions',
      ].map((name) => node.ints(`scan_${name}`) ?? []);
      const { graph, outputTypes, outputShapes } = node.graph('body', node.inputTypes);
      if (
        stateCount < 0 ||
        differ(node.inputTypes.slice(0, stateCount), outputTypes.slice(0, stateCount)) ||
        outputTypes.length < node.outputCount
      )
        node.lack('with a body whose outputs do not fit');
      const collectedTypes = outputTypes.slice(stateCount);
      node.gives(...outputTypes);
      return (inputs) => {
        const scanned = inputs.slice(stateCount);
        const axes = scanned.map((x, i) => axisOf(inputAxes[i] ?? 0, x.rank));
        const turns = scanned[0].shape[axes[0]];
        if (scanned.some((x, i) => x.shape[axes[i]] !== turns))
          throw new Error('its inputs differ in length');
        const slicesAt = (turn: number) =>
          scanned.map((x, i) =>
            squeeze(sliceAxis(x, axes[i], inputDirections[i] ? turns - 1 - turn : turn, 1), [
              axes[i],
            ]),
          );
        const [state, collected] = iterate(
          inputs.slice(0, stateCount),
          collectedTypes,
          (values, turn) =>
            turn < turns ? interpret(graph, [...values, ...slicesAt(turn)]) : undefined,
        );
        return [
          ...state,
          ...collected.map((items, i) =>
            stacked(
              outputDirections[i] ? items.reverse() : items,
              collectedTypes[i],
              outputShapes[stateCount + i],
              outputAxes[i] ?? 0,
            ),
          ),
        ];
      };
    },
    { narrow: 'all' },
  ),
};

/** Only the branch that is taken is lowered, and a loop is unrolled. */
import { ABSENT } from '../../../graph/graph.js';
import { interpret } from '../../../graph/interpret.js';
import { builder, holding, readScalar } from '../../../lower/builder.js';
import { type Operand, op, type Ops, type Type } from '../op.js';

/** A type that we lack has been refused already. */
const haveTypes = (
  operands: readonly (Operand | undefined)[],
  types: readonly (Type | undefined)[],
): boolean =>
  operands.length === types.length &&
  operands.every((each, i) => !each?.type || !types[i] || each.type === types[i]);

export const control: Ops = {
  IF: op(
    'bool, any* -> set*',
    (node) => {
      const { ifTrue, ifFalse } = node.options('If');
      const branches = [ifFalse, ifTrue].map((index) => node.branch(index, node.inputs.slice(1)));
      if (!branches.every(({ outputs }) => haveTypes(outputs, node.outputTypes)))
        node.lack('with branches whose outputs do not fit');
      if (node.outputTypes.includes('resource')) node.lack('that gives a resource');
      const graphs = branches.map(({ graph }) => graph);
      return ([condition]) => interpret(graphs[+(readScalar(condition) !== 0)], []);
    },
    { narrow: 'all' },
  ),
  WHILE: op(
    'any* -> set*',
    (node) => {
      const options = node.options('While');
      const [condition, body] = [options.condition, options.body].map((index) => node.body(index));
      const { inputs, outputTypes } = node;
      const keepsResources = body.outputs.every(
        (each, i) => each.type !== 'resource' || each.variable === inputs[i]?.variable,
      );
      if (!haveTypes(condition.outputs, ['bool']))
        node.lack('with a condition that is not one bool');
      if (
        !haveTypes(inputs, outputTypes) ||
        !haveTypes(body.outputs, outputTypes) ||
        !keepsResources
      )
        node.lack('with a body whose outputs do not fit');
      const [test, step] = [condition.graph, body.graph];
      return (initial) => {
        const state = initial.slice();
        holding(state, () => {
          while (readScalar(interpret(test, state)[0])) {
            interpret(step, state).forEach((value, i) => (state[i] = value));
            builder.beginIteration();
          }
        });
        return state;
      };
    },
    { narrow: 'all' },
  ),
  STABLEHLO_COMPOSITE: op(
    'any* -> set*',
    (node) => node.inline(node.options('Composite').subgraph),
    { narrow: 'all' },
  ),
  CALL_ONCE: op('->', (node) => {
    node.setUp(node.options('CallOnce').subgraph);
    return [];
  }),
  VAR_HANDLE: op('-> resource', (node) => {
    const { container, name } = node.options('VarHandle');
    return [{ slot: ABSENT, type: 'resource', variable: JSON.stringify([container, name]) }];
  }),
  READ_VARIABLE: op('resource -> set', (node) => [node.readVariable(node.inputs[0]!.variable!)]),
  ASSIGN_VARIABLE: op('resource, any ->', (node) => {
    const [resource, value] = node.inputs as Operand[];
    if (value.type === 'resource') node.lack('of a resource');
    node.assignVariable(resource.variable!, value);
    return [];
  }),
};

/** Runs a function eagerly, and makes a plan of what it does. */
import { type Tensor, Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import type { Obstacle } from '../module/plans.js';
import { allOf } from './assumptions.js';
import { runEagerly } from './eager.js';
import { Plan, type Variables } from './plan.js';
import { mapTensors, Signature } from './trees.js';
import type { Optimizer } from './watch/optimizer-use.js';
import { twinOf } from './watch/tensors.js';
import { Watch } from './watch/watch.js';

export const NEEDS_ROOM = 'the heap, or the budget of all plans, has no room for its plan';

const REASONS: Record<Obstacle, string> = {
  outOfMemory: NEEDS_ROOM,
  tooLong: 'it has more than 50000 steps',
  readsVaryingValue: 'it reads a value that depends on an input or a variable',
  writesUsedTensor: 'it writes to a tensor that it has used',
  changesConstant: 'it disposes of, writes to or exposes a tensor that it closes over',
  refusedCall: 'one of its calls was refused',
  dataDependentSize: 'the size of a tensor depends on the data',
  changesSetting: 'it changes a setting of the module',
  runsPlan: 'it runs another plan',
};

export interface Recording {
  result: unknown;
  /** Or why there is none. */
  plan: Plan | string;
  /** Those that the function used. */
  optimizers: Optimizer[];
}

class Recorder {
  private readonly watch: Watch;

  /** `inputs` are the tensors among the function's arguments. */
  constructor(
    private readonly backend: BackendWasm,
    private readonly inputs: Tensor[],
  ) {
    this.watch = new Watch(backend, inputs);
  }

  record(fn: () => unknown, expected: Optimizer[]): Recording {
    const { backend, watch } = this;
    try {
      if (!backend.plans.begin())
        return { result: runEagerly(fn), plan: NEEDS_ROOM, optimizers: expected };
      const result = watch.run(() => runEagerly(fn), expected);
      const results = new Signature(result);
      const obstacle =
        (results.obstacle && `it returns ${results.obstacle}`) ?? watch.obstacle(results.tensors);
      const plan = obstacle ?? this.finish(result, results.tensors);
      return { result, plan, optimizers: watch.optimizers.uses.map(({ optimizer }) => optimizer) };
    } finally {
      if (backend.isRunning) backend.plans.cancel();
      watch.dispose();
    }
  }

  private classify(assigned: Variable[], outputs: number[]): Variables {
    const { tensors } = this.watch;
    const read = [...tensors.buffers].flatMap(([variable, id]) =>
      id !== 0 && (outputs.includes(id) || this.backend.plans.uses(id)) ? variable : [],
    );
    return {
      updated: read.filter((variable) => tensors.assigned.has(variable)),
      steady: read.filter((variable) => !tensors.assigned.has(variable)),
      assigned,
    };
  }

  private finish(result: unknown, results: Tensor[]): Plan | string {
    const { backend, watch } = this;
    const assigned = [...watch.tensors.assigned];
    const idOf = (tensor: Tensor): number => backend.idOf(tensor);
    const bufferOf = (variable: Variable): number => watch.tensors.buffers.get(variable)!;
    const outputs = [...results, ...assigned].map(idOf);
    const variables = this.classify(assigned, outputs);
    const isCurrent = watch.assumption([...variables.steady, ...assigned]);
    const id = backend.plans.end({
      inputs: [
        ...[...this.inputs, ...watch.standIns].map(idOf),
        ...variables.updated.map(bufferOf),
      ],
      weights: variables.steady.map(bufferOf),
      outputs,
    });
    if (typeof id === 'string') return REASONS[id];
    const state = {
      variables,
      optimizers: watch.optimizers.uses,
      draws: watch.draws.standIn !== undefined,
      actsAlike: allOf(watch.rehearsals),
      isCurrent,
    };
    return new Plan(backend, id, state, result);
  }
}

/**
 * The function gets twins of the tensors among `args`. So the plan tells an argument from a tensor
 * that the function closes over, even while they are the same one. `optimizers` are those that an
 * earlier recording found.
 */
export function record(
  backend: BackendWasm,
  fn: (...args: unknown[]) => unknown,
  args: unknown[],
  tensors: Tensor[],
  optimizers: Optimizer[],
): Recording {
  const twins: Tensor[] = [];
  try {
    for (const tensor of tensors) twins.push(twinOf(backend, tensor));
    const twinned = mapTensors(args, (tensor) =>
      tensor instanceof Variable ? tensor : twins[tensors.indexOf(tensor)],
    ) as unknown[];
    return new Recorder(backend, twins).record(() => fn(...twinned), optimizers);
  } finally {
    twins.forEach((twin, i) => {
      if (twin.isDisposed) tensors[i].dispose();
      else if (!twin.kept) twin.dispose();
    });
  }
}

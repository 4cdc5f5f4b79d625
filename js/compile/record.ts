/** Runs a function eagerly, and makes a plan of what it does. */
import { engine, type Tensor, Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { messageOf } from '../module/binary.js';
import { runEagerly } from './eager.js';
import { type Effects, watch } from './effects.js';
import { Plan, type Variables } from './plan.js';
import { mapTensors, Signature } from './trees.js';

export interface Recording {
  result: unknown;
  /** Or why there is none. */
  plan: Plan | string;
}

/** Unlike a clone, it has an id of its own. */
const twinOf = (backend: BackendWasm, tensor: Tensor): Tensor =>
  engine().makeTensorFromTensorInfo(backend.twinOf(tensor), backend);

/**
 * The module knows a value by its buffer's id. So a variable gives up one that it shares, as with the
 * tensor that it started from, or the plan would take the two for one from then on.
 */
function unshare(backend: BackendWasm, variable: Variable): void {
  if (variable.dtype === 'string' || backend.refCount(variable.dataId) <= 1) return;
  const twin = twinOf(backend, variable);
  variable.assign(twin);
  twin.dispose();
}

class Recorder {
  private readonly variables = Object.values(engine().registeredVariables) as Variable[];
  private readonly effects: Effects = { assigned: new Set() };
  /** Each variable's buffer at the start. */
  private readonly buffers = new Map<Variable, number>();

  constructor(private readonly backend: BackendWasm) {}

  /** `inputs` are the tensors that `fn` passes as arguments. */
  record(fn: () => unknown, inputs: Tensor[]): Recording {
    const { backend } = this;
    for (const variable of this.variables) {
      unshare(backend, variable);
      this.buffers.set(variable, backend.dataIdMap.find(variable.dataId)?.id ?? 0);
    }
    const inputIds = inputs.map((input) => backend.idOf(input));
    const tensorsBefore = engine().state.numTensors;
    backend.plans.begin();
    try {
      const result = watch(backend, this.variables, this.effects, () => runEagerly(fn));
      const results = new Signature(result);
      const surplus = engine().state.numTensors - tensorsBefore - results.tensors.length;
      const obstacle =
        this.effects.obstacle ??
        (results.obstacle && `it returns ${results.obstacle}`) ??
        (surplus !== 0 || inputs.some((input) => input.kept || input.isDisposed)
          ? 'it keeps a tensor or a variable that it makes, or disposes of one that it did not'
          : undefined);
      return { result, plan: obstacle ?? this.finish(inputIds, result, results.tensors) };
    } finally {
      if (backend.isRunning) backend.plans.cancel();
    }
  }

  private classify(outputs: number[]): Variables {
    const { assigned } = this.effects;
    const read = this.variables.filter((variable) => {
      const id = this.buffers.get(variable)!;
      return id !== 0 && (outputs.includes(id) || this.backend.plans.uses(id));
    });
    return {
      updated: read.filter((variable) => assigned.has(variable)),
      steady: read.filter((variable) => !assigned.has(variable)),
      assigned: this.variables.filter((variable) => assigned.has(variable)),
    };
  }

  private finish(inputs: number[], result: unknown, results: Tensor[]): Plan | string {
    const { backend } = this;
    const assigned = this.variables.filter((variable) => this.effects.assigned.has(variable));
    if (assigned.some(({ dtype, isDisposed }) => dtype === 'string' || isDisposed)) {
      return 'it assigns strings, or disposes of a variable';
    }
    try {
      const outputs = [...results, ...assigned].map((tensor) => backend.idOf(tensor));
      const variables = this.classify(outputs);
      const bufferOf = (variable: Variable): number => this.buffers.get(variable)!;
      const id = backend.plans.end({
        inputs: [...inputs, ...variables.updated.map(bufferOf)],
        weights: variables.steady.map(bufferOf),
        outputs,
      });
      return new Plan(backend, id, variables, result);
    } catch (error) {
      return messageOf(error).replace(/^end_recording: (the recording cannot be replayed: )?/, '');
    }
  }
}

/**
 * The function gets twins of the tensors among `args`. So the plan tells an argument from a tensor
 * that the function closes over, even while they are the same one.
 */
export function record(
  backend: BackendWasm,
  fn: (...args: unknown[]) => unknown,
  args: unknown[],
  tensors: Tensor[],
): Recording {
  const twins: Tensor[] = [];
  try {
    for (const tensor of tensors) twins.push(twinOf(backend, tensor));
    const twinned = mapTensors(args, (tensor) =>
      tensor instanceof Variable ? tensor : twins[tensors.indexOf(tensor)],
    ) as unknown[];
    return new Recorder(backend).record(() => fn(...twinned), twins);
  } finally {
    twins.forEach((twin, i) => {
      if (twin.isDisposed) tensors[i].dispose();
      else if (!twin.kept) twin.dispose();
    });
  }
}

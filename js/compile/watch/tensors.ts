/** Follows each tensor and variable that a function makes, uses, assigns or disposes of. */
import { engine, scalar, type Tensor, type TypedArray, Variable } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { type Assumption, sameFields } from '../assumptions.js';
import type { Spies } from './spies.js';

/** Unlike a clone, it has an id of its own. */
export const twinOf = (backend: BackendWasm, tensor: Tensor): Tensor =>
  engine().makeTensorFromTensorInfo(backend.twinOf(tensor), backend);

/** Gives a variable the buffer of a tensor, which goes. */
function moveInto(variable: Variable, tensor: Tensor): void {
  variable.assign(tensor);
  tensor.dispose();
}

/** `tf.disposeVariables` takes a variable from here, and does not mark it as disposed. */
export const registry = (): Record<string, Variable> => engine().state.registeredVariables;

const isRegistered = (variable: Variable): boolean => registry()[variable.name] === variable;

export class TensorWatch {
  /** The id of each variable's buffer at the start; 0 for strings, and while on another backend. */
  readonly buffers = new Map<Variable, number>();
  readonly assigned = new Set<Variable>();

  /** Older tensors have lower ids. Its class is the engine's, which may not be the one we import. */
  private readonly firstTensor = scalar('');
  private readonly alive = new Set<Tensor>();
  private readonly disposed = new Set<Tensor>();
  private readonly constants = new Set<Tensor>();

  /** `inputs` are the function's arguments. */
  constructor(
    private readonly backend: BackendWasm,
    private readonly inputs: Tensor[],
  ) {
    this.firstTensor.dispose();
    for (const variable of Object.values(registry())) {
      // The module knows a value by its buffer's id. So a variable gives up one that it shares, as
      // with the tensor that it started from, or the plan would take the two for one.
      if (variable.dtype !== 'string' && backend.refCount(variable.dataId) > 1) {
        moveInto(variable, twinOf(backend, variable));
      }
      this.buffers.set(variable, backend.dataIdMap.find(variable.dataId)?.id ?? 0);
    }
  }

  start(spies: Spies): void {
    spies.before(engine(), 'trackTensor', (_, tensor: Tensor) => {
      if (!this.isOld(tensor)) this.alive.add(tensor);
    });
    spies.before(engine(), 'disposeTensor', (_, tensor: Tensor) => {
      if (!this.isOld(tensor)) this.alive.delete(tensor);
      // An assignment comes here too.
      else if (!(tensor instanceof Variable)) this.disposed.add(tensor);
    });
    spies.before(engine(), 'runKernel', (_, _name: string, inputs: Record<string, Tensor>) => {
      for (const input of Object.values(inputs ?? {})) if (input) this.use(input);
    });
    spies.before(engine(), 'makeVariable', (_, start: Tensor) => this.use(start));
    // Each method that reads a tensor begins with this one.
    spies.before(this.firstTensor, 'throwIfDisposed', (tensor: Tensor) => this.use(tensor));
    for (const prototype of new Set(Array.from(this.buffers.keys(), Object.getPrototypeOf))) {
      spies.before(prototype, 'assign', (variable: Variable, value: Tensor) => {
        this.use(value);
        if (this.isOld(variable)) this.assigned.add(variable);
      });
    }
  }

  /** What a replay would miss. It does not matter what becomes of the tensors in `scratch`. */
  obstacle(results: Tensor[], scratch: Set<Tensor>): string | undefined {
    const isReturned = (tensor: Tensor): boolean => results.includes(tensor) && !tensor.kept;
    if (
      [...this.alive].some((tensor) => !isReturned(tensor) && !scratch.has(tensor)) ||
      this.inputs.some(({ kept }) => kept)
    ) {
      return 'it keeps a tensor or a variable that it makes or takes';
    }
    if (
      [...this.disposed].some((tensor) => !scratch.has(tensor)) ||
      ![...this.buffers.keys()].every(isRegistered)
    ) {
      return 'it disposes of a tensor or a variable that it did not make';
    }
    const isGone = (tensor: Tensor): boolean =>
      tensor instanceof Variable ? !isRegistered(tensor) : tensor.isDisposed;
    if ([...this.constants, ...this.assigned].some(isGone)) {
      return 'it uses a tensor or a variable that has been disposed';
    }
    return [...this.assigned].some(({ dtype }) => dtype === 'string')
      ? 'it assigns strings'
      : undefined;
  }

  /** That the constants and `variables` live on. Their buffers may outlive them, in clones. */
  assumptions(variables: Variable[]): Assumption[] {
    const constants = [...this.constants];
    const names = new Set(variables.map(({ name }) => name));
    return [
      () => constants.every(({ isDisposed }) => !isDisposed),
      sameFields(registry(), [...names]),
    ];
  }

  private isOld({ id }: Tensor): boolean {
    return id < this.firstTensor.id;
  }

  private use(tensor: Tensor): void {
    if (!this.isOld(tensor) || this.inputs.includes(tensor)) return;
    const buffer = this.buffers.get(tensor as Variable);
    if (buffer === undefined) this.constants.add(tensor);
    else if (buffer === 0) this.fetch(tensor as Variable);
  }

  /** Brings a variable from another backend, where the module would not see what is done with it. */
  private fetch(variable: Variable): void {
    const { backend, assigned } = this;
    const { dataId, shape, dtype } = variable;
    if (dtype === 'string' || assigned.has(variable) || engine().backend !== backend) return;
    const values = engine().readSync(dataId) as TypedArray;
    moveInto(variable, engine().makeTensor(values, shape, dtype));
    assigned.delete(variable);
    this.buffers.set(variable, backend.idOf(variable));
  }
}

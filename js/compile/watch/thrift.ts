/** Has a recording take less memory than an eager call, since the heap never shrinks. */
import { clone, dispose, engine, type Tensor } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import type { Spies } from './spies.js';

const LEAST_FILL = 1024;

function isUniform(values: Float32Array): boolean {
  for (let i = 0; i < values.length; i++) if (!Object.is(values[i], values[0])) return false;
  return true;
}

/** A plan keeps a copy of each upload, and the gradient of a mean uploads a one for each term. */
export function fillUniformUploads(backend: BackendWasm, spies: Spies): void {
  spies.around(
    engine(),
    'makeTensor',
    (proceed, _, values: Float32Array, shape: number[], dtype: string, other?: unknown) => {
      const isOurs = dtype === 'float32' && (other ?? engine().backend) === backend;
      if (!isOurs || !(values?.length >= LEAST_FILL) || !isUniform(values)) return proceed();
      const out = engine().makeTensorFromTensorInfo(backend.makeOutput(shape, dtype), backend);
      backend.kernels.Fill(out, values[0]);
      return out;
    },
  );
}

type TapeNode = ReturnType<typeof engine>['state']['activeTape'][number];

/** The backward pass of one tape. It goes through the nodes one at a time, each once. */
class BackwardPass {
  /** What only the last node needed. */
  private spent: Tensor[] = [];
  /** The ids of the tensors that have a gradient, to which any other is added. */
  private readonly reached = new Set<number>();

  follow(node: TapeNode): void {
    const { gradient } = node;
    if (!gradient) return;
    node.gradient = (dys) => {
      const { activeScope } = engine().state;
      dispose(this.spent);
      const older = activeScope.track.length;
      const parts = gradient(dys);
      const isOwn = (each?: Tensor): boolean => each?.scopeId === activeScope.id && !each.kept;
      const used = [...dys, ...activeScope.track.slice(older)];
      this.spent = [...used.filter(isOwn), ...(node.saved ?? [])];
      return Object.fromEntries(
        Object.entries(parts).map(([name, part]) => [name, () => this.take(node, name, part())]),
      );
    };
  }

  /** `dx` may be one of the spent tensors. */
  private take(node: TapeNode, name: string, dx: Tensor): Tensor {
    const own = clone(dx);
    const { id } = node.inputs[name];
    if (this.reached.has(id)) this.spent.push(own);
    this.reached.add(id);
    return own;
  }
}

/** TensorFlow.js holds every activation and every gradient until the backward pass is over. */
export function freeSpentGradients(spies: Spies): void {
  spies.before(engine(), 'endTape', () => {
    const { activeTape, gradientDepth } = engine().state;
    // The pass of a higher derivative will go through these nodes again.
    if (gradientDepth > 1) return;
    const pass = new BackwardPass();
    for (const node of activeTape) pass.follow(node);
  });
}

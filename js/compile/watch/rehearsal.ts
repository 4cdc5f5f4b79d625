/** Tells whether a function would do again what it did, whatever state of its own it may read. */
import { engine, fill, Identity, type Tensor, tidy } from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import { sameItems } from '../collections.js';
import { Spies } from './spies.js';
import { registry } from './tensors.js';

export type TensorFunction = (...args: Tensor[]) => Tensor;

/** Adds the plain values within `value` to a script. */
function spell(value: unknown, script: unknown[]): void {
  if (typeof value !== 'object' || value === null) return void script.push(value);
  const items = ArrayBuffer.isView(value) ? (value as Float32Array) : Object.values(value);
  script.push(items.length);
  for (const item of items) spell(item, script);
}

/** Has `script` list the uploads and the kernels from now on. Returns how it names a tensor. */
function takeDown(spies: Spies, args: Tensor[], script: unknown[]): (tensor?: Tensor) => unknown {
  const names = new Map<unknown, unknown>(args.map((arg, i) => [arg, `argument ${i}`]));
  const nameOf = (tensor?: Tensor): unknown => names.get(tensor) ?? tensor?.id;
  let isNested = false;
  function note(proceed: () => unknown, call: unknown[]): unknown {
    if (isNested) return proceed();
    spell(call, script);
    isNested = true;
    try {
      const result = proceed();
      [result].flat().forEach((each, i) => names.set(each, `${script.length}:${i}`));
      return result;
    } finally {
      isNested = false;
    }
  }
  spies.around(engine(), 'makeTensor', (proceed, _, ...upload) =>
    note(proceed, upload.slice(0, 3)),
  );
  spies.around(
    engine(),
    'runKernel',
    (proceed, _, kernel: string, inputs: Record<string, Tensor>, attrs: unknown) => {
      if (kernel !== Identity) {
        return note(proceed, [kernel, Object.values(inputs ?? {}).map(nameOf), attrs]);
      }
      // A gradient tape makes clones of its own.
      const clone = proceed();
      names.set(clone, nameOf(inputs.x));
      return clone;
    },
  );
  return nameOf;
}

export class Rehearsal {
  private readonly forms: Pick<Tensor, 'shape' | 'dtype'>[];
  /** Some ops take other kernels under a gradient tape. */
  private readonly gradientDepth = engine().state.gradientDepth;
  private readonly script: unknown[] = [];
  /** What `Math.random` gave it. It gets the same each time, and so the same noise. */
  private readonly seeds: unknown[] = [];

  constructor(
    private readonly backend: BackendWasm,
    private readonly fn: TensorFunction,
    args: Tensor[],
  ) {
    this.forms = args.map(({ shape, dtype }) => ({ shape, dtype }));
  }

  /** The call that counts. */
  perform(args: Tensor[], refuse: (reason: string) => void): Tensor {
    const spies = new Spies();
    const [variable] = Object.values(registry());
    if (variable) {
      spies.before(variable, 'assign', () => refuse('a loss or a metric assigns a variable'));
    }
    return this.run(spies, args, this.script);
  }

  /** Calls the function on zeros. One that is replayed reads no values, so it cannot tell. */
  repeats(): boolean {
    const { state } = engine();
    const script: unknown[] = [];
    // Within a kernel, no tape is written. A compiled function within this one has to run.
    state.kernelDepth++;
    state.gradientDepth += this.gradientDepth;
    this.backend.refuseReplay = () => {};
    try {
      tidy(() => {
        const zeros = this.forms.map(({ shape, dtype }) => fill(shape, 0, dtype));
        this.run(new Spies(), zeros, script);
      });
      return sameItems(script, this.script);
    } catch {
      // The eager call that follows throws it again, if it was not for the zeros.
      return false;
    } finally {
      state.kernelDepth--;
      state.gradientDepth -= this.gradientDepth;
      this.backend.refuseReplay = undefined;
    }
  }

  private run(spies: Spies, args: Tensor[], script: unknown[]): Tensor {
    try {
      let drawn = 0;
      spies.around(Math, 'random', (proceed) => (this.seeds[drawn++] ??= proceed()));
      const nameOf = takeDown(spies, args, script);
      const result = this.fn(...args);
      script.push(nameOf(result));
      return result;
    } finally {
      spies.stop();
    }
  }
}

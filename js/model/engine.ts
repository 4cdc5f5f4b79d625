/** An instance of the module, as models use it. Any number of them may share one. */
import { bindKernels, type Kernels } from '../module/generated/kernels.js';
import { Heap } from '../module/heap.js';
import type { Instance } from '../module/load.js';
import { Marshaller } from '../module/marshaller.js';
import { Plans } from '../module/plans.js';
import { builder } from './lower/builder.js';
import type { Value } from './lower/value.js';
import type { StepTime } from './types.js';

export class Engine {
  readonly heap: Heap;
  readonly plans: Plans;
  readonly kernels: Kernels<number>;
  /** The current builder says which tensor a value is. */
  readonly kernelsOfValues: Kernels<Value>;

  /** While it is set, plans note the time of each step here. */
  times?: StepTime[];

  constructor(readonly instance: Instance) {
    const { wasm } = instance;
    this.heap = new Heap(wasm);
    this.plans = new Plans(this.heap);
    this.kernels = bindKernels(wasm, new Marshaller(this.heap, (id: number) => id));
    this.kernelsOfValues = bindKernels(
      wasm,
      new Marshaller(this.heap, (value: Value) => builder.idOf(value)),
    );
  }
}
